import contextlib
import math

import cv2
import msgspec
import numpy as np
import pytest
from pymavlink import mavutil
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from edgeseg.records.frame import Frame
from edgeseg.records.geometry import camera_axes
from edgeseg.settings.telemetry import TelemetrySettings
from edgeseg.telemetry import TelemetryError, open_telemetry
from tests.telemetry import messages as m
from tests.telemetry.flights import Survey, local

UTC_S = 1_750_000_000


def at(time_s, **rest):
    return Frame(np.zeros((2, 2), np.uint8), time_s, **rest)


def record(utc_s, message):
    return round(utc_s * 1e6).to_bytes(8, "big") + (
        message if isinstance(message, bytes) else m.packed(message)
    )


@pytest.fixture
def replay(tmp_path):
    def replay(records, log_start_s=0, first_s=0, **settings):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.TLOG"
        path.write_bytes(b"".join(records))
        settings = TelemetrySettings(mavlink=str(path), log_start_s=log_start_s, **settings)
        telemetry = open_telemetry(settings, "video.mp4")
        telemetry.pose_at(at(first_s))
        return telemetry

    return replay


def hover(*extra, yaw_deg=100, pitch_deg=-10):
    return [
        record(UTC_S + time_s, message)
        for time_s in (0, 0.2, 0.4)
        for message in (
            m.heartbeat(),
            *extra,
            m.position(50 + time_s),
            m.attitude(50 + time_s, yaw_deg, pitch_deg),
        )
    ]


def northward(utc_of, boot_of=lambda time_s: 50 + time_s):
    """A ten-thousandth of a degree each second, for ten seconds."""
    return [record(utc_of(t), m.position(boot_of(t), 45 + t * 1e-4)) for t in np.arange(0, 10, 0.25).tolist()]


@pytest.mark.parametrize(
    ("extra", "settings", "expected"),
    [
        ([], {}, None),
        ([], {"mount": "fixed", "mount_pitch_deg": -30}, (100, -40, 0)),
        ([], {"mount": "fixed", "mount_yaw_deg": 90}, (190, 0, -10)),
        ([], {"mount": "levelled", "mount_pitch_deg": -30, "mount_roll_deg": 180}, (100, -30, 180)),
        ([m.gimbal(20, -45, 3)], {}, (120, -45, 3)),
        ([m.gimbal(20, -90)], {}, (120, -90, 0)),
        ([m.gimbal(20, -45, flags=16)], {}, (20, -45, 0)),
        ([m.gimbal(20, -45, flags=64)], {}, (20, -45, 0)),
        ([m.gimbal(20, -45, flags=16 | 32)], {"mount_pitch_deg": 2}, (120, -43, 0)),
        ([mavlink.MAVLink_mount_orientation_message(0, 0, -45, 20, math.nan)], {}, (120, -45, 0)),
        ([mavlink.MAVLink_mount_orientation_message(0, 0, -45, 20, 125)], {}, (125, -45, 0)),
        ([mavlink.MAVLink_mount_status_message(0, 0, -4500, 300, 2000)], {}, (120, -45, 3)),
        ([m.gimbal(20, -45), mavlink.MAVLink_mount_status_message(0, 0, 0, 0, 0)], {}, (120, -45, 0)),
        (
            [m.packed(m.gimbal(20, -45), component=154), m.packed(m.attitude(1, 5), component=154)],
            {},
            (120, -45, 0),
        ),
        ([m.gimbal(math.nan, 0)], {}, None),
    ],
)
def test_the_camera_s_direction(replay, extra, settings, expected):
    pose = replay(hover(*extra), **settings).pose_at(at(0.3))
    if expected is None:
        assert (pose.yaw_deg, pose.pitch_deg) == (None, None)
    else:
        found = camera_axes(pose.yaw_deg, pose.pitch_deg, pose.roll_deg)
        assert found == pytest.approx(camera_axes(*expected), abs=1e-5)


def test_a_turn_through_north_and_a_flight_over_the_date_line(replay):
    records = [
        record(UTC_S + time_s, message)
        for time_s, yaw_deg, longitude in ((0, -10, 179.9999), (1, 10, -179.9999))
        for message in (m.position(time_s, 45, longitude), m.attitude(time_s, yaw_deg))
    ]
    pose = replay(records, mount="fixed").pose_at(at(0.75))
    assert (pose.longitude, pose.yaw_deg) == pytest.approx((-179.99995, 5.04), abs=0.01)
    assert pose.angle_error_deg == pytest.approx(5, abs=0.1)


