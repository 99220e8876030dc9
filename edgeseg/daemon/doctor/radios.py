"""The autopilot's telemetry, and the keys of the link to the ground."""

import time
from contextlib import closing

import numpy as np

from edgeseg.daemon.doctor.camera import Footage
from edgeseg.daemon.doctor.check import Check
from edgeseg.errors import EdgesegError
from edgeseg.link.keys import aircraft_keys
from edgeseg.link.sockets import full_address, is_local
from edgeseg.records.frame import Frame
from edgeseg.records.words import counted
from edgeseg.settings import Settings
from edgeseg.settings.link import LinkSettings
from edgeseg.telemetry import Telemetry, open_telemetry

LISTEN_S = 4.0
BLANK = np.zeros((1, 1), np.uint8)
TROUBLES = {
    "waiting": (
        "nothing heard",
        "Check the wiring, the baud rate, and that the autopilot's port speaks MAVLink.",
    ),
    "no fix": ("the autopilot answers, but has no position", "Wait for a GPS fix, under open sky."),
    "stale": ("positions have stopped coming", "Check the wiring, and what else is reading the port."),
}


def check_telemetry(settings: Settings, footage: Footage) -> Check:
    try:
        telemetry = open_telemetry(settings.telemetry, settings.source.address)
    except EdgesegError as error:
        return Check("telemetry", "failed", str(error), "Correct telemetry.mavlink.")
    if telemetry is None:
        return Check("telemetry", "warning", "off", "For findings with positions, set telemetry.mavlink.")
    with closing(telemetry):
        return _listen(telemetry, settings, footage)


def _listen(telemetry: Telemetry, settings: Settings, footage: Footage) -> Check:
    deadline_s = time.monotonic() + LISTEN_S
    while True:
        # A recording has its own timeline; for a camera, or with no frames, ask about this moment.
        recorded = footage.frames and footage.source and footage.source.kind != "live"
        pose = telemetry.pose_at(footage.frames[-1] if recorded else Frame(BLANK, time.monotonic()))
        aimed = pose is None or None not in (pose.yaw_deg, pose.pitch_deg)
        if (telemetry.state == "ok" and aimed) or time.monotonic() > deadline_s:
            break
        time.sleep(0.1)

    name, state = settings.telemetry.mavlink or "subtitles", telemetry.state
    if state != "ok":
        trouble, remedy = TROUBLES[state]
        return Check("telemetry", "failed", f"{name}: {getattr(telemetry, 'problem', '') or trouble}", remedy)
    if not aimed:
        remedy = "Findings will get only the aircraft's position. Check the gimbal, or set telemetry.mount."
        return Check("telemetry", "warning", f"{name}: a position, but no camera direction", remedy)
    if pose and not (pose.fov_deg or settings.telemetry.fov_deg):
        remedy = "Findings will get only the aircraft's position. Set telemetry.fov_deg."
        return Check("telemetry", "warning", f"{name}: a position, but no field of view", remedy)
    return Check("telemetry", "ok", f"{name}: has a position")


def check_keys(settings: LinkSettings) -> Check:
    try:
        address = full_address(settings.address)
        keys = aircraft_keys(address, settings.keys, settings.insecure)
        aircraft_keys(full_address(settings.publish), settings.keys, settings.insecure)
    except (EdgesegError, OSError) as error:
        remedy = "Make keys with `edgeseg keys`, and set link.keys to a folder that this user can read."
        return Check("keys", "failed", str(error), remedy)
    if is_local(address):
        remedy = 'For a ground station, run `edgeseg keys` and set link.address to "tcp://0.0.0.0:5556".'
        return Check("keys", "warning", f"{address} serves this machine only", remedy)
    if keys is None:
        remedy = "Run `edgeseg keys`, and turn link.insecure off."
        return Check("keys", "warning", f"{address} is open to anyone on the network", remedy)
    return Check("keys", "ok", f"{address} admits {counted(len(keys.allowed), 'ground key')}")
