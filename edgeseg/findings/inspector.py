"""One frame in; its hot spots and the alerts that they cause out."""

import numpy as np

from edgeseg.records.finding import Alert, Event, Grade, Hotspot
from edgeseg.records.frame import Frame
from edgeseg.settings.findings import FindingsSettings


class Inspector:
    """Follows the hottest pixel while it stands far above the frame."""

    def __init__(self, settings: FindingsSettings) -> None:
        self._count = 0
        self._last: tuple[Hotspot, Frame] | None = None

    def inspect(self, frame: Frame) -> tuple[list[Hotspot], list[Alert]]:
        pixels = np.nan_to_num(frame.pixels) if frame.pixels.dtype.kind == "f" else frame.pixels
        sample = pixels[::8, ::8]
        y, x = divmod(int(pixels.argmax()), pixels.shape[1])
        if pixels[y, x] <= sample.mean() + 6 * sample.std():
            return [], self.finish()
        new = self._last is None
        self._count += new
        spot = Hotspot(x=x, y=y, box=(x, y, x + 1, y + 1), score=0.5, finding=self._count, best_view=new)
        if frame.calibration:
            peak_c, around_c = map(float, frame.calibration.to_celsius([pixels[y, x], sample.mean()]))
            spot.grade = Grade(
                peak_c=peak_c,
                at_least=True,
                reference="equipment",
                reference_c=around_c,
                delta_k=peak_c - around_c,
                severity="serious",
                rule="6 deviations over the frame",
            )
        self._last = spot, frame
        return [spot], self._alerts("raised") if new else []

    def finish(self) -> list[Alert]:
        alerts, self._last = self._alerts("closed"), None
        return alerts

    def _alerts(self, event: Event) -> list[Alert]:
        if self._last is None:
            return []
        spot, frame = self._last
        height, width = frame.pixels.shape
        return [
            Alert(
                event=event,
                finding=self._count,
                x=spot.x,
                y=spot.y,
                width=width,
                height=height,
                score=spot.score,
                grade=spot.grade,
                time_ns=frame.time_ns,
                origin=frame.origin,
            )
        ]
