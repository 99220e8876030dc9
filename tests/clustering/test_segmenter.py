"""What every method promises, through the names that users call."""

import itertools
import multiprocessing
import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from skimage import data

from edgeseg import Segmenter, segment
from edgeseg.clustering import METHODS
from edgeseg.clustering.denoise import denoised
from edgeseg.clustering.grey import Grey
from edgeseg.clustering.spatial import Difcm
from edgeseg.errors import SettingsError
from edgeseg.records.segmentation import Effort
from edgeseg.settings.clustering import ClusteringSettings
from tests.clustering.frames import PAPER, PUBLISHED, iou, post, unit
from tests.support import ROOT

every_method = pytest.mark.parametrize("method", PUBLISHED)


def assert_sound(cut, image):
    present = ~np.isnan(image)
    assert cut.mask.shape == cut.labels.shape == image.shape
    assert (cut.mask.dtype, cut.labels.dtype) == (bool, np.uint8)
    assert np.isfinite(cut.centres).all()
    assert (np.diff(cut.centres) >= 0).all()
    assert cut.labels.max() < len(cut.centres) == len(cut.memberships)
    assert not cut.mask[~present].any()
    assert not cut.labels[~present].any()
    assert cut.memberships.min() >= -1e-6
    np.testing.assert_allclose(cut.memberships.sum(axis=0), present, atol=1e-4)
    if maps := cut.neutrosophic:
        np.testing.assert_allclose(
            maps.truth.sum(axis=0) + maps.indeterminacy + maps.falsity, present, atol=1e-4
        )


@every_method
def test_each_pixel_type_gives_the_block_and_centres_in_its_own_units(method):
    image, block = post()
    counts = segment(image, method=method)
    assert iou(counts.mask, block) > 0.95
    assert counts.centres[-1] == pytest.approx(30515, abs=20)
    assert (counts.memberships, counts.neutrosophic, counts.warm) == (None, None, False)

    celsius = segment((image / 100 - 273.15).astype(np.float32), method=method)
    assert iou(celsius.mask, counts.mask) > 0.995
    assert celsius.centres == pytest.approx(counts.centres / 100 - 273.15, abs=0.01)
    assert iou(segment(np.rint(255 * unit(image)).astype(np.uint8), method=method).mask, counts.mask) > 0.995


def test_whole_counts_stored_as_floats_lose_nothing():
    image, _ = post()
    as_float = segment(image.astype(np.float32), method="fcm")
    assert as_float.centres == pytest.approx(segment(image, method="fcm").centres, abs=1e-6)


@every_method
@pytest.mark.parametrize("effort", Effort)
def test_a_cool_target_at_each_effort(method, effort):
    image, block = post((97, 131))
    cut = Segmenter(method=method, target="cool", memberships=True).segment(65535 - image, effort)
    assert_sound(cut, image)
    assert iou(cut.mask, block) > 0.88
    assert (cut.mask == (cut.labels == 0)).all()
    assert (cut.labels == cut.memberships.argmax(axis=0)).mean() > 0.99
    assert cut.centres[0] == pytest.approx(65535 - 30515, abs=30)


@every_method
@pytest.mark.parametrize("target", ["warm", "cool"])
@pytest.mark.parametrize("effort", [Effort.FULL, Effort.COARSE, Effort.HISTOGRAM])
def test_missing_pixels_count_for_nothing(method, target, effort):
    image, block = post((97, 131))
    image = image.astype(np.float32) * (1 if target == "warm" else -1)
    image[np.random.default_rng(0).random(image.shape) < 0.3] = np.nan
    image[:11], image[:, :15] = np.nan, np.inf
    cut = Segmenter(method=method, target=target, memberships=True).segment(image, effort)
    assert_sound(cut, np.where(np.isinf(image), np.nan, image))
    assert iou(cut.mask, block & np.isfinite(image)) > 0.88


