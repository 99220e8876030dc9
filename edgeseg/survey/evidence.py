"""A finding's best view as a picture."""

import cv2
import numpy as np

from edgeseg import pictures
from edgeseg.records.finding import Hotspot
from edgeseg.records.flight import Evidence

WIDTH_PX, TALLEST_PX = 640, 800
LEGEND_PX = 26
SMALL_SPOT_PX = 60


def evidence_jpeg(evidence: Evidence) -> bytes:
    """In false colour with the spot boxed, over a colour scale that is in degrees only if the frame is."""
    frame = evidence.frame
    low, high = pictures.display_range(frame.pixels)
    height, width = frame.pixels.shape
    zoom = min(WIDTH_PX / width, TALLEST_PX / height)
    size = max(round(width * zoom), 1), max(round(height * zoom), 1)
    grey = pictures.to_grey(frame.pixels, low, high)
    grey = np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR))
    picture = pictures.to_colour(grey)
    pictures.mark(picture, [evidence.hotspot], zoom)
    _point_at_peak(picture, evidence.hotspot, zoom)

    ends = ["cool", "warm"]
    if frame.calibration is not None:
        ends = [f"{celsius:.1f} C" for celsius in frame.calibration.to_celsius([low, high])]
        ends[1] += "+"
    return pictures.to_jpeg(np.vstack([picture, _legend(size[0], *ends)]), quality=80)


def _point_at_peak(picture: pictures.Picture, hotspot: Hotspot, zoom: float) -> None:
    """A large spot's box does not say where the peak is, and may lie outside the picture."""
    left, top, right, bottom = hotspot.box
    if max(right - left, bottom - top) * zoom > SMALL_SPOT_PX:
        peak = round((hotspot.x + 0.5) * zoom), round((hotspot.y + 0.5) * zoom)
        for colour, thickness in pictures.STROKES:
            cv2.circle(picture, peak, 11, colour, thickness, cv2.LINE_AA)


def _legend(width: int, low: str, high: str) -> pictures.Picture:
    legend = pictures.to_colour(np.tile(np.linspace(0, 255, width).astype(np.uint8), (LEGEND_PX, 1)))
    legend[:3] = 255
    font = cv2.FONT_HERSHEY_SIMPLEX
    right = width - 8 - cv2.getTextSize(high, font, 0.5, 1)[0][0]
    cv2.putText(legend, low, (8, 20), font, 0.5, (255, 255, 255), 1, cv2.LINE_AA)
    cv2.putText(legend, high, (right, 20), font, 0.5, (0, 0, 0), 1, cv2.LINE_AA)
    return legend
