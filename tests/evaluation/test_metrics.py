import numpy as np
import pytest

from edgeseg.evaluation import baselines, metrics


def test_mask_errors():
    truth, mask = np.array([[1, 1, 1, 1, 0, 0, 0, 0], [0, 0, 1, 1, 1, 0, 0, 0]], bool)
    assert metrics.iou(mask, truth) == 2 / 5
    assert metrics.misclassification_error(mask, truth) == 3 / 8
    assert metrics.relative_area_error(mask, truth) == metrics.relative_area_error(truth, mask) == 1 / 4


def test_two_empty_masks_agree():
    empty = np.zeros((2, 2), bool)
    assert (metrics.iou(empty, empty), metrics.relative_area_error(empty, empty)) == (1, 0)


def test_fidelity():
    clean = np.full((2, 2), 0.5)
    painted = clean + np.array([0.05, -0.05])
    assert metrics.mean_absolute_error(painted, clean) == pytest.approx(12.75)
    assert metrics.signal_to_noise_db(painted, clean) == pytest.approx(20)


def test_otsu_follows_the_target_and_leaves_out_missing_pixels():
    image = np.full((20, 20), 10, np.float32)
    image[:, 10:], image[:3, :3] = 30, np.nan
    assert np.array_equal(baselines.otsu(image), image == 30)
    assert np.array_equal(baselines.otsu(image, "cool"), image == 10)