@every_method
@pytest.mark.parametrize("target", ["warm", "cool"])
def test_frames_with_nothing_in_them_give_no_mask_and_leave_the_warm_start_alone(method, target):
    segmenter = Segmenter(method=method, target=target, memberships=True)
    image, _ = post()
    first = segmenter.segment(image)
    for blank in (
        np.zeros_like(image),
        np.full_like(image, 65535),
        np.full(image.shape, np.nan),
        np.ones((1, 1)),
    ):
        cut = segmenter.segment(blank)
        assert_sound(cut, blank)
        assert not cut.mask.any()
    again = segmenter.segment(image)
    assert again.warm
    assert iou(again.mask, first.mask) > 0.98


@every_method
def test_two_levels(method):
    _, block = post()
    mask = segment(block * np.uint16(65535), method=method).mask
    # The methods that look at neighbours spend their spare class on the block's rim.
    assert iou(mask, block) >= (0.9 if method in ("flicm", "ifncm", "nfc") else 1)


odd_frames = st.one_of(
    arrays(dtype, array_shapes(min_dims=2, max_dims=2, max_side=side))
    for dtype in (np.uint8, np.uint16, np.float32)
    for side in (3, 36)
)


@every_method
@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(
    image=odd_frames,
    effort=st.sampled_from(Effort),
    m=st.sampled_from([2, 1.05, 10]),
    target=st.sampled_from(["warm", "cool"]),
    denoise=st.booleans(),
)
def test_any_frame_gives_a_sound_result_and_does_not_poison_the_next(
    method, image, effort, m, target, denoise
):
    changes = {"method": method, "m": m, "target": target, "denoise": denoise, "memberships": True}
    segmenter, before = Segmenter(**changes), image.copy()
    for _ in range(2):
        assert_sound(segmenter.segment(image, effort), np.where(np.abs(image) <= 1e12, image, np.nan))
    np.testing.assert_array_equal(image, before)
    following, _ = post(image.shape)
    if not (cut := segmenter.segment(following)).warm:
        assert (cut.mask == segment(following, **changes).mask).all()
    assert_sound(cut, following)


@pytest.mark.parametrize("method", ["fcm", "ifs-fcm", "nfc", "flicm"])
def test_a_stuck_pixel_does_not_capture_a_class(method):
    image, block = post((240, 320))
    image[3, 3] = 36000
    assert iou(segment(image, method=method).mask, block) > 0.95


def test_kifcm_keeps_a_hot_spot_far_from_every_centre():
    image, _ = post((240, 320))
    image[100, 160] = 36000
    assert segment(image, method="kifcm").mask[100, 160]


def test_a_narrow_difcm_rejects_a_hotter_object_at_the_edge():
    image, block = post((120, 160))
    image[:30, :25] = 30800
    assert iou(segment(image, method="difcm", sigma=0.5).mask, block) > 0.95
    assert iou(segment(image, method="fcm").mask, block) < 0.9


def test_difcms_mask_is_the_warmer_class_even_if_the_position_weight_hands_its_target_the_sky():
    image, _ = post((120, 160), noise=3)
    image[:], image[58:63, 78:83] = image - 500 * post((120, 160))[1], 30060
    image[:, :14] = image[:, -14:] = 31000
    cut = segment(image, method="difcm", sigma=0.5)
    assert image[cut.mask].mean() > image[~cut.mask].mean() + 500
    assert (cut.mask == (cut.labels == 1)).all()


def test_ifs_fcm_lies_between_its_relatives():
    image, _ = post(noise=60)

    def centres(method, **changes):
        return segment(image, method=method, **changes, **PAPER).centres

    assert centres("ifs-fcm", m0=0.5) == pytest.approx(centres("fcm"), abs=1e-6)
    assert centres("ifs-fcm") == pytest.approx(centres("sfcm", suppression=3 / 7), abs=1e-6)


