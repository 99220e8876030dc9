"""Every alert arrives once and in order, whatever happens to either end."""

import asyncio
import shutil
import threading

import pytest

from benchmarks.link_faults import fault_run
from benchmarks.link_relay import Relay
from edgeseg import Client, Linear
from edgeseg.link import LinkError, router
from edgeseg.store import Store
from tests.link.aircraft import Aircraft, alert, launch, scene, take
from tests.support import free_address


def numbers(client, count, **options):
    return [message.number for message in take(client, "alert", count, **options)]


def test_an_alert_is_stored_before_it_is_sent(aircraft):
    with Client(aircraft.link) as client, Store.read(aircraft.outbox.directory) as store:
        for finding in range(1, 21):
            aircraft.outbox.send_alerts([alert(finding)])
            [received] = take(client, "alert")
            assert store.alerts(received.number - 1) == [received]
            assert (received.alert, received.flight) == (alert(finding), aircraft.id)


def test_each_alert_keeps_the_calibration_that_was_in_force(tmp_path):
    gains = [Linear(0.01), None, Linear(0.1)]
    with Aircraft(tmp_path) as aircraft:
        for finding, calibration in enumerate(gains, 1):
            closed = [alert(finding - 1, "closed")] if finding > 1 else []
            aircraft.film(scene(calibration=calibration, still=True), alerts=[*closed, alert(finding)])
    with Aircraft(tmp_path) as aircraft, Client(aircraft.link) as client:  # It closes the last.
        assert all(m.calibration == gains[m.finding - 1] for m in take(client, "alert", 6))


def test_a_latecomer_gets_more_alerts_than_memory_holds(aircraft):
    aircraft.find(1500)
    with Client(aircraft.link) as client:
        assert numbers(client, 3000) == list(range(1, 3001))


def test_a_stalled_client_delays_nobody_and_then_catches_up(aircraft):
    with Client(aircraft.link, previews=True) as sleeper, Client(aircraft.link) as awake:
        take(sleeper, "mask", meanwhile=aircraft.film)
        for _ in range(100):
            aircraft.film()
            aircraft.find(2)
        assert numbers(awake, 400) == list(range(1, 401))
        assert numbers(sleeper, 400) == list(range(1, 401))


def test_hurry_ends_the_wait_for_a_stalled_client(aircraft, monkeypatch):
    monkeypatch.setattr(router, "AWAKE_S", 600)
    hurry = threading.Event()
    with Client(aircraft.link) as sleeper:
        take(sleeper, "status", meanwhile=aircraft.report)
        aircraft.find()
        landing = threading.Thread(target=aircraft.outbox.close, args=(600, hurry.is_set), daemon=True)
        landing.start()
        landing.join(1.1)
        assert landing.is_alive()
        hurry.set()
        landing.join(60)
        assert not landing.is_alive()


def test_a_client_outlives_a_reboot_a_new_store_and_the_old_store_again(tmp_path):
    address, received, sent = free_address(), [], []
    with Client(address) as client:
        for store, first in (("a", 1), ("a", 5), ("b", 1), ("a", 9)):
            with Aircraft(tmp_path / store, address) as aircraft:
                aircraft.find(2)
                sent += [(aircraft.id, number) for number in range(first, first + 4)]
                received += [(message.flight, message.number) for message in take(client, "alert", 4)]
    assert received == sent


def test_a_store_put_back_from_a_backup_hides_no_alert_behind_reused_numbers(tmp_path):
    address = free_address()
    with Client(address) as client:
        with Aircraft(tmp_path / "store", address) as aircraft:
            aircraft.find()
        shutil.copytree(tmp_path / "store", tmp_path / "backup")
        with Aircraft(tmp_path / "store", address) as aircraft:
            aircraft.find(3)
            assert numbers(client, 8) == list(range(1, 9))
        with Aircraft(tmp_path / "backup", address) as aircraft:
            aircraft.find()
            assert [(m.flight, m.number) for m in take(client, "alert", 2)] == [
                (aircraft.id, 3),
                (aircraft.id, 4),
            ]


