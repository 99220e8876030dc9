"""A frame as a small grey JPEG, from which temperatures can still be read."""

import cv2

from edgeseg import pictures
from edgeseg.records.calibration import Linear
from edgeseg.records.frame import Frame

SMALL_PX = 160
"""For a link that crawls."""


def draw_preview(frame: Frame, side_px: int, quality: int) -> tuple[bytes, float, float]:
    """The JPEG, and the values of its black and white: Celsius if the frame is calibrated, else counts."""
    pixels, calibration = frame.pixels, frame.calibration
    height, width = pixels.shape
    if (shrink := max(width, height) / side_px) > 1:
        size = max(1, round(width / shrink)), max(1, round(height / shrink))
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    # Grey must be linear in Celsius. Where the counts already are, only the two ends need converting.
    if calibration and not isinstance(calibration, Linear):
        pixels = calibration.to_celsius(pixels)
    black, white = pictures.display_range(pixels)
    jpeg = pictures.to_jpeg(pictures.to_grey(pixels, black, white), quality)
    if isinstance(calibration, Linear):
        black, white = calibration.to_celsius([black, white]).tolist()
    return jpeg, black, white