@pytest.mark.parametrize("method", ["fcm", "ifcm", "kifcm"])
def test_leaps_reach_the_papers_answer_sooner(method):
    rng, ours, papers = np.random.default_rng(0), 0, 0
    for _ in range(25):
        image = np.rint(rng.gamma(rng.uniform(1, 9), 15, (60, 80))).astype(np.uint16)
        cut = segment(image, method=method, tolerance=1e-5)
        plain = segment(image, method=method, stop="memberships", tolerance=1e-5)
        assert cut.centres == pytest.approx(plain.centres, abs=0.05 * np.ptp(plain.centres))
        ours, papers = ours + cut.iterations, papers + plain.iterations
    assert ours < 0.8 * papers


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@given(data=st.data(), row_step=st.sampled_from([1, 2, 5]))
def test_an_integer_frames_histogram_is_exact(dtype, data, row_step):
    image = data.draw(arrays(dtype, st.tuples(st.integers(40, 45), st.integers(1, 11))))
    grey = Grey.of(image, row_step)
    rows = image[::row_step] if np.ptp(image[::row_step]) else image
    values, counts = np.unique(rows, return_counts=True)
    assert (grey.low, grey.top) == (image.min(), np.ptp(image))
    assert (grey.histogram.levels + grey.low).tolist() == values.tolist()
    assert grey.histogram.counts.tolist() == counts.tolist()


@pytest.mark.parametrize("method", ["fcm", "ncm", "kifcm"])
def test_a_real_still_gets_the_converged_answer(method, data):
    for path in sorted(data.glob("power-hotspot-boxes/raw16/*.png"))[:40]:
        image = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
        cut = segment(image, method=method)
        further = segment(image, method=method, tolerance=1e-7)
        assert iou(cut.mask, further.mask) > 0.95, path.name


def test_difcm_settles_on_pure_noise():
    for seed in range(4):
        noise = np.random.default_rng(seed).normal(30000, 20, (240, 320)).astype(np.uint16)
        assert segment(noise, method="difcm").iterations < 25


def three_stripes(share, seed):
    """Cold, mild and hot. Two classes can split them in two ways, and `share` tilts the choice."""
    across = np.linspace(0, 1, 160)
    scene = np.tile(np.select([across < share, across > 0.8], [0, 200], 100), (120, 1))
    return np.random.default_rng(seed).normal(30000 + scene, 3).astype(np.uint16)


