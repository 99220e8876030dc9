"""Small scenes with one plain fault."""

import cv2
import numpy as np


def hot_joint(step=0):
    """160x120 centikelvin: a 25 C post against a -5 C sky, with a 65 C joint at 80,60 that drifts right."""
    rows, columns = np.mgrid[:120, :160]
    x = 80 + step // 2
    celsius = -5 + 30 * (abs(columns - x) < 12) + 40 * np.exp(-(np.hypot(columns - x, rows - 60) ** 2) / 24)
    noise = np.random.default_rng(step).normal(0, 0.05, rows.shape)
    return np.rint((celsius + noise + 273.15) * 100).astype(np.uint16)


def write_video(path, frames, fps=30):
    """Lossless 16-bit FFV1."""
    frames = list(frames)
    depth = (cv2.VIDEOWRITER_PROP_DEPTH, cv2.CV_16U, cv2.VIDEOWRITER_PROP_IS_COLOR, 0)
    video = cv2.VideoWriter(
        str(path), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*"FFV1"), fps, frames[0].shape[::-1], depth
    )
    for frame in frames:
        video.write(frame)
    video.release()
    return path
