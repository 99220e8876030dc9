"""Shutter calibrations, around which a camera's values are wild."""

import math

import numpy as np

from edgeseg.findings.motion import find_shift
from edgeseg.findings.scene import Scene

JUMP_K = 3.0
# A calibration is over by then. What lasts longer is real, such as a fire that fills the view.
SETTLE_S = 1.0
WHOLE_FRAME = 0.9
SAME_PICTURE = 0.7


class Shutter:
    """Notices the whole frame jumping from one frame to the next, which no scene does."""

    def __init__(self) -> None:
        self._settled: Scene | None = None
        self._jumped_s: float | None = None

    def is_settled(self, scene: Scene, time_s: float, kelvin: float) -> bool:
        """`kelvin` is one kelvin in the frame's units, or infinite if unknown."""
        before = self._settled
        if before is not None:
            jump = before.contrast if kelvin == math.inf else max(JUMP_K * kelvin, before.grain)
            if _has_jumped(before, scene, jump):
                self._jumped_s = time_s if self._jumped_s is None else self._jumped_s
                if time_s - self._jumped_s < SETTLE_S:
                    return False
        self._settled, self._jumped_s = scene, None
        return True

    def excuses_up_to(self, scene: Scene, limit: float) -> float:
        """While it is not settled: the level up to which a reading over `limit` may be the jump's doing."""
        before = self._settled
        assert before is not None
        if scene.equipment > limit or limit == math.inf:
            return math.inf
        # A calibration keeps the picture. Another one is the gimbal swinging, as from sky to ground.
        if find_shift(before, scene, 1).match < SAME_PICTURE:
            return limit
        return limit + max(scene.equipment - before.equipment, 0)


def _has_jumped(before: Scene, after: Scene, jump: float) -> bool:
    step = after.equipment - before.equipment
    if abs(step) <= jump:
        return False
    change = (after.heat - before.heat) * np.sign(step)
    return bool(np.count_nonzero(change > jump) >= WHOLE_FRAME * change.size)