def test_a_cursor_file_survives_a_restart_and_repeats_only_what_was_not_handled(aircraft, tmp_path):
    aircraft.find(5)
    with Client(aircraft.link, cursor=tmp_path / "cursor") as client:
        assert numbers(client, 3) == [1, 2, 3]
    with pytest.raises(OSError, match="printer"), Client(aircraft.link, cursor=tmp_path / "cursor") as client:
        assert numbers(client, 2) == [4, 5]
        raise OSError("printer on fire")
    with Client(aircraft.link, cursor=tmp_path / "cursor") as client:
        assert numbers(client, 6) == [5, 6, 7, 8, 9, 10]


@pytest.mark.parametrize(
    ("content", "words"), [("my notes", "not a cursor"), ('{"edgeseg_cursor":2,"received":[]}', "newer")]
)
def test_another_file_is_not_taken_for_a_cursor(tmp_path, content, words):
    (tmp_path / "file").write_text(content)
    with pytest.raises(LinkError, match=words):
        Client(free_address(), cursor=tmp_path / "file")
    assert (tmp_path / "file").read_text() == content


def test_without_history_only_flights_before_the_first_meeting_are_left_out(tmp_path):
    address = free_address()
    with Aircraft(tmp_path, address) as aircraft:
        aircraft.find(2)
    with Client(address, history=False) as client:
        with Aircraft(tmp_path, address) as aircraft:
            take(client, "status", meanwhile=aircraft.report)
        with Aircraft(tmp_path) as out_of_range:
            out_of_range.find()
        with Aircraft(tmp_path, address) as aircraft:
            aircraft.find()
            assert numbers(client, 4) == [5, 6, 7, 8]


def test_what_a_crash_left_open_is_closed_at_the_next_start(tmp_path):
    with Aircraft(tmp_path) as crashed:
        crashed.find()
        crashed.outbox.send_alerts([alert(2), alert(2, "updated")])
    for _ in range(2):
        with Aircraft(tmp_path):
            pass
    with Store.read(tmp_path) as store:
        [closing] = store.alerts(after=4)
    assert (closing.flight, closing.alert) == (crashed.id, alert(2, "closed"))


@pytest.mark.parametrize("time_ns", [5, 2**63 + 1, 253_370_764_800 * 10**9])
def test_a_file_name_in_another_encoding_or_a_wild_date_costs_no_alert(aircraft, time_ns):
    odd = {"origin": "pyl\udcf4ne.png", "time_ns": time_ns}
    aircraft.film(scene(still=True, **odd), [1], [alert(**odd)])
    with Client(aircraft.link, archive=True) as client:
        assert take(client, "alert")[0].origin == "pyl?ne.png"
        assert take(client, "evidence")[0].evidence.frame.origin == "pyl?ne.png"
    with Store.read(aircraft.outbox.directory) as store:
        assert store.last_number() == 1


def test_asyncio_loses_nothing_when_cancelled_and_ends_when_closed(aircraft):
    async def listen():
        received = []
        async with Client(aircraft.link) as client:
            with pytest.raises(asyncio.TimeoutError):
                await asyncio.wait_for(client.receive_async(), 0.1)
            asyncio.get_running_loop().call_later(0.05, aircraft.find, 50)
            async for message in client:
                received.append(message.number)
                if len(received) == 100:
                    asyncio.get_running_loop().call_later(0.05, client.close)
        return received

    assert asyncio.run(listen()) == list(range(1, 101))


def test_closing_from_another_thread_ends_the_iteration(aircraft):
    client = Client(aircraft.link)
    threading.Timer(0.1, client.close).start()
    assert list(client) == []


def test_every_alert_crosses_a_modem_that_is_full_of_frames(aircraft):
    def fly():
        aircraft.film(scene(shape=(96, 128)))
        aircraft.findings < 10 and aircraft.find()

    with Relay(aircraft.link, 57_600) as relay, Client(relay.address, previews=True) as client:
        take(client, "status", meanwhile=aircraft.report)
        assert numbers(client, 20, meanwhile=fly) == list(range(1, 21))


@pytest.mark.slow
def test_no_alert_is_lost_or_doubled_over_mixed_faults(tmp_path):
    link, publish = free_address(), free_address()
    tally = fault_run(lambda: launch(tmp_path / "store", link, publish), link, publish, tmp_path, faults=4)
    assert tally.link == tally.stored
    assert [number for _, number in tally.link] == list(range(1, len(tally.link) + 1))
    assert len({run for run, _ in tally.link}) == 2
    assert len(tally.plain) < len(tally.link)
