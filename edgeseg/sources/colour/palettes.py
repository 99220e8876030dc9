"""The palettes that cameras paint heat with, each as a path through the colours from cold to hot."""

import functools
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

# Makers draw these by eye and no two agree, so each is a family's typical path: "position:colour".
PATHS = {
    "iron": "0:000000 8:000060 16:380094 27:90009c 38:c0108c 50:e04030 62:f07400 75:fcac00 87:ffe020 "
    "100:ffffff",
    "rainbow": "0:000010 8:000060 20:0050b0 32:0090c0 42:30b060 52:c0d000 62:ffc000 72:ff6020 80:ff1850 "
    "90:ff9090 100:fff8f0",
    "spectrum": "0:000000 12:000090 25:0070ff 37:00e8ff 48:40e040 57:d0e000 65:ffa000 80:ff1800 92:e0d0d0 "
    "100:ffffff",
    "rainbow-hc": "0:000000 13:d000d0 26:000090 39:00e0e0 52:006000 65:e0e000 80:c00000 100:ffffff",
    "lava": "0:000000 15:1840a0 30:008090 45:701878 60:e01830 75:ff7800 90:ffe030 100:ffffff",
    "arctic": "0:000040 20:0000e0 40:30e0ff 55:606060 70:ff6000 88:ffe000 100:ffffff",
}
OPENCV = {
    "opencv-rainbow": cv2.COLORMAP_RAINBOW,
    "twilight-shifted": cv2.COLORMAP_TWILIGHT_SHIFTED,
} | {
    name: getattr(cv2, f"COLORMAP_{name.upper()}")
    for name in (
        "jet", "turbo", "inferno", "magma", "plasma", "viridis", "cividis", "parula", "hot", "bone", "pink",
        "ocean", "deepgreen", "autumn", "winter", "spring", "summer", "cool", "hsv", "twilight",
    )
}  # fmt: skip
GREYS = ("white-hot", "black-hot")
NAMES = ("white-hot", *PATHS, *OPENCV)

# Blue-green-red to luma and two chromas. Luma counts more, since codecs keep it at full resolution.
TO_PERCEIVED = np.array([[0.171, 0.5, -0.081], [0.881, -0.331, -0.419], [0.448, -0.169, 0.5]], np.float32)


class Palette(NamedTuple):
    colours: NDArray[np.uint8]
    """Blue-green-red, one a row."""
    heat: NDArray[np.uint8]
    is_grey: bool = False

    @property
    def points(self) -> NDArray[np.float32]:
        return np.asarray(self.colours @ TO_PERCEIVED, np.float32)


@functools.cache
def palette(name: str) -> Palette:
    ramp = np.arange(256, dtype=np.uint8)
    if name in OPENCV:
        return Palette(cv2.applyColorMap(ramp[:, None], OPENCV[name]).reshape(256, 3).astype(np.uint8), ramp)
    if name in PATHS:
        return Palette(_along(PATHS[name], 256), ramp)
    # Grey palettes often paint whatever is above an alarm level in yellow to red.
    alarm = _along("0:ffff00 50:ff0000 75:a00000 76:ff0000 100:ff9090", 64)
    heat = ramp if name == "white-hot" else ramp[::-1]
    return Palette(
        np.vstack([np.stack([ramp] * 3, 1), alarm]), np.append(heat, np.full(64, 255, np.uint8)), True
    )


def _along(path: str, steps: int) -> NDArray[np.uint8]:
    stops = [stop.split(":") for stop in path.split()]
    positions = [float(position) for position, _ in stops]
    channels = zip(*(bytes.fromhex(colour)[::-1] for _, colour in stops), strict=True)
    ramps = [np.interp(np.linspace(0, 100, steps), positions, channel) for channel in channels]
    return np.asarray(np.rint(np.stack(ramps, 1)), np.uint8)
