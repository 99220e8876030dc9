"""The fast code against its plain twins, and against other people's implementations."""

import numpy as np
import pytest
import skfuzzy
from skimage import data

from edgeseg import segment
from edgeseg.clustering.denoise import denoised
from edgeseg.clustering.grey import Grey
from edgeseg.clustering.spatial import Difcm
from edgeseg.clustering.sweeps import raise_to
from edgeseg.settings.clustering import ClusteringSettings
from tests.clustering import naive
from tests.clustering.frames import PAPER, PUBLISHED, post, unit


def assert_same(image, cut, twin):
    centres, memberships, iterations = twin
    assert (cut.centres - image.min()) / np.ptp(image) == pytest.approx(centres, abs=2e-5)
    np.testing.assert_allclose(cut.memberships, memberships, atol=2e-3)
    assert (cut.labels == memberships.argmax(axis=0)).all()
    assert cut.iterations == iterations


@pytest.mark.parametrize("method", PUBLISHED)
@pytest.mark.parametrize(("m", "shape"), [(2, (30, 44)), (1.5, (31, 37)), (3, (24, 33))])
def test_each_method_matches_its_twin(method, m, shape):
    image, _ = post(shape, noise=45)
    cut = segment(image, method=method, m=m, denoise=False, memberships=True, **PAPER)
    assert_same(image, cut, naive.TWINS[method](unit(image), m=m))


@pytest.mark.parametrize("method", sorted(set(PUBLISHED) - {"difcm"}))
@pytest.mark.parametrize("clusters", [2, 5])
def test_other_numbers_of_classes(method, clusters):
    image, _ = post((28, 35), seed=1, noise=70)
    cut = segment(image, method=method, clusters=clusters, denoise=False, memberships=True, **PAPER)
    assert_same(image, cut, naive.TWINS[method](unit(image), c=clusters))


def test_ifs_fcm_on_the_complements_first_piece():
    image, _ = post(noise=70)
    cut = segment(image, method="ifs-fcm", clusters=6, m=4, m0=0.55, memberships=True, **PAPER)
    assert cut.memberships.max(axis=0).min() < 0.45
    assert_same(image, cut, naive.ifs_fcm(unit(image), 6, 4, 0.55))


def test_difcm_at_the_ceiling_of_its_position_weight():
    image, _ = post((40, 50), noise=45)
    cut = segment(image, method="difcm", sigma=0.1, memberships=True, **PAPER)
    assert_same(image, cut, naive.difcm(unit(image), sigma=0.1))


def test_neutrosophic_maps_match():
    image, _ = post(noise=45)
    cut = segment(image, method="ncm", memberships=True)
    maps = cut.neutrosophic
    expected = naive.ncm_maps(unit(image), (cut.centres - image.min()) / np.ptp(image))
    np.testing.assert_allclose([*maps.truth, maps.indeterminacy, maps.falsity], expected, atol=1e-6)


@pytest.mark.parametrize("cap", [1.5, 1000])
def test_the_denoiser_matches_its_twin(cap):
    image, _ = post((62, 78), noise=60)
    ours = denoised(Grey.of(image), ClusteringSettings(threshold_cap=cap)).pixels
    np.testing.assert_allclose(ours, naive.denoise(unit(image), cap), atol=1e-4)


def test_nfc_is_the_denoiser_and_then_the_clustering():
    image, _ = post((62, 78), noise=60)
    centres, memberships, _ = naive.nfc(naive.denoise(unit(image)))
    cut = segment(image, method="nfc", **PAPER)
    assert (cut.centres - image.min()) / np.ptp(image) == pytest.approx(centres, abs=1e-3)
    assert (cut.labels == memberships.argmax(axis=0)).mean() > 0.998


@pytest.mark.parametrize("m", [1.5, 2])
def test_fcm_agrees_with_scikit_fuzzy(m):
    image = data.camera()[::8, ::8]
    centres, memberships, *_ = skfuzzy.cmeans(image.reshape(1, -1).astype(float), 3, m, 1e-8, 500, seed=0)
    order = centres.ravel().argsort()
    cut = segment(image, method="fcm", m=m, tolerance=1e-9, memberships=True)
    assert cut.centres == pytest.approx(centres.ravel()[order], abs=1e-3)
    np.testing.assert_allclose(cut.memberships.reshape(3, -1), memberships[order], atol=1e-4)


@pytest.mark.parametrize("m", [1.5, 2, 3])
def test_difcms_objective_never_rises(m):
    image, _ = post((30, 44), noise=120)
    problem = naive.DifcmProblem(unit(image), m)
    model = Difcm(Grey.of(image), ClusteringSettings(m=m, **PAPER), 2)
    model.start_cold(model.guess())
    values = []
    for _ in range(12):
        triples = np.column_stack((model.v, 1 - model.v.sum(axis=1)))
        values.append(problem.objective(model.membership_maps().astype(float), triples))
        model.step()
    assert (np.diff(values) < 1e-6 * values[0]).all()
    assert values[-1] < values[0]


@pytest.mark.parametrize("exponent", [0.111, 0.5, 1.05, 3, 20])
def test_the_vectorised_power_is_accurate(exponent):
    values = np.append(np.geomspace(1e-20, 1e20, 4001), 0).astype(np.float32)
    with np.errstate(over="ignore"):
        expected = np.where(values > 0, (values.astype(float) ** exponent).clip(2.0**-60, 2.0**60), 0)
    raise_to(values, np.float32(exponent))
    np.testing.assert_allclose(values, expected, rtol=2e-5)