class TestWarmStart:
    @pytest.mark.parametrize("method", ["ifs-fcm", "flicm"])
    def test_a_change_does_not_leave_it_in_another_optimum_for_long(self, method):
        # The change is too small to count as a cut, so only the periodic check can notice it.
        segmenter = Segmenter(method=method, clusters=2, scene_cut=1)
        frames = [three_stripes(share, seed) for seed, share in enumerate([0.3] * 3 + [0.12] * 12)]
        agree = [
            iou(segmenter.segment(frame).mask, segment(frame, method=method, clusters=2).mask) > 0.95
            for frame in frames
        ]
        assert agree == [True] * 3 + [False] * 5 + [True] * 7

    def test_difcm_stays_warm_when_its_rough_region_hops_between_parts(self):
        segmenter, cuts = Segmenter(method="difcm"), []
        for left in (62, 46):
            image = np.random.default_rng(left).normal(30000, 3, (120, 160)).astype(np.uint16)
            image[95:] += 180
            image[40:80, left : left + 14] += 400
            image[40:80, left + 40 : left + 54] += 500
            cuts.append(
                (segmenter.segment(image).warm, Difcm(Grey.of(image), segmenter.settings, 2).guess()[1])
            )
        (_, first_guess), (warm, second_guess) = cuts
        assert second_guess - first_guess > 0.15
        assert warm

    @every_method
    def test_a_steady_scene_stays_warm(self, method):
        segmenter = Segmenter(method=method)
        warm = [segmenter.segment(post(seed=seed)[0]).warm for seed in range(18)]
        assert warm == [False] + [True] * 17

    @every_method
    def test_a_pan_is_warm_quick_and_keeps_the_cold_answer(self, method):
        segmenter = Segmenter(method=method)
        segmenter.segment(post(noise=40)[0])
        for step in range(1, 5):
            image, _ = post(seed=step, shift=2 * step, noise=40)
            cut, cold = segmenter.segment(image), segment(image, method=method)
            assert cut.warm
            assert cut.iterations <= 3
            assert iou(cut.mask, cold.mask) > 0.98

    @every_method
    @pytest.mark.parametrize(
        "change",
        [
            pytest.param(lambda image: 60500 - image, id="cut"),
            pytest.param(lambda image: (image - 29000) * 2 + 28000, id="gain"),
            pytest.param(lambda image: image + 200, id="offset"),
            pytest.param(lambda image: image[:-2], id="size"),
        ],
    )
    def test_a_new_scene_is_cold_on_that_same_frame(self, method, change):
        image, _ = post()
        segmenter = Segmenter(method=method)
        segmenter.segment(image)
        cut, cold = segmenter.segment(change(image)), segment(change(image), method=method)
        assert not cut.warm
        assert (cut.labels == cold.labels).all()
        assert cut.centres.tolist() == cold.centres.tolist()

    @pytest.mark.parametrize("method", ["fcm", "ncm", "flicm"])
    def test_a_collapsed_class_is_cold_even_if_the_cut_goes_unnoticed(self, method):
        image, block = post()
        segmenter = Segmenter(method=method, scene_cut=10)
        segmenter.segment(image + 1000)
        cut = segmenter.segment(image)
        assert not cut.warm
        assert iou(cut.mask, block) > 0.95

    @pytest.mark.parametrize("method", ["sfcm", "ifs-fcm"])
    def test_leaps_do_not_circle_on_the_steps_of_a_hard_winner(self, method):
        rng, segmenter = np.random.default_rng(0), Segmenter(method=method)
        frames = (np.rint(rng.gamma(6, 4, (40, 50))).astype(np.uint16) for _ in range(1000))
        assert max(segmenter.segment(frame).iterations for frame in frames) < 50

    def test_reset_and_the_setting_both_start_cold(self):
        image, _ = post()
        segmenter, never = Segmenter(method="fcm"), Segmenter(method="fcm", warm_start=False)
        assert [segmenter.segment(image).warm for _ in range(2)] == [False, True]
        assert [never.segment(image).warm for _ in range(2)] == [False, False]
        segmenter.reset()
        assert not segmenter.segment(image).warm

    @every_method
    def test_later_frames_leave_a_result_alone(self, method):
        segmenter = Segmenter(method=method, memberships=True)
        cut = segmenter.segment(post()[0])
        parts = [cut.mask, cut.labels, cut.centres, cut.memberships]
        copies = [part.copy() for part in parts]
        segmenter.segment(post(shift=9)[0])
        assert all(itertools.starmap(np.array_equal, zip(parts, copies, strict=True)))

    @every_method
    def test_less_effort_takes_one_iteration_and_full_effort_returns(self, method):
        image, _ = post(noise=25)
        segmenter = Segmenter(method=method)
        full = segmenter.segment(image)
        for effort in list(Effort)[1:]:
            segmenter.segment(image, effort)
            assert segmenter.segment(image, effort).iterations == 1
        assert iou(segmenter.segment(image).mask, full.mask) > 0.99


class TestDenoiser:
    def test_raises_the_psnr(self):
        clean = data.camera() / 255
        noisy = np.random.default_rng(0).normal(clean, 0.1).clip(0, 1).astype(np.float32)
        error = denoised(Grey.of(noisy), ClusteringSettings()).pixels - clean
        assert -10 * np.log10((error**2).mean()) == pytest.approx(27.5, abs=0.2)

    def test_leaves_a_constant_alone(self):
        grey = Grey(np.full((64, 64), 40, np.uint8), 0.0, 1.0, 100)
        np.testing.assert_allclose(denoised(grey, ClusteringSettings()).pixels, 0.4, atol=1e-6)

    @pytest.mark.parametrize("method", METHODS)
    def test_goes_in_front_of_any_method(self, method):
        image, block = post(noise=110)
        plain, cleaned = (segment(image, method=method, denoise=on, smoothing=0) for on in (False, True))
        assert cleaned.centres.tolist() != plain.centres.tolist()
        assert cleaned.centres[-1] == pytest.approx(30500, abs=150)
        if method not in ("ifncm", "flicm", "difcm"):  # These smooth by themselves.
            assert iou(cleaned.mask, block) > iou(plain.mask, block) + 0.05


