import importlib
import pkgutil
from unittest.mock import Mock

import numpy as np
from numba.core.dispatcher import Dispatcher

import edgeseg.findings
from edgeseg.daemon.rehearsal import rehearse
from edgeseg.findings import islands
from edgeseg.records.calibration import Linear
from edgeseg.records.frame import Frame
from edgeseg.settings import Settings
from tests.findings.scenes import ARM_Y, gantry, heated, watch


def compiled():
    modules = pkgutil.iter_modules(edgeseg.findings.__path__, "edgeseg.findings.")
    members = [member for module in modules for member in vars(importlib.import_module(module.name)).values()]
    return {member: list(member.signatures) for member in members if isinstance(member, Dispatcher)}


def test_the_rehearsal_reaches_the_search_for_islands(monkeypatch):
    """The test below cannot tell, once other tests have compiled it."""
    search = Mock(wraps=islands._search)
    monkeypatch.setattr(islands, "_search", search)
    rehearse(Settings(), ["uint16"])
    assert search.called


def test_nothing_compiles_after_the_rehearsal():
    rehearse(Settings())
    before = compiled()
    scene = heated(heated(gantry(), 50, ARM_Y, 20), 200, ARM_Y, 300).clip(-20, 235) + 20
    scene[20, 20] = 250
    for kind in (np.uint8, np.uint16, np.float32):
        for calibration in (None, Linear(1, -20, ceiling=255)):
            for view in (np.s_[:, :], np.s_[ARM_Y : ARM_Y + 1], np.s_[:, 200:201], np.s_[90:114, 30:62]):
                images = [np.roll(scene, step, axis=1)[view].astype(kind) for step in range(3)]
                watch(Frame(image, calibration=calibration) for image in images)
    assert compiled() == before