@pytest.mark.parametrize(
    ("sensor", "settings", "expected"),
    [
        (m.distance(18, 0), {"mount": "fixed"}, (18, None)),
        (m.distance(18, 0), {"mount": "fixed", "mount_pitch_deg": -30}, (None, None)),
        (m.distance(18, 25), {"mount": "fixed", "mount_pitch_deg": -90}, (18, 18)),
        (m.distance(18, 25), {"mount": "levelled"}, (None, 18)),
        (m.distance(18, 100, sensor=3), {"rangefinder_id": 3}, (18, None)),
        (m.distance(120, 0), {"mount": "fixed"}, (None, None)),
        (mavlink.MAVLink_terrain_report_message(0, 0, 100, 480, 21, 0, 9), {}, (None, 21)),
    ],
)
def test_a_range_counts_only_along_the_camera_s_axis(replay, sensor, settings, expected):
    pose = replay(hover(sensor), **settings).pose_at(at(0.3))
    assert (pose.range_m, pose.above_ground_m) == expected


def test_the_setting_overrides_a_reported_field_of_view(replay):
    records = hover(mavlink.MAVLink_camera_fov_status_message(0, 0, 0, 0, 0, 0, 0, [1, 0, 0, 0], 50, 40))
    assert [replay(records, fov_deg=fov).pose_at(at(0.3)).fov_deg for fov in (None, 24)] == [50, 24]


def test_the_receiver_s_own_doubts_count(replay):
    assert replay(hover(m.gps(3, accuracy_m=4))).pose_at(at(0.3)).place_error_m == 8
    telemetry = replay(hover(m.gps(1)))
    assert (telemetry.pose_at(at(0.3)), telemetry.state) == (None, "no fix")


def test_another_aircraft_on_the_link_is_ignored(replay):
    records = hover(m.packed(m.position(1, 12, 13), system=9))
    assert [replay(records, system_id=system).pose_at(at(0.1)).latitude for system in (None, 9)] == [45, 12]


@pytest.mark.parametrize(
    "records",
    [
        northward(lambda t: UTC_S + t),
        northward(lambda t: UTC_S + math.ceil(t)),
        northward(lambda t: UTC_S + t + 600 * (t > 3)),
        northward(lambda t: UTC_S + t, lambda t: t + 50 * (t < 3)),
        northward(lambda t: UTC_S + t, lambda t: 0),
        [
            part + b"\xfd\x09\x00junk" * (index % 3)
            for index, part in enumerate(northward(lambda t: UTC_S + t))
        ],
        [part[:-3] if index == 9 else part for index, part in enumerate(northward(lambda t: UTC_S + t))],
    ],
    ids=["steady", "bursts", "clock set forward", "reboot", "no stamps", "noise", "cut packet"],
)
def test_the_pose_is_that_of_the_frame_s_moment(replay, records):
    pose = replay(records, log_start_s=5).pose_at(at(1.1))
    assert (pose.latitude - 45) / 1e-4 == pytest.approx(6.1, abs=0.02)


@pytest.mark.parametrize("utc_of", [lambda t: t + UTC_S * (t > 3), lambda t: UTC_S + t - 3600 * (t > 3)])
def test_a_recorder_s_clock_that_leaps_costs_one_step_at_most(replay, utc_of):
    pose = replay(northward(utc_of)).pose_at(at(6.1))
    assert (pose.latitude - 45) / 1e-4 == pytest.approx(6.1, abs=0.26)


def test_a_picture_is_placed_by_its_time_of_day_or_not_at_all(replay):
    telemetry = replay(northward(lambda t: UTC_S + t))
    pose = telemetry.pose_at(at(0, time_ns=(UTC_S + 4) * 10**9, still=True))
    assert pose.latitude == pytest.approx(45.0004, abs=1e-6)
    assert telemetry.pose_at(at(1, time_ns=(UTC_S + 99) * 10**9, still=True)) is None


def test_where_a_video_lies_in_the_log_is_never_guessed(replay, caplog):
    telemetry = replay(northward(lambda t: UTC_S + t), log_start_s=None)
    assert telemetry.pose_at(at(1)) is None
    before, during, after = (
        telemetry.pose_at(at(step, time_ns=(UTC_S + offset_s) * 10**9))
        for step, offset_s in ((1, -5), (2, 4), (3, 20))
    )
    assert (before, during.latitude, after) == (None, pytest.approx(45.0004, abs=1e-6), None)
    assert caplog.text.count("log_start_s") == 1


def test_a_recording_s_timeline_need_not_start_at_zero(replay):
    telemetry = replay(northward(lambda t: UTC_S + t), log_start_s=5, first_s=8000)
    assert telemetry.pose_at(at(8001)).latitude == pytest.approx(45.0006, abs=1e-6)


def turned(yaw_deg, pitch_deg, roll_deg):
    """MAVLink's convention, apart from the product's geometry: about z, y and x of forward-right-down."""
    z, y, x = (cv2.Rodrigues(axis)[0] for axis in np.diag(np.radians([roll_deg, pitch_deg, yaw_deg]))[::-1])
    return z @ y @ x


