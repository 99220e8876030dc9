"""Whether the chosen method keeps up with the camera on this board."""

import time

import numpy as np

from edgeseg.daemon.budget import TIGHT
from edgeseg.daemon.doctor.camera import Footage
from edgeseg.daemon.doctor.check import WRONG_SETTING, Check
from edgeseg.daemon.rehearsal import rehearse
from edgeseg.errors import EdgesegError
from edgeseg.pipeline import Pipeline
from edgeseg.records.frame import Frame
from edgeseg.records.segmentation import Effort
from edgeseg.settings import Settings

LONGEST_TRIAL_S = 2.0


def check_budget(footage: Footage, settings: Settings) -> Check:
    budget_ms = settings.daemon.budget_ms or (footage.period_s and 1e3 * footage.period_s)
    try:
        rehearse(settings, [footage.frames[0].pixels.dtype])
        full_ms = _frame_ms(footage.frames, settings, Effort.FULL)
    except EdgesegError as error:
        return Check("budget", "failed", str(error), WRONG_SETTING)

    detail = f"{settings.clustering.method} takes {full_ms:.1f} ms a frame"
    if budget_ms:
        detail += f", of {budget_ms:.3g} ms"
    if not budget_ms or full_ms <= TIGHT * budget_ms:
        return Check("budget", "ok", detail)
    remedy = "Choose a faster method (see edgeseg bench), stop other programs, or raise daemon.budget_ms."
    least_ms = _frame_ms(footage.frames, settings, max(Effort))
    if least_ms <= TIGHT * budget_ms:
        return Check("budget", "warning", f"{detail}; it will keep up with coarser masks", remedy)
    return Check("budget", "failed", f"{detail}, and still {least_ms:.1f} ms at the least effort", remedy)


def _frame_ms(frames: list[Frame], settings: Settings, effort: Effort) -> float:
    """The time that nine frames in ten stay under, leaving out the cold start."""
    pipeline, took_s = Pipeline(settings), []
    for frame in frames:
        started_s = time.perf_counter()
        pipeline.process(frame, effort)
        took_s.append(time.perf_counter() - started_s)
        if sum(took_s[1:]) > LONGEST_TRIAL_S:
            break
    return 1e3 * float(np.quantile(took_s[1:] or took_s, 0.9))
