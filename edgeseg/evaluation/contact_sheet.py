"""One picture of where the methods go wrong."""

from collections.abc import Mapping

import cv2
import numpy as np

from edgeseg.evaluation.scoring import Score
from edgeseg.pictures import Picture, display_range, to_colour, to_grey
from edgeseg.records.pixels import Mask, Pixels

MOST_ROWS = 40
TILE_WIDTH, TILE_HEIGHT, CAPTION_HEIGHT = 240, 180, 22
# Blue-green-red, indexed by 2 * truth + mask: background, wrongly included, missed, found.
COLOURS = np.array([(0, 0, 0), (0, 140, 255), (255, 150, 40), (255, 255, 255)], np.uint8)
LEGEND = "Worst first. White: found. Orange: wrongly included. Blue: missed."


class ContactSheet:
    """A row an image. Keeps those on which the first method does worst."""

    def __init__(self) -> None:
        self._rows: list[tuple[float, Picture]] = []

    def add(
        self, name: str, pixels: Pixels, truth: Mask, masks: Mapping[str, Mask], scores: Mapping[str, Score]
    ) -> None:
        tiles = [
            _tile(to_colour(to_grey(pixels, *display_range(pixels))), name),
            _tile(COLOURS[3 * truth.view(np.uint8)], "truth"),
        ]
        for method, mask in masks.items():
            tiles.append(
                _tile(COLOURS[2 * truth.view(np.uint8) + mask], f"{method}  IoU {scores[method].iou:.2f}")
            )
        self._rows.append((next(iter(scores.values())).iou, np.hstack(tiles)))
        self._rows = sorted(self._rows, key=lambda row: row[0])[:MOST_ROWS]

    def picture(self) -> Picture:
        rows = [picture for _, picture in self._rows]
        return np.vstack([_caption(LEGEND, rows[0].shape[1]), *rows])


def _tile(picture: Picture, text: str) -> Picture:
    zoom = min((TILE_WIDTH - 4) / picture.shape[1], TILE_HEIGHT / picture.shape[0])
    height, width = (max(round(length * zoom), 1) for length in picture.shape[:2])
    tile = np.full((TILE_HEIGHT, TILE_WIDTH, 3), 48, np.uint8)
    tile[:height, :width] = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
    return np.vstack([_caption(text, TILE_WIDTH), tile])


def _caption(text: str, width: int) -> Picture:
    strip = np.full((CAPTION_HEIGHT, width, 3), 48, np.uint8)
    cv2.putText(strip, text, (2, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (255, 255, 255), 1, cv2.LINE_AA)
    return strip