@pytest.mark.parametrize("mount", ["fixed", "levelled", "gimbal"])
@pytest.mark.parametrize("seed", range(5))
def test_messages_and_a_pixel_give_the_point_worked_out_by_hand(replay, mount, seed):
    random = np.random.default_rng(seed)
    airframe, gimbal, camera = random.uniform((-180, -12, -12), (180, 12, 12), (3, 3)).tolist()
    camera[1:] = -70 + camera[1], random.uniform(-180, 180)
    carrier = {
        "fixed": turned(*airframe),
        "levelled": turned(airframe[0], 0, 0),
        "gimbal": turned(airframe[0], 0, 0) @ turned(*gimbal),
    }[mount]
    x, y = random.integers(100, 412, 2).tolist()
    north, east, down = carrier @ turned(*camera) @ (320 / math.tan(math.radians(20)), x - 319.5, y - 255.5)

    burst = m.heartbeat(), m.position(0, height_m=30), m.attitude(0, *airframe), m.gimbal(*gimbal)
    mounting = dict(zip(("mount_yaw_deg", "mount_pitch_deg", "mount_roll_deg"), camera, strict=True))
    telemetry = replay([record(UTC_S, message) for message in burst], mount=mount, fov_deg=40, **mounting)
    survey = Survey()
    survey.show(telemetry.pose_at(at(0)), {"fault": ((x, y), 60.0)})
    assert local(survey.alerts[0].position) == pytest.approx((30 * east / down, 30 * north / down), abs=0.03)


def test_past_the_last_sample_the_error_grows_and_then_the_pose_is_stale(replay):
    telemetry = replay(northward(lambda t: UTC_S + t))
    assert telemetry.pose_at(at(9.9)).latitude == pytest.approx(45.00099, abs=2e-6)
    assert telemetry.pose_at(at(11)).place_error_m == pytest.approx(11.1, abs=0.2)
    assert (telemetry.pose_at(at(12)), telemetry.state) == (None, "stale")


@pytest.mark.parametrize("content", [b"", b"not a log", record(UTC_S, m.heartbeat())])
def test_a_log_without_positions_is_refused(replay, content):
    with pytest.raises(TelemetryError, match="no MAVLink positions"):
        replay([content])


def test_a_missing_log_is_refused(tmp_path):
    with pytest.raises(TelemetryError, match="No such file"):
        open_telemetry(TelemetrySettings(mavlink=str(tmp_path / "gone.tlog")), "")


def test_a_real_flight_agrees_with_pymavlink_s_own_reader(data):
    path = str(data / "telemetry" / "dronekit_flight.tlog")
    telemetry = open_telemetry(TelemetrySettings(mavlink=path, mount="fixed"), "")
    with contextlib.closing(mavutil.mavlogfile(path)) as log:
        sent = list(iter(lambda: log.recv_match(type="GLOBAL_POSITION_INT"), None))
    places = np.array([(message.lat, message.lon) for message in sent]) / 1e7
    errors_m = []
    for index, message in enumerate(sent):
        if pose := telemetry.pose_at(at(0, time_ns=round(message._timestamp * 1e9), still=True)):
            # The radio holds messages for up to a second, so by their arrival the aircraft has flown on.
            flown = (
                np.linspace(places[index - 1 :][:6], places[index:][:6], 30)
                if index < len(sent) - 6
                else places
            )
            errors_m.append(111_000 * np.linalg.norm(flown - (pose.latitude, pose.longitude), axis=-1).min())
    assert 149 <= len(sent) - len(errors_m) < 200
    assert np.percentile(errors_m, 95) < 0.2
    assert max(errors_m) < 10


def test_any_values_in_well_formed_messages_give_a_sound_pose_or_none(replay):
    random, encoder = np.random.default_rng(0), mavlink.MAVLink(None, m.SYSTEM, 1)
    records = hover()
    for step, kind in enumerate(random.choice([24, 30, 31, 33, 132, 136, 158, 265, 271, 285], 3000).tolist()):
        layout = mavlink.mavlink_map[kind]
        payload = random.choice([0, 0, 0x3F, 0x7F, 0xFF, step % 256], layout.unpacker.size).astype(np.uint8)
        message = mavlink.MAVLink_message(kind, layout.msgname)
        records.append(record(UTC_S + step / 50, message._pack(encoder, layout.crc_extra, payload.tobytes())))
    telemetry = replay(records)
    poses = [pose for time_s in np.arange(0, 60, 0.02).tolist() if (pose := telemetry.pose_at(at(time_s)))]
    assert len(poses) > 10
    for pose in poses:
        assert abs(pose.latitude) <= 90
        assert all(value is None or math.isfinite(value) for value in msgspec.structs.astuple(pose))
