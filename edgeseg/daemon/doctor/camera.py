"""Watch the camera for a few seconds, and judge what it sends."""

from dataclasses import dataclass, field

import numpy as np

from edgeseg.daemon.doctor.check import WRONG_SETTING, Check
from edgeseg.errors import EdgesegError, SettingsError
from edgeseg.records.frame import Frame
from edgeseg.settings import Settings
from edgeseg.sources import open_source, scales
from edgeseg.sources.source import Source

WATCH_S = 3.0
MAX_FRAMES, MAX_KEPT_BYTES = 200, 32 << 20
# A fault must be seen in several frames of one pass.
SLOWEST_FPS = 4
LONGEST_GAP_S = 0.5


@dataclass
class Footage:
    source: Source | None = None
    frames: list[Frame] = field(default_factory=list)
    """The first few."""
    times_s: list[float] = field(default_factory=list)
    error: EdgesegError | None = None

    @property
    def period_s(self) -> float | None:
        """The usual time between frames. None for stills."""
        if len(self.times_s) < 2 or self.frames[0].still:
            return None
        # Streams come in bursts, so the median says little. The longest gap may be the shutter.
        gaps_s = np.sort(np.diff(self.times_s))
        return float(gaps_s[: max(gaps_s.size - 1, 1)].mean()) or None


def watch(settings: Settings) -> Footage:
    footage = Footage()
    try:
        with open_source(None, settings) as footage.source:
            if footage.source.kind == "live":
                next(footage.source.frames)  # Reading its colours may have to be compiled first.
            for frame in footage.source:
                footage.times_s.append(frame.time_s)
                if len(footage.frames) * frame.pixels.nbytes < MAX_KEPT_BYTES or not footage.frames:
                    footage.frames.append(frame)
                if frame.time_s - footage.times_s[0] >= WATCH_S or len(footage.times_s) >= MAX_FRAMES:
                    break
    except EdgesegError as error:
        footage.error = error
    return footage


def check_camera(footage: Footage) -> Check:
    if isinstance(footage.error, SettingsError):
        return Check("camera", "failed", str(footage.error), WRONG_SETTING)
    if footage.error or not footage.source or not footage.frames:
        remedy = (
            "Check the cable, the power and source.address. "
            "A camera serves one program at a time, so stop a running edgeseg first."
        )
        return Check("camera", "failed", str(footage.error or "the source holds no frames"), remedy)
    pixels = footage.frames[0].pixels
    detail = f"{footage.source.name}: images of {pixels.shape[1]}x{pixels.shape[0]}, {pixels.dtype}"
    if footage.source.kind != "live":
        remedy = "This is not a live camera. To check one, run: edgeseg doctor camera"
        return Check("camera", "warning", detail, remedy)
    return Check("camera", "ok", detail)


def check_frame_rate(footage: Footage) -> Check:
    if footage.period_s is None:
        return Check("frame rate", "skipped", "needs a sequence of frames")
    detail, gap_s = f"{1 / footage.period_s:.1f} frames a second", np.diff(footage.times_s).max()
    if footage.period_s > 1 / SLOWEST_FPS:
        remedy = "Fly slowly, or raise the rate: on USB, use a short cable and a port of the camera's own."
        return Check("frame rate", "warning", detail, remedy)
    if gap_s > LONGEST_GAP_S:
        remedy = "That may have been the shutter. If it happens each time, check the cable or the network."
        return Check("frame rate", "warning", f"{detail}, with a gap of {gap_s:.1f} s", remedy)
    return Check("frame rate", "ok", detail)


def check_temperatures(footage: Footage, settings: Settings) -> Check:
    frame, notice = footage.frames[-1], footage.source.notice if footage.source else ""
    if frame.calibration is None:
        expected = (settings.source.scale or "none").strip().lower() != "none"
        remedy = (
            "Faults will be found but not graded. "
            "For degrees, the camera must send radiometric 16-bit counts, and source.scale name their unit."
        )
        detail = notice or "none: the frames have no scale"
        return Check("temperatures", "failed" if expected else "warning", detail, remedy)

    if doubt := scales.doubt(frame.pixels, frame.calibration):
        remedy = "Point the camera at the ground or a wall. If that changes nothing, correct source.scale."
        return Check("temperatures", "failed", doubt, remedy)
    celsius = frame.calibration.to_celsius(frame.pixels)
    readings_c = celsius[celsius > scales.READINGS_C[0]]  # A dead pixel reads absolute zero, or NaN.
    if not readings_c.size:
        return Check("temperatures", "failed", "no pixel has a reading", "Cycle the camera's power.")
    low_c, median_c, high_c = np.quantile(readings_c, [0, 0.5, 1])
    detail = f"{low_c:.1f} to {high_c:.1f} C, median {median_c:.1f} C ({frame.calibration.describe()})"
    if notice:
        return Check("temperatures", "warning", f"{detail}; {notice}", "Compare with a known temperature.")
    return Check("temperatures", "ok", detail)