class TestThreads:
    @pytest.mark.parametrize("method", ["flicm", "difcm"])
    def test_the_result_is_the_same_at_any_count(self, method):
        image, _ = post((551, 601), noise=60)
        one, *others = (segment(image, method=method, threads=n, memberships=True) for n in (1, 2, 3))
        for cut in others:
            assert cut.centres.tolist() == one.centres.tolist()
            assert np.array_equal(cut.labels, one.labels)
            assert np.array_equal(cut.memberships, one.memberships)

    @pytest.mark.slow
    @pytest.mark.filterwarnings("ignore::DeprecationWarning")
    def test_a_forked_process_does_not_wait_for_its_parents_threads(self):
        image, _ = post((480, 640))
        options = {"method": "flicm", "threads": 2}
        parent = segment(image, **options)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert np.array_equal(pool.apply_async(segment, (image,), options).get(120).mask, parent.mask)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"method": "gqfcm"}, "is not one of adaptive, fcm"),
        ({"method": "difcm", "clusters": 3}, "difcm always has 2 classes"),
        ({"clusters": 3}, "adaptive always has 2 classes"),
        ({"clusters": 1}, "clusters"),
        ({"m": 1}, "m: "),
        ({"m0": 1}, "m0"),
        ({"delta": 50}, "delta"),
        ({"sigma": float("nan")}, "sigma"),
        ({"lambda": -1}, "lambda"),
        ({"weights": (1, 0, 0)}, "weights"),
        ({"wavelet": "sym"}, "wavelet"),
        ({"cluster": 3}, "did you mean 'clusters'"),
    ],
)
def test_bad_settings_are_named(changes, words):
    with pytest.raises(SettingsError, match=words):
        Segmenter(**changes)


def test_names_as_people_type_them():
    image, _ = post()
    assert (segment(image, method=" IFS_FCM").centres == segment(image, method="ifs-fcm").centres).all()


@pytest.mark.parametrize(
    ("method", "change"),
    [
        *(("kifcm", {name: 0.5}) for name in ("kernel_width", "yager")),
        *(("nfc", {name: 0.1}) for name in ("delta", "ambiguity", "least_weight", "threshold_cap")),
        *(("nfc", change) for change in ({"wavelet": "haar"}, {"wavelet_levels": 1}, {"freeze_after": 0})),
        ("ncm", {"weights": (0.1, 0.8, 0.1)}),
        ("ifncm", {"filter_memberships": False}),
        *(("difcm", {name: 0.1}) for name in ("lambda_", "alpha", "beta", "omega", "region_width")),
        ("fcm", {"max_iterations": 1}),
    ],
)
def test_each_constant_takes_effect(method, change):
    image, _ = post(noise=90)
    default, changed = (segment(image, method=method, memberships=True, **extra) for extra in ({}, change))
    assert not np.array_equal(default.memberships, changed.memberships)


COUNT_KERNELS = """
import gc, sys
import numba, numpy as np
from edgeseg import Segmenter
from edgeseg.records.segmentation import Effort
from tests.clustering.frames import PUBLISHED, post

def run(image):
    for method in PUBLISHED:
        for effort in Effort:
            Segmenter(method=method).segment(image, effort)

def total(count):
    return sum(count(item) for item in gc.get_objects() if type(item) is numba.core.registry.CPUDispatcher)

for dtype in (np.uint8, np.uint16, np.float32):
    run((post()[0] // 4 - 7450).astype(dtype))
rehearsed = total(lambda kernel: len(kernel.signatures))
for shape in ((1, 7), (9, 1), (500, 451)):
    run(post(shape)[0].T)
run(np.where(post()[1], np.nan, post()[0]))
late = total(lambda kernel: len(kernel.signatures)) - rehearsed
print(late, total(lambda k: k.stats.cache_hits.total()), total(lambda k: k.stats.cache_misses.total()))
"""


@pytest.mark.slow
def test_a_second_process_compiles_nothing_and_no_frame_needs_a_new_kernel():
    for _ in range(2):
        output = subprocess.check_output([sys.executable, "-c", COUNT_KERNELS], cwd=ROOT, text=True)
    late, hits, misses = map(int, output.split())
    assert (late, misses) == (0, 0)
    assert hits > 20
