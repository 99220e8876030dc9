import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeseg.records.frame import Frame
from edgeseg.settings.telemetry import TelemetrySettings
from edgeseg.sources import open_source
from edgeseg.telemetry import open_telemetry

BRACKETS = "[latitude: {lat}] [longitude: {lon}] [rel_alt: 30.5 abs_alt: 460.2] "
ANGLES = (110.0, -24.0, 1.0)
LAYOUTS = {
    "Mavic 3T": (
        '<font size="28">FrameCnt: 1\n2024-05-01 10:00:00.120\n'
        + BRACKETS
        + "[gb_yaw: 110.0 gb_pitch: -24.0 gb_roll: 1.0] </font>",
        30.5,
        ANGLES,
    ),
    "H20T": (
        BRACKETS + "[Drone: Yaw:1.9, Pitch:-3.1, Roll:1.5] [Gimbal: Yaw:110, Pitch:-24.0, Roll:1.0]",
        30.5,
        ANGLES,
    ),
    "Mavic 2": (
        "[latitude : {lat}] [longtitude : {lon}] [altitude: 512.0] [Drone: Yaw:9.0, Pitch:1.0, Roll:2.0]",
        None,
        (None, None, 0),
    ),
    "Phantom 4 RTK": (
        "F/5.6, GPS ({lon}, {lat}, 15), HOME (1.0, 2.0, -57.98m), D 698.70m, H 30.50m, H.S 0.00m/s, "
        "F.PRY (2.7°, -7.0°, 90.1°), G.PRY (-24.0°, 1.0°, 110.0°)",
        30.5,
        ANGLES,
    ),
    "Mavic Pro": (
        "HOME(1.0,2.0) 2017.07.03 10:15:03\nGPS({lon},{lat},19) BAROMETER:30.5\nISO:100",
        30.5,
        (None, None, 0),
    ),
    "Matrice 300": ("2022.06.21 16:06:17\nGPS({lat},{lon},0.0M) BAROMETER:30.5M", 30.5, (None, None, 0)),
}


def subtitles(layout="Mavic 3T", places=((47.0, -8.5), (47.0002, -8.5004), (47.0004, -8.5008))):
    return "".join(
        f"{second + 1}\n00:00:{second:02},000 --> 00:00:{second + 1:02},000\n"
        f"{LAYOUTS[layout][0].format(lat=lat, lon=lon)}\n\n"
        for second, (lat, lon) in enumerate(places)
    )


def opened(folder, text, suffix=".SRT", **settings):
    (folder / f"DJI [1]{suffix}").write_bytes(text if isinstance(text, bytes) else text.encode())
    return open_telemetry(TelemetrySettings(**settings), str(folder / "DJI [1].MP4"))


def at(time_s):
    return Frame(np.zeros((2, 2), np.uint8), time_s)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_its_pose_between_entries(tmp_path, layout):
    telemetry = opened(tmp_path, subtitles(layout), fov_deg=33)
    pose = telemetry.pose_at(at(0.25))
    assert (pose.latitude, pose.longitude) == pytest.approx((47.00005, -8.5001), abs=1e-8)
    assert (pose.height_m, pose.fov_deg, telemetry.state) == (LAYOUTS[layout][1], 33, "ok")
    assert (pose.yaw_deg, pose.pitch_deg, pose.roll_deg) == pytest.approx(LAYOUTS[layout][2])


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n\n", "\n"),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: text.replace(",000", ".000"),
        lambda text: "\ufeffFlight 7\n\n" + text.upper(),
        lambda text: text.encode("cp1252"),
    ],
)
@pytest.mark.parametrize("layout", ["Mavic 3T", "Phantom 4 RTK"])
def test_a_file_saved_another_way_reads_the_same(tmp_path, layout, saved):
    clean = opened(tmp_path, subtitles(layout), ".srt").pose_at(at(1.5))
    assert opened(tmp_path, saved(subtitles(layout)), ".srt").pose_at(at(1.5)) == clean


def test_a_video_s_own_subtitles_come_before_a_live_autopilot(tmp_path):
    assert opened(tmp_path, subtitles(), mavlink=str(tmp_path / "tty")).pose_at(at(0)).latitude == 47


def test_entries_without_a_fix_or_past_the_end_give_no_pose(tmp_path):
    telemetry = opened(tmp_path, subtitles(places=[(0.0, 0.0), (0.0, 0.0), (47.0, 8.0), (47.0, 8.0)]))
    seen = [(telemetry.pose_at(at(time_s)) is not None, telemetry.state) for time_s in (0.5, 1.5, 2.5, 9)]
    assert seen == [(False, "no fix"), (False, "no fix"), (True, "ok"), (False, "stale")]


@given(st.sampled_from(list(LAYOUTS)), st.floats(0.5, 1))
def test_a_file_cut_anywhere_gives_no_wrong_place(tmp_path_factory, layout, share):
    text = subtitles(layout, [(47.123456, 108.654321)] * 3)
    pose = opened(tmp_path_factory.mktemp("cut"), text[: round(share * len(text))]).pose_at(at(2))
    assert (pose.latitude, pose.longitude) == pytest.approx((47.123456, 108.654321), abs=1e-9)
    assert pose.height_m in (30.5, None)


@pytest.mark.parametrize(
    "text", ["", "1\n00:00:01,000 --> 00:00:02,000\nHello\n", subtitles().encode("utf-16")]
)
def test_subtitles_without_positions_are_reported(tmp_path, caplog, text):
    assert opened(tmp_path, text) is None
    assert "no DJI positions" in caplog.text


@pytest.mark.parametrize(
    "address", ["simulator", "", "rtsp://camera.invalid/a", "x" * 5000, "~nobody-here/a.mp4"]
)
def test_other_sources_have_no_telemetry(address):
    assert open_telemetry(TelemetrySettings(), address) is None


def test_each_video_in_a_folder_has_its_own_subtitles(tmp_path):
    for name, latitude in (("a", 47.0), ("b", None), ("c", 48.0)):
        video = cv2.VideoWriter(
            str(tmp_path / f"{name}.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 1, (32, 32), False
        )
        for _ in range(2):
            video.write(np.tile(np.arange(32, dtype=np.uint8), (32, 1)))
        video.release()
        if latitude:
            (tmp_path / f"{name}.SRT").write_text(
                subtitles(places=[(latitude, 8.0), (latitude + 0.001, 8.0)])
            )
    telemetry = open_telemetry(TelemetrySettings(), str(tmp_path))
    poses = [telemetry.pose_at(frame) for frame in open_source(tmp_path)]
    assert [pose and round(pose.latitude, 6) for pose in poses] == [47, 47.001, None, None, 48, 48.001]


@pytest.mark.parametrize(
    ("name", "time_s", "expected"),
    [
        ("p4_rtk", 1, (-34.237911, -58.851740, 85.83, 110.5, -24.4)),
        ("matrice_300", 2, (36.6146, -6.1120, 0.8, None, None)),
        ("mavic_air2", 0.016, (41.420685, 2.162162, None, None, None)),
        ("mavic_2_style", 1, (-20.2533, 149.0251, None, None, None)),
        ("broken_incomplete", 19, (-34.7383, -58.4563, 7.7, None, None)),
    ],
)
def test_real_subtitles(data, name, time_s, expected):
    pose = open_telemetry(TelemetrySettings(), str(data / "telemetry" / f"{name}.MP4")).pose_at(at(time_s))
    found = pose.latitude, pose.longitude, pose.height_m, pose.yaw_deg, pose.pitch_deg
    assert found == pytest.approx(expected, abs=1e-7)
