"""Values from an independent reference implementation of the equations."""

import numpy as np
import pytest

from edgeseg import segment
from edgeseg.clustering import sweeps
from edgeseg.clustering.denoise import kapur_split
from edgeseg.clustering.fcm import IfsFcm, Sfcm
from edgeseg.clustering.filters import wiener
from edgeseg.clustering.fuzzy import member, suppress, winners
from edgeseg.clustering.grey import Grey
from edgeseg.clustering.intuitionistic import Ifcm, Pifcm
from edgeseg.clustering.neutrosophic import Ncm, Nfc, counted_weights
from edgeseg.clustering.spatial import Flicm, position_weights, sugeno
from edgeseg.settings.clustering import ClusteringSettings
from tests.clustering.frames import PAPER

PATCH = np.array([[20, 20, 20], [20, 70, 20], [20, 20, 20]], np.uint8)


def near(*values):
    return pytest.approx(values, abs=1e-5)


def started(kind, percents, centres=(0.2, 0.8), **changes):
    grey = Grey(np.array(percents, np.uint8, ndmin=2), 0.0, 1.0, 100)
    model = kind(grey, ClusteringSettings(**changes), len(centres))
    model.start(np.array(centres))
    return model


def test_memberships():
    assert member(np.array([[1.0], [4], [16]]), 2).ravel() == near(0.761905, 0.190476, 0.047619)
    assert member(np.array([[0.0], [0], [1]]), 2).ravel() == near(0.5, 0.5, 0)


def test_the_complement():
    u = np.array([0.1, 0.3, 0.6, 0.9])
    assert started(IfsFcm, 50).kept(u.copy()) * (1 - u) == near(0.766667, 0.3, 0.171429, 0.042857)


@pytest.mark.parametrize(
    ("kind", "expected"), [(IfsFcm, (0.828571, 0.128571, 0.042857)), (Sfcm, (0.8, 0.15, 0.05))]
)
def test_reward_and_suppression(kind, expected):
    u = np.array([[0.6], [0.3], [0.1]])
    labels, winning = winners(u)
    suppress(u, labels, started(kind, 50).kept(winning))
    assert u.ravel() == near(*expected)


def test_triples_and_their_distances():
    assert sugeno(np.array([0.5]), 2.5) == near(0.222222)
    assert started(Ifcm, 50).features.ravel() == near(0.5, 0.426169, 0.073831)
    assert started(Ifcm, 50).distances()[1] == near(0.083277)
    assert started(Pifcm, 50).distances()[1] == near(0.043060)


@pytest.mark.parametrize(
    ("kind", "percent", "expected"),
    [
        (Ncm, 30, (0.296443, 0.011858, 0.345850, 0.345850)),
        (Nfc, 30, (0.145490, 0.005820, 0.678952, 0.169738)),
        (Ncm, 45, (0.007970, 0.004066, 0.929848, 0.058115)),
        (Nfc, 45, (0.007970, 0.004066, 0.929848, 0.058115)),
    ],
)
def test_truth_indeterminacy_and_falsity(kind, percent, expected):
    assert started(kind, percent, delta=0.2).neutrosophic().ravel() == near(*expected)


def test_counted_weights():
    assert counted_weights(np.array([90.0, 10, 0]), 0.01) == near(0.891089, 0.099010, 0.009901)


@pytest.mark.parametrize(("counts", "split"), [((8, 4, 2, 1, 0, 1), 1), ((1, 1, 1, 1), 1), ((0, 5, 0), None)])
def test_kapur(counts, split):
    assert kapur_split(np.array(counts, float)) == split


def test_wiener():
    assert wiener(np.pad(np.ones((1, 1), np.float32), 2))[2] == near(0, 0.04, 0.68, 0.04, 0)


def test_position_weight():
    by_row, by_column, _ = position_weights((240, 320), (120, 160), ClusteringSettings())
    assert by_row[120] * by_column[[160, 210, 260, 319]] == near(0.2, 0.273368, 0.698069, 4.714708)


def test_one_flicm_update():
    model = started(Flicm, PATCH)
    assert model.u[:, 1, 1] == near(0.038462, 0.961538)
    model.step()
    assert model.u[:, 1, 1] == near(0.841418, 0.158582)


def test_one_difcm_pass():
    x, ones = (PATCH / 100).astype(np.float32), np.ones((3, 3), np.float32)
    scene = sweeps.Scene(x, ones, ones[0], ones[0], *np.float32([1, 2.5, 2]))
    centres = np.float32([0.2, 0.8])
    u, v, work = (
        np.empty_like(x),
        np.column_stack((centres, sugeno(centres, 2.5))),
        sweeps.work_rows(sweeps.DIFCM_TERMS, 3),
    )
    sweeps.difcm_start(scene, u, v, 0, 3, work)
    assert [u[1, 1]] == near(0.966474)
    for first in (0, 1):
        sweeps.difcm_sweep(scene, u, v, first, 3, work)
    assert [u[1, 1]] == near(0.179657)


@pytest.mark.parametrize(
    ("method", "centres"),
    {
        "fcm": (0.114302, 0.840067),
        "sfcm": (0.127301, 0.870328),
        "ifs-fcm": (0.129002, 0.872134),
        "ifcm": (0.110664, 0.825151),
        "kifcm": (0.111169, 0.852514),
        "pifcm": (0.110706, 0.823810),
        "ncm": (0.097514, 0.908968),
        "nfc": (0.100295, 0.879419),
    }.items(),
)
def test_final_centres(method, centres):
    image = np.repeat([0, 10, 20, 45, 70, 90, 100], [4, 8, 4, 2, 1, 2, 1])[np.newaxis]
    cut = segment(image, method=method, clusters=2, tolerance=1e-10, denoise=False, **PAPER)
    assert cut.centres / 100 == near(*centres)
