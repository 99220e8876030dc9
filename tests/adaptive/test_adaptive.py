import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from edgeseg import Segmenter, segment
from edgeseg.evaluation.baselines import otsu
from edgeseg.evaluation.metrics import iou
from edgeseg.records.segmentation import Effort
from tests.adaptive import twin

Y, X = np.mgrid[-1:1:150j, -1:1:200j]


def pylon(shift=0):
    truth = np.zeros(X.shape, bool)
    truth[20:, 90:112] = truth[35:45, 30:170] = truth[75:85, 45:155] = truth[110] = True
    return np.roll(truth, shift, axis=1)


def picture(truth, gradient=0, fade=0, fault=0, noise=2, seed=0):
    """Equipment 200 counts above its sky."""
    sky = 30000 + gradient * (0.8 * Y + 0.4 * X + 0.2 * X * X)
    heat = 200 * (1 - fade * (X + 1) / 2) + fault * np.exp(-(X**2 + Y**2) / 0.005)
    return np.random.default_rng(seed).normal(sky + heat * truth, noise).round().astype(np.uint16)


CONDITIONS = {
    "clean": {},
    "gradient": {"gradient": 200},
    "uneven": {"fade": 0.7},
    "fault": {"fault": 3000},
    "noise": {"noise": 60},
    "all": {"gradient": 120, "fade": 0.4, "fault": 3000, "noise": 35},
}
WIRES = np.zeros(X.shape, bool)
WIRES[[40, 95]] = True


@pytest.mark.parametrize("truth", [pylon(), WIRES, Y > -0.3], ids=["pylon", "wires", "horizon"])
@pytest.mark.parametrize("condition", CONDITIONS)
def test_agrees_with_its_twin(condition, truth):
    image = picture(truth, **CONDITIONS[condition])
    mask, centres, iterations = twin.adaptive(image)
    cut = segment(image)
    assert np.mean(cut.mask != mask) < 0.001
    assert cut.centres == pytest.approx(centres, abs=0.5)
    assert abs(cut.iterations - iterations) <= 1


@pytest.mark.parametrize("m", [1.2, 4])
def test_another_fuzzifier(m):
    image = picture(pylon(), noise=90)
    cut, usual = segment(image, m=m, memberships=True), segment(image, memberships=True)
    assert cut.centres == pytest.approx(twin.adaptive(image, m)[1], abs=0.5)
    assert cut.centres != pytest.approx(usual.centres, abs=0.5)
    assert (cut.memberships.max(axis=0).mean() > usual.memberships.max(axis=0).mean()) == (m < 2)


@pytest.mark.parametrize("condition", CONDITIONS)
def test_outlines_equipment(condition):
    changes = CONDITIONS[condition]
    assert iou(segment(picture(pylon(), **changes)).mask, pylon()) > (0.92 if "noise" in changes else 0.995)


@pytest.mark.parametrize("share", [0.1, 0.3, 0.5, 0.7, 0.85])
def test_a_horizon_is_not_taken_for_a_gradient(share):
    ground = Y + 2 * share > 1
    assert iou(segment(picture(ground)).mask, ground) > 0.995


def test_bare_wires_are_not_lost_among_the_skys_own_texture():
    assert iou(segment(picture(WIRES, gradient=30)).mask, WIRES) > 0.99


@pytest.mark.parametrize("noise", [0.5, 2, 80])
def test_pure_noise_has_no_target(noise):
    assert segment(picture(False, noise=noise)).mask.mean() < 0.0005


def test_a_cool_target_is_the_mirror_image():
    image = picture(pylon(), gradient=100, fault=3000)
    warm, cool = segment(image), segment(65535 - image, target="cool")
    assert np.array_equal(cool.mask, warm.mask)
    assert np.array_equal(cool.labels, 1 - warm.labels)
    assert cool.centres == pytest.approx(65535 - warm.centres[::-1], abs=0.1)


@pytest.mark.parametrize(("gain", "offset"), [(0.01, -273.15), (1e-6, 0), (1e6, 0), (1, -40000)])
def test_units_do_not_matter(gain, offset):
    image = picture(pylon(), **CONDITIONS["all"])
    assert iou(segment(image * float(gain) + offset).mask, segment(image).mask) > 0.995


def test_settings_take_effect():
    noisy, graded = picture(pylon(), noise=60), picture(pylon(), gradient=200)
    assert iou(segment(noisy, smoothing=0).mask, pylon()) < 0.8
    assert iou(segment(graded, background="level").mask, pylon()) < 0.6
    assert iou(segment(graded, background="plane").mask, pylon()) > 0.99
    assert segment(graded, max_iterations=1).iterations == 9 < segment(graded, tolerance=1e-5).iterations


@pytest.mark.parametrize("target", ["warm", "cool"])
def test_memberships_agree_with_the_labels(target):
    image = picture(pylon(), **CONDITIONS["all"]).astype(np.float32)
    image[:9] = np.nan
    cut = segment(image, memberships=True, target=target)
    assert cut.memberships.shape == (2, *image.shape)
    assert not cut.memberships[:, :9].any()
    assert np.allclose(cut.memberships[:, 9:].sum(axis=0), 1)
    assert np.mean(cut.memberships.argmax(axis=0) != cut.labels) < 0.0005
    assert segment(image).memberships is None


