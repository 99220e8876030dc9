import io
from datetime import datetime

import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from edgeseg import open_source
from edgeseg.errors import SourceError
from tests.files.samples import (
    centikelvin,
    dji_jpeg,
    fff,
    flir_counts,
    flir_segments,
    infiray_jpeg,
    jpeg,
    only_frame,
    scene,
    written,
)

ATTRIBUTES = b"""<rdf:Description drone-dji:RelativeAltitude="+31.50" drone-dji:GimbalYawDegree="-82.4"
    drone-dji:GimbalPitchDegree="-30.0" drone-dji:LRFStatus="Normal" drone-dji:LRFTargetDistance="42.5"/>"""
ELEMENTS = b"""<drone-dji:RelativeAltitude>31.5</drone-dji:RelativeAltitude>
    <drone-dji:GimbalYawDegree>-82.4</drone-dji:GimbalYawDegree>
    <drone-dji:GimbalPitchDegree>-30</drone-dji:GimbalPitchDegree>
    <drone-dji:LRFTargetDistance>42.5</drone-dji:LRFTargetDistance>"""
SOUTH_WEST = {1: "S", 2: (12.0, 3.0, 36.0), 3: "W", 4: (77.0, 1.0, 48.0)}


def exif_of(gps=None, details=None):
    exif = Image.Exif()
    exif[IFD.GPSInfo], exif[IFD.Exif] = gps or {}, details or {}
    return exif


@pytest.mark.parametrize("picture_size", [(320, 256), (640, 512)])
def test_a_dji_photo_gives_its_counts_and_says_how_to_get_degrees(tmp_path, picture_size):
    counts = centikelvin(scene(256, 320))
    with open_source(
        written(tmp_path / "a.jpg", dji_jpeg(counts, picture_size)), scale="kelvin/64"
    ) as source:
        [frame] = source
    assert np.array_equal(frame.pixels, counts)
    assert frame.celsius is None
    assert "For degrees" in source.notice


def test_a_dji_photo_with_damaged_counts_never_falls_back_on_its_preview(tmp_path):
    with pytest.raises(SourceError, match="DJI"):
        open_source(written(tmp_path / "a.jpg", dji_jpeg(centikelvin(scene(250, 320)), (320, 256))))


def test_a_p2_pro_photo_gives_its_temperatures_and_never_its_preview(tmp_path):
    counts = np.rint((scene(192, 256) + 273.15) * 64).astype(np.uint16)
    frame = only_frame(written(tmp_path / "a.jpg", infiray_jpeg(counts)))
    np.testing.assert_allclose(frame.celsius, scene(192, 256), atol=0.01)
    with pytest.raises(SourceError, match="InfiRay"):
        open_source(written(tmp_path / "a.jpg", infiray_jpeg(counts, lost_bytes=2)))


def test_another_infiray_model_is_given_no_guessed_scale(tmp_path):
    path = written(tmp_path / "a.jpg", infiray_jpeg(centikelvin(scene())))
    assert only_frame(path).celsius is None
    np.testing.assert_allclose(only_frame(path, scale="centikelvin").celsius, scene(), atol=0.006)


def test_an_unknown_makers_preview_is_never_used_silently(tmp_path):
    with open_source(written(tmp_path / "a.jpg", jpeg([(0xE3, bytes(60000))]))) as source:
        assert "only the picture" in source.notice


@pytest.mark.parametrize("xmp", [ATTRIBUTES, ELEMENTS])
def test_position_and_gimbal_are_kept(tmp_path, xmp):
    exif = exif_of(SOUTH_WEST, {Base.FocalLengthIn35mmFilm: 58})
    pose = only_frame(written(tmp_path / "a.jpg", jpeg(size=(640, 512), exif=exif, xmp=xmp))).pose
    assert (pose.latitude, pose.longitude) == pytest.approx((-12.06, -77.03))
    assert (pose.height_m, pose.yaw_deg, pose.pitch_deg, pose.range_m) == (31.5, -82.4, -30, 42.5)
    assert pose.fov_deg == pytest.approx(32.5, abs=0.1)


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_16_bit_pictures_keep_their_position(tmp_path, kind):
    Image.fromarray(centikelvin(scene())).save(file := io.BytesIO(), kind, exif=exif_of(SOUTH_WEST).tobytes())
    assert only_frame(written(tmp_path / "a", file.getvalue())).pose.latitude == pytest.approx(-12.06)


@pytest.mark.parametrize(
    "change", [{2: (0.0, 0.0, 0.0), 4: (0.0, 0.0, 0.0)}, {2: (95.0, 0.0, 0.0)}, {1: ""}, {GPS.GPSStatus: "V"}]
)
def test_a_position_without_a_fix_is_no_position(tmp_path, change):
    assert only_frame(written(tmp_path / "a.jpg", jpeg(exif=exif_of(SOUTH_WEST | change)))).pose is None


@pytest.mark.parametrize(
    ("gps", "details", "utc"),
    [
        ({}, {}, "14:30:24"),
        ({}, {Base.DateTimeOriginal: "2021-02-24 14:30:24"}, "14:30:24"),
        ({}, {Base.OffsetTimeOriginal: "-03:30", Base.SubsecTimeOriginal: "25"}, "18:00:24.250"),
        ({GPS.GPSDateStamp: "2021:02:24", GPS.GPSTimeStamp: (6.0, 30.0, 24.0)}, {}, "06:30:24"),
    ],
)
def test_the_time_is_utc_where_the_tags_allow(tmp_path, gps, details, utc):
    exif = exif_of(gps, {Base.DateTimeOriginal: "2021:02:24 14:30:24"} | details)
    frame = only_frame(written(tmp_path / "a.jpg", jpeg(exif=exif)))
    assert frame.time_ns / 10**9 == datetime.fromisoformat(f"2021-02-24T{utc}+00:00").timestamp()


def test_damaged_tags_do_not_cost_the_frame(tmp_path):
    segments = [(0xE1, b"Exif\0\0not a directory"), *flir_segments(fff(flir_counts(scene())))]
    np.testing.assert_allclose(
        only_frame(written(tmp_path / "a.jpg", jpeg(segments))).celsius, scene(), atol=0.01
    )


def test_real_dji_counts_rise_with_their_temperatures(data):
    references = sorted((data / "drone-centikelvin").glob("*.png"))
    assert references
    for reference in references:
        frame = only_frame(data / "files" / f"{reference.stem}.jpg")
        assert frame.celsius is None
        assert frame.time_ns > 0
        assert np.corrcoef(frame.pixels.ravel(), only_frame(reference).pixels.ravel())[0, 1] > 0.99


def test_the_real_xt2_photo_keeps_its_pose(data):
    pose = only_frame(data / "files" / "dji_xt2_equipment.jpg").pose
    got = pose.latitude, pose.longitude, pose.height_m, pose.yaw_deg
    assert got == pytest.approx((9.97216, 76.37779, 1.9, 82.4), abs=1e-5)
