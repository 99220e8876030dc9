"""A user's images, paired with their true masks."""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from edgeseg.errors import SourceError
from edgeseg.records.pixels import Mask, Pixels
from edgeseg.settings import Settings
from edgeseg.sources import list_files, open_source

IMAGE_FOLDERS = ("raw16", "images")
MASK_FOLDERS = ("masks", "outlines")
MASK_SUFFIX = re.compile(r"[-_. ](mask|gt|label)$")


class Pair(NamedTuple):
    image: Path
    mask: Path

    def read(self, settings: Settings) -> tuple[Pixels, Mask]:
        with open_source(self.image, settings) as source:
            pixels = next(iter(source)).pixels
        truth = read_mask(self.mask)
        if truth.shape != pixels.shape:
            raise SourceError(f"{self.mask}: the mask is {_size(truth)}, but its image is {_size(pixels)}")
        return pixels, truth


def pair_files(images: Path, masks: Path) -> tuple[list[Pair], list[str]]:
    """The pairs that share a name, and one line for each file left over."""
    for folder in (images, masks):
        if not folder.is_dir():
            raise SourceError(f"{folder}: no such folder")
    one_folder = images.samefile(masks)
    by_name: dict[str, tuple[list[Path], list[Path]]] = defaultdict(lambda: ([], []))
    for path in list_files(images):
        if not (one_folder and MASK_SUFFIX.search(path.stem.casefold())):
            by_name[path.stem.casefold()][0].append(path)
    for path in list_files(masks):
        name = path.stem.casefold()
        if one_folder and name in by_name:
            continue
        by_name[name if name in by_name else MASK_SUFFIX.sub("", name)][1].append(path)

    pairs, problems = [], []
    for its_images, its_masks in by_name.values():
        if not its_masks:
            problems += [f"{path}: no mask has this name" for path in its_images]
        elif not its_images:
            problems += [f"{path}: no image has this name" for path in its_masks]
        elif len(its_images) + len(its_masks) > 2:
            problems.append(
                f"{', '.join(map(str, its_images + its_masks))}: more than two files share a name"
            )
        else:
            pairs.append(Pair(its_images[0], its_masks[0]))
    if not pairs:
        example = f" ({problems[0]})" if problems else ""
        raise SourceError(f"no image in {images} has a mask of the same name in {masks}{example}")
    return pairs, problems


def find_sets(folder: Path) -> dict[Path, list[Pair]]:
    """The labelled sets that are this folder, or directly in it."""
    if not folder.is_dir():
        raise SourceError(f"{folder}: no such folder")
    sets = {}
    for root in (folder, *sorted(folder.iterdir())):
        images = [root / name for name in IMAGE_FOLDERS if (root / name).is_dir()]
        masks = [root / name for name in MASK_FOLDERS if (root / name).is_dir()]
        if images and masks:
            sets[root] = pair_files(images[0], masks[0])[0]
    if not sets:
        raise SourceError(f"{folder}: expected images/ (or raw16/) beside masks/ (or outlines/)")
    return sets


def read_mask(path: Path) -> Mask:
    """Whatever is not black; or, in a picture with transparency, whatever is painted."""
    data = np.fromfile(path, np.uint8)
    picture = cv2.imdecode(data, cv2.IMREAD_UNCHANGED) if data.size else None
    if picture is None:
        raise SourceError(f"{path}: the mask is not a readable picture")
    channels = np.atleast_3d(picture)
    transparent = channels.shape[2] == 4 and channels[..., 3].min() < channels[..., 3].max()
    strength = channels[..., 3] if transparent else channels[..., :3].max(axis=2)
    levels, counts = np.unique(strength[strength > 0], return_counts=True)
    # Many greys beside a prevailing white are soft edges, not numbered classes.
    soft = path.suffix.lower() in (".jpg", ".jpeg") or (levels.size > 3 and levels[counts.argmax()] >= 255)
    return np.asarray(strength > (strength.max() / 2 if soft else 0))


def _size(array: Pixels) -> str:
    return f"{array.shape[1]}x{array.shape[0]}"