@pytest.mark.parametrize("effort", Effort)
def test_a_pan_stays_warm_and_right_at_every_effort(effort):
    segmenter = Segmenter()
    for step in range(10):
        cut = segmenter.segment(picture(pylon(3 * step), gradient=100 + step, seed=step), effort)
        assert iou(cut.mask, pylon(3 * step)) > 0.99
        assert cut.warm == (step > 0)
        assert cut.iterations <= (3 if step else 15)


@pytest.mark.parametrize(
    "change",
    [
        lambda image: image + 100,
        lambda image: (image - 29000) * 2 + 28000,
        lambda image: image // 4 + 22500,
        lambda image: image[:100],
        lambda image: picture(Y > 0.2, gradient=-150),
        lambda image: np.full_like(image, 30000),
    ],
    ids=["offset jump", "gain up", "gain down", "size", "scene cut", "collapse"],
)
def test_falls_back_to_cold_on_the_same_frame(change):
    segmenter, image = Segmenter(), picture(pylon())
    segmenter.segment(image)
    cut, cold = segmenter.segment(change(image)), segment(change(image))
    assert not cut.warm
    assert np.array_equal(cut.mask, cold.mask)
    assert np.array_equal(cut.centres, cold.centres)


@pytest.mark.parametrize("target", ["warm", "cool"])
@pytest.mark.parametrize("value", [np.uint8(0), np.uint8(255), np.uint16(65535), np.float32(-3.3), np.nan])
def test_a_flat_frame_is_empty_and_does_not_poison_the_next(value, target):
    segmenter, image = Segmenter(target=target), picture(pylon())
    before = segmenter.segment(image)
    flat = segmenter.segment(np.full(image.shape, value))
    after = segmenter.segment(image)
    assert not flat.mask.any()
    assert not flat.labels.any()
    assert flat.centres == pytest.approx([np.nan_to_num(value)] * 2)
    assert after.warm
    assert iou(after.mask, before.mask) > 0.999


@pytest.mark.parametrize("levels", [np.uint8([0, 1]), np.uint16([0, 65535]), np.float32([20, 20.5])])
@pytest.mark.parametrize(
    "truth",
    [
        pylon(),
        WIRES,
        np.hypot(X, Y) < 0.01,
        np.hypot(X, Y) > 0.5,
        X[:1] > 0.2,
        np.eye(2) > 0,
        np.eye(1, 2) > 0,
    ],
    ids=["pylon", "wires", "speck", "hole", "1xN", "2x2", "1x2"],
)
def test_two_levels_are_split_exactly(truth, levels):
    assert np.array_equal(segment(levels[truth.astype(int)]).mask, truth)


@pytest.mark.parametrize("noise", [2, 50])
def test_missing_pixels_are_left_out(noise):
    image = picture(pylon(), gradient=100, noise=noise).astype(np.float32)
    missing = (np.random.default_rng(1).random(X.shape) < 0.01) | (X + Y < -0.8)
    image[missing] = np.nan
    mask = segment(image).mask
    assert not mask[missing].any()
    assert iou(mask, pylon() & ~missing) > 0.92


SHAPES = array_shapes(min_dims=2, max_dims=2, max_side=12)
FRAMES = st.one_of([arrays(dtype, SHAPES) for dtype in (np.uint8, np.uint16, np.float32)])


@given(st.lists(st.tuples(FRAMES, st.sampled_from(Effort)), max_size=5), st.sampled_from(["warm", "cool"]))
def test_any_frames_give_a_finite_result(frames, target):
    segmenter = Segmenter(target=target)
    for frame, effort in frames:
        cut = segmenter.segment(frame, effort)
        assert cut.mask.shape == cut.labels.shape == frame.shape
        assert np.isfinite(cut.centres).all()
        assert cut.centres[0] <= cut.centres[1]
        assert not cut.mask[~np.isfinite(frame)].any()


def test_real_outlines(data):
    scores = []
    for path in (data / "power-unflagged" / "outlines").glob("*.png"):
        image = cv2.imread(str(path.parents[1] / "raw16" / path.name), cv2.IMREAD_UNCHANGED)
        truth = cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) > 0
        scores.append((iou(segment(image).mask, truth), iou(otsu(image), truth)))
    ours, theirs = np.mean(scores, axis=0)
    assert ours > max(0.95, theirs + 0.05)


def mottled():
    return 30000 + cv2.GaussianBlur(np.random.default_rng(0).normal(0, 500, X.shape), (0, 0), 2)


def test_texture_is_split_unless_something_stands_out():
    spots = (np.hypot(X % 0.5, Y % 0.5) < 0.08) & (Y > -0.9)
    assert 0.3 < segment(mottled()).mask.mean() < 0.7
    assert iou(segment(mottled() + 900 * spots).mask, spots) > 0.95


def test_a_close_up_is_not_taken_for_a_texture_with_a_hot_spot(data):
    paths = sorted(data.glob("power-hotspot-boxes/raw16/*.png"))
    assert min(segment(cv2.imread(str(path), cv2.IMREAD_UNCHANGED)).mask.mean() for path in paths) > 0.01


def test_a_cold_start_competes_more_often_when_classes_overlap_and_only_if_time_allows():
    def rechecked(image, effort):
        segmenter = Segmenter()
        cuts = [segmenter.segment(image, effort) for _ in range(21)][1:]
        assert all(cut.warm for cut in cuts)
        return [index for index, cut in enumerate(cuts, 1) if cut.iterations > 8]

    assert rechecked(mottled(), Effort.FULL) == [4, 8, 12, 16, 20]
    assert rechecked(picture(pylon()), Effort.FULL) == [20]
    assert rechecked(mottled(), Effort.FEWER_ITERATIONS) == []
