from typing import get_args

import cv2
import numpy as np
import pytest

from edgeseg import Pipeline, open_source
from edgeseg.errors import SourceError
from edgeseg.settings.source import PaletteName
from edgeseg.sources.colour.palettes import NAMES, palette
from tests.files.samples import encoded, frames_of, only_frame, scene, write_video, written

HEAT = np.clip(scene(240, 320) * 8 - 40, 0, 255).astype(np.uint8)
RAMP = np.tile(np.arange(256, dtype=np.uint8), (64, 1))


def painted(heat, name):
    return palette(name).colours[heat]


def read_back(tmp_path, picture, suffix=".png", **settings):
    return only_frame(written(tmp_path / "a", encoded(picture, suffix)), **settings).pixels


def rank_correlation(first, second):
    def ranks(values):
        _, which, counts = np.unique(values[::2, ::2].ravel(), return_inverse=True, return_counts=True)
        return (np.cumsum(counts) - counts / 2)[which]

    return np.corrcoef(ranks(first), ranks(second))[0, 1]


def with_overlays(picture, name, line_type=cv2.LINE_AA):
    picture = picture.copy()
    cv2.putText(picture, "Max 87.5 C", (20, 30), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255, 255, 255), 1, line_type)
    cv2.drawMarker(picture, (150, 110), (255, 255, 255), cv2.MARKER_CROSS, 20, 1, line_type)
    picture[50:200, 300:310] = painted(np.linspace(255, 0, 150).astype(np.uint8)[:, None], name)
    return picture


def test_the_setting_offers_every_palette():
    assert {*get_args(PaletteName)} == {"auto", "black-hot", *NAMES}


@pytest.mark.parametrize("name", NAMES)
def test_a_named_palette_is_undone(tmp_path, name):
    # The two ends of a cyclic palette are one colour.
    ramp = RAMP[:, 8:-8]
    assert np.abs(read_back(tmp_path, painted(ramp, name), palette=name) - ramp.astype(int)).mean() < 2


@pytest.mark.parametrize("name", sorted({*NAMES} - {"twilight", "twilight-shifted"}))
def test_the_palette_of_a_jpeg_is_detected(tmp_path, name):
    assert rank_correlation(read_back(tmp_path, painted(RAMP, name), ".jpg"), RAMP) > 0.97


def test_black_hot_is_inverted_when_named(tmp_path):
    assert np.array_equal(read_back(tmp_path, 255 - HEAT, palette="black-hot"), HEAT)


def test_an_alarm_colour_on_grey_is_the_hottest(tmp_path):
    picture = np.dstack([HEAT] * 3)
    picture[HEAT > 220] = (0, 0, 255)
    assert np.array_equal(read_back(tmp_path, picture), np.where(HEAT > 220, 255, HEAT))


def test_an_ordinary_photo_is_refused_and_a_wrong_name_is_reported(tmp_path):
    colours = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8)
    with pytest.raises(SourceError, match="--palette"):
        read_back(tmp_path, cv2.resize(colours, (320, 240)))
    with open_source(
        written(tmp_path / "a", encoded(painted(RAMP, "jet"), ".png")), palette="iron"
    ) as source:
        assert "look like jet" in source.notice


def test_a_switch_of_palette_in_flight_is_followed_and_starts_a_new_scene(tmp_path):
    names = ["iron"] * 3 + ["jet"] * 3 + ["white-hot"] * 3 + ["rainbow"] * 3
    frames = frames_of(write_video(tmp_path / "a.mkv", [painted(HEAT, name) for name in names]))
    assert [frame.new_scene for frame in frames] == [True, False, False] * 4
    assert all(
        np.abs(frame.pixels - HEAT.astype(int)).mean() < 2 and frame.celsius is None for frame in frames
    )


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
@pytest.mark.parametrize("line_type", [cv2.LINE_AA, cv2.LINE_8])
@pytest.mark.parametrize("name", ["iron", "rainbow", "spectrum", "jet", "inferno"])
def test_labels_cross_hairs_and_bars_are_erased_and_the_fault_is_not(tmp_path, name, line_type, suffix):
    picture = with_overlays(painted(HEAT, name), name, line_type)
    heat = read_back(tmp_path, picture, suffix)
    near_fault = np.s_[50:70, 230:250]
    assert heat[near_fault].max() > 240
    excess = heat - HEAT.astype(int)
    excess[near_fault] = 0
    assert excess.max() < 45
    assert (read_back(tmp_path, picture, suffix, erase_overlays=False) - HEAT.astype(int)).max() > 100


