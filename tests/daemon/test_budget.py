from hypothesis import given
from hypothesis import strategies as st

from edgeseg.daemon.budget import Governor
from edgeseg.daemon.mailbox import Delivery, Mailbox
from edgeseg.daemon.meter import Meter
from edgeseg.records.frame import Frame
from edgeseg.records.segmentation import Effort


def fly(governor, costs, start_s, seconds):
    """The share of the budget that each frame takes, at 30 a second, given each effort's cost."""
    shares = []
    for index in range(30 * seconds):
        shares.append(costs[governor.effort])
        governor.observe(shares[-1], start_s + index / 30)
    return shares


def test_effort_drops_until_frames_fit_and_comes_back():
    governor = Governor()
    fly(governor, [3, 1.5, 0.7, 0.1], 0, 1)
    assert governor.effort == Effort.COARSE
    fly(governor, [0.3, 0.2, 0.1, 0.05], 1, 3)
    assert governor.effort == Effort.FULL


def test_one_slow_frame_changes_nothing():
    governor = Governor()
    for index in range(300):
        governor.observe(5 if index % 30 == 0 else 0.2, index / 30)
        assert governor.effort == Effort.FULL


@given(st.lists(st.floats(0.01, 4), min_size=3, max_size=3))
def test_a_board_on_the_edge_seldom_misses_its_budget(costs):
    shares = fly(Governor(), [*sorted(costs, reverse=True), 0.01], 0, 120)
    assert sum(share > 1 for share in shares) < 0.01 * len(shares)


def test_the_mailbox_keeps_the_newest_frame_and_any_scene_change():
    mailbox = Mailbox()
    for index in range(3):
        mailbox.put(Delivery(Frame([[index]], new_scene=index == 0), index, index))
    frame, _, arrived_s = mailbox.take(0)
    assert (frame.pixels[0, 0], frame.new_scene, arrived_s, mailbox.drops) == (2, True, 2, 2)
    assert mailbox.take(0) is None


def test_the_meter_reads_the_last_few_seconds():
    meter = Meter()
    for index in range(100):
        meter.add(index / 25, 0.05 if index == 40 else 0.002, over_budget=index == 40)
    assert meter.read(99 / 25) == (25.0, 2.0, 50.0)
    assert (meter.read(60), meter.frames, meter.budget_misses) == ((0.0, None, None), 100, 1)
