"""What a Lepton says about each frame, in the rows below it."""

from edgeseg.records.calibration import Linear
from edgeseg.records.pixels import Pixels
from edgeseg.sources.live.camera import UnusableError
from edgeseg.sources.live.models import CENTIKELVIN

DECIKELVIN = Linear(0.1)

# Words of the footer.
STATUS, SENSOR_CENTIKELVIN, TLINEAR, FINE_RESOLUTION = 3, 24, 208, 209
SHUTTER_BITS, SHUTTER_RUNNING, AGC_BIT = 0b11 << 4, 2 << 4, 1 << 12


def read_footer(rows: Pixels) -> Linear | None:
    """The scale of this frame, which follows the camera's gain. None if the frame holds no temperatures."""
    status, sensor, tlinear, fine = map(
        int, rows.reshape(-1)[[STATUS, SENSOR_CENTIKELVIN, TLINEAR, FINE_RESOLUTION]]
    )
    # A lost packet shifts or blanks the footer.
    if not 20_000 < sensor < 40_000 or tlinear > 1 or fine > 1:
        raise UnusableError("frames whose telemetry rows are damaged")
    if status & SHUTTER_BITS == SHUTTER_RUNNING:
        raise UnusableError("frames during shutter calibration")
    if status & AGC_BIT or not tlinear:
        return None
    return CENTIKELVIN if fine else DECIKELVIN