@pytest.mark.parametrize("name", ["iron", "rainbow", "spectrum", "jet"])
@pytest.mark.parametrize("size", [(2, 2), (3, 3), (6, 6), (3, 25), "loop"])
def test_a_small_fault_on_a_cold_sky_is_not_taken_for_a_label(tmp_path, name, size):
    heat = HEAT.astype(np.float32)
    if size == "loop":
        cv2.ellipse(heat, (41, 31), (12, 10), 0, 0, 180, 450, 2)
    else:
        heat[31 : 31 + size[0], 41 : 41 + size[1]] = 900
    picture = painted(np.clip(cv2.GaussianBlur(heat, (0, 0), 0.6), 0, 255).astype(np.uint8), name)
    kept = read_back(tmp_path, picture, ".jpg", erase_overlays=False)
    assert np.array_equal(read_back(tmp_path, picture, ".jpg"), kept)


@pytest.mark.parametrize("name", ["iron", "rainbow", "spectrum", "jet"])
def test_a_fault_under_its_marker_and_beside_its_label_stays(tmp_path, name):
    picture = painted(HEAT, name)
    cv2.drawMarker(picture, (240, 60), (255, 255, 255), cv2.MARKER_CROSS, 24)
    cv2.putText(picture, "70.2", (256, 66), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255))
    assert np.median(read_back(tmp_path, picture, ".jpg")[58:63, 238:243]) > 180  # The sky is at 40.


@pytest.mark.parametrize("name", ["iron", "rainbow", "spectrum", "jet"])
@pytest.mark.parametrize("marker", [cv2.MARKER_SQUARE, cv2.MARKER_CROSS])
def test_a_small_white_hot_clamp_on_a_wire_outlasts_the_marker_that_points_it_out(tmp_path, name, marker):
    heat = np.full((288, 384), 60, np.float32)
    cv2.line(heat, (0, 190), (383, 60), 170, 1, cv2.LINE_AA)
    cv2.line(heat, (188, 126), (196, 124), 330, 2)
    picture = painted(np.clip(cv2.GaussianBlur(heat, (0, 0), 0.8), 0, 255).astype(np.uint8), name)
    cv2.drawMarker(picture, (192, 125), (255, 255, 255), marker, 24)
    cv2.putText(picture, "87.5", (180, 109), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 1, cv2.LINE_AA)
    heat = read_back(tmp_path, picture, ".jpg", palette=name)
    assert heat[122:129, 187:198].max() > 220
    assert heat[95:112, 178:220].max() < 100


def raised(path):
    pipeline = Pipeline()
    results = ((frame, pipeline.process(frame)) for frame in open_source(path))
    return [(frame, alert) for frame, result in results for alert in result.alerts if alert.event == "raised"]


def test_a_clip_that_changes_its_range_raises_its_fault_once_and_no_label(tmp_path):
    tops = [45] * 8 + [90] * 8 + [35] * 8
    heats = [np.clip(scene(240, 320, n) * 255 / top, 0, 255).astype(np.uint8) for n, top in enumerate(tops)]
    pictures = [with_overlays(painted(heat, "iron"), "iron") for heat in heats]
    [(frame, alert)] = raised(write_video(tmp_path / "a.mkv", pictures))
    assert (alert.x, alert.y) == pytest.approx((240, 60), abs=4)
    assert frame.celsius is None


@pytest.mark.parametrize("name", ["rainbow_overlay_pipes.mp4", "topdon_tc001_mug_jet_overlay.png"])
def test_real_labels_and_bars_raise_no_findings(data, name):
    for frame, alert in raised(data / "files" / name):
        # The pipes and the mug are hot over a broad area. Ink is thin, and the bar is at the right edge.
        x, y = int(alert.x), int(alert.y)
        assert cv2.morphologyEx(frame.pixels, cv2.MORPH_OPEN, np.ones((9, 9), np.uint8))[y, x] > 200
        assert x < 0.97 * frame.pixels.shape[1]


def test_real_false_colour_follows_the_raw_counts_and_nothing_is_erased(data):
    correlations = []
    for path in sorted(data.glob("power-*/images/*")):
        heat = only_frame(path).pixels
        assert np.array_equal(heat, only_frame(path, erase_overlays=False).pixels), path
        correlations.append(
            rank_correlation(heat, only_frame(path.parents[1] / "raw16" / f"{path.stem}.png").pixels)
        )
    assert np.median(correlations) >= 0.98
