"""What an autopilot sends."""

import math

from pymavlink.dialects.v20 import ardupilotmega as mavlink

SYSTEM = 7


def packed(message, system=SYSTEM, component=1, **options):
    return message.pack(mavlink.MAVLink(None, system, component), **options)


def heartbeat():
    return mavlink.MAVLink_heartbeat_message(
        mavlink.MAV_TYPE_QUADROTOR, mavlink.MAV_AUTOPILOT_PX4, 0, 0, 4, 3
    )


def position(boot_s, latitude=45.0, longitude=7.0, height_m=30.0):
    place = round(latitude * 1e7), round(longitude * 1e7), 500_000, round(height_m * 1e3)
    return mavlink.MAVLink_global_position_int_message(round(boot_s * 1e3), *place, 0, 0, 0, 0)


def attitude(boot_s, yaw_deg=0.0, pitch_deg=0.0, roll_deg=0.0):
    angles = map(math.radians, (roll_deg, pitch_deg, yaw_deg))
    return mavlink.MAVLink_attitude_message(round(boot_s * 1e3), *angles, 0, 0, 0)


def gps(fix_type, accuracy_m=0.0):
    return mavlink.MAVLink_gps_raw_int_message(
        0, fix_type, 0, 0, 0, 0, 0, 0, 0, 9, h_acc=round(accuracy_m * 1e3)
    )


def quaternion(yaw_deg, pitch_deg, roll_deg=0.0):
    cy, sy, cp, sp, cr, sr = (
        f(math.radians(angle) / 2) for angle in (yaw_deg, pitch_deg, roll_deg) for f in (math.cos, math.sin)
    )
    return [
        cr * cp * cy + sr * sp * sy,
        sr * cp * cy - cr * sp * sy,
        cr * sp * cy + sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
    ]


def gimbal(yaw_deg, pitch_deg, roll_deg=0.0, flags=0):
    q = quaternion(yaw_deg, pitch_deg, roll_deg)
    return mavlink.MAVLink_gimbal_device_attitude_status_message(0, 0, 0, flags, q, 0, 0, 0, 0)


def distance(range_m, orientation, sensor=0):
    return mavlink.MAVLink_distance_sensor_message(
        0, 20, 12000, round(range_m * 100), 0, sensor, orientation, 0
    )
