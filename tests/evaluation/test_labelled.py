import cv2
import numpy as np
import pytest

from edgeseg.errors import SourceError
from edgeseg.evaluation.labelled import find_sets, pair_files, read_mask

TRUTH = np.zeros((32, 48), bool)
TRUTH[5:19, 11:30] = True
ONES = TRUTH.astype(np.uint8)


def write(folder, *names):
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        cv2.imwrite(str(folder / name), 255 * ONES)
    return folder


def names(pairs):
    return [(pair.image.name, pair.mask.name) for pair in pairs]


@pytest.mark.parametrize(
    ("name", "picture"),
    [
        ("ones.png", ONES),
        ("white.bmp", 255 * ONES),
        ("deep.png", 65535 * ONES.astype(np.uint16)),
        ("classes.png", (ONES * (1 + np.arange(48) % 12)).astype(np.uint8)),
        ("red.png", np.dstack([0 * ONES, 0 * ONES, 128 * ONES])),
        ("opaque.png", np.dstack([255 * ONES] * 3 + [np.full_like(ONES, 255)])),
        ("painted.png", np.dstack([0 * ONES] * 3 + [200 * ONES])),
        ("soft.png", cv2.GaussianBlur(255 * ONES, (3, 3), 0)),
        ("lossy.JPG", 255 * ONES),
    ],
)
def test_masks_as_tools_save_them(tmp_path, name, picture):
    cv2.imwrite(str(tmp_path / name), picture)
    assert np.array_equal(read_mask(tmp_path / name), TRUTH)


def test_pairs_ignore_case_format_and_a_mask_suffix(tmp_path):
    images = write(tmp_path / "i", "A.jpg", "b.png", "c.tif", "d.png", "d.jpg")
    masks = write(tmp_path / "m", "a.PNG", "b_mask.png", "d.png", "e.png")
    pairs, problems = pair_files(images, masks)
    assert names(pairs) == [("A.jpg", "a.PNG"), ("b.png", "b_mask.png")]
    assert len(problems) == 3
    for problem, words in zip(problems, ("c.tif: no mask", "d.jpg", "e.png: no image"), strict=True):
        assert words in problem


def test_images_and_masks_may_share_a_folder(tmp_path):
    write(tmp_path, "a.png", "a_mask.png", "b.png")
    pairs, problems = pair_files(tmp_path, tmp_path)
    assert names(pairs) == [("a.png", "a_mask.png")]
    assert problems == [f"{tmp_path / 'b.png'}: no mask has this name"]


def test_sets_are_found_and_full_depth_is_preferred(tmp_path):
    for folder in ("images", "raw16", "outlines"):
        write(tmp_path / "power" / folder, "a.png")
    assert find_sets(tmp_path) == find_sets(tmp_path / "power")
    assert find_sets(tmp_path)[tmp_path / "power"][0].image.parent.name == "raw16"
    with pytest.raises(SourceError, match="expected images/"):
        find_sets(tmp_path / "power" / "images")
