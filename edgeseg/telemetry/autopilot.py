"""A live MAVLink link. It sends heartbeats, requests for message rates and text, and nothing else."""

import errno
import logging
import math
import select
import threading
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import closing

from pymavlink.dialects.v20 import ardupilotmega as mavlink

from edgeseg.records.finding import Alert
from edgeseg.records.frame import Frame
from edgeseg.records.pose import Pose
from edgeseg.settings.telemetry import TelemetrySettings
from edgeseg.telemetry.navigation import Navigation
from edgeseg.telemetry.pilot import PilotQueue, pilot_text
from edgeseg.telemetry.ports import Port, port_opener
from edgeseg.telemetry.telemetry import State, TelemetryError
from edgeseg.telemetry.vehicle import Vehicle

log = logging.getLogger(__name__)

COMPONENT_ID = mavlink.MAV_COMP_ID_ONBOARD_COMPUTER4
KEEP_SAMPLES = 1000
LATEST_MESSAGE_S = 10.0
OLDEST_LIVE_FRAME_S = 5.0
WAKE_S = 0.1
# Letting bytes gather spares a wake-up for every few that a serial port delivers.
GATHER_S = 0.005
REOPEN_S = 0.5
HEARTBEAT_S = 1.0
SILENT_S = 3.0
MAX_REQUESTS = 3


class Autopilot:
    """A thread keeps the port open for as long as it takes; no call here waits for it."""

    def __init__(self, address: str, settings: TelemetrySettings) -> None:
        self._address, self._settings = address, settings
        self._open_port = port_opener(address)
        self._navigation = Navigation(settings, KEEP_SAMPLES)
        self._vehicle = Vehicle(self._navigation, settings, LATEST_MESSAGE_S)
        self._pilot = PilotQueue(settings.tell_pilot_every_s)
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self._heard_s = -math.inf
        self._counts: Counter[int] = Counter()
        self._requests: Counter[int] = Counter()
        self._warned = False
        self.problem = ""
        """Why the port is not open."""
        port = None
        try:
            port = self._open_port()
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                raise TelemetryError(f"mavlink: {address} is already in use") from None
            self._report(error)
        self._thread = threading.Thread(target=self._run, args=(port,), name="mavlink", daemon=True)
        self._thread.start()

    @property
    def state(self) -> State:
        with self._lock:
            now_s = time.monotonic()
            state = self._navigation.state_at(now_s)
            if state == "waiting" and self._vehicle.autopilot:
                return "no fix" if now_s - self._heard_s < SILENT_S else "stale"
            return state

    def pose_at(self, frame: Frame) -> Pose | None:
        """A photo or a recording was taken elsewhere. Other footage stands in for a camera, on the bench."""
        now_s, time_s = time.monotonic(), frame.time_s
        if not 0 <= now_s - time_s < OLDEST_LIVE_FRAME_S:
            age_s = abs(time.time_ns() - frame.time_ns) / 1e9 if frame.time_ns else 0.0
            if frame.still or age_s >= OLDEST_LIVE_FRAME_S:
                return None
            if frame.origin and not self._warned:
                self._warned = True
                log.warning("%s is not a live camera: its positions are only a rehearsal", frame.origin)
            time_s = now_s
        with self._lock:
            return self._navigation.pose_at(time_s - self._settings.camera_delay_s)

    def announce(self, alerts: Iterable[Alert]) -> None:
        with self._lock:
            self._pilot.add(alerts)

    def close(self) -> None:
        self._stopping.set()
        self._thread.join(1)

    def _run(self, port: Port | None) -> None:
        while port or not self._stopping.wait(REOPEN_S):
            try:
                with closing(port or self._open_port()) as opened:
                    self._converse(opened)
            except OSError as error:
                self._report(error)
            port = None

    def _report(self, error: OSError) -> None:
        if not self.problem:
            log.warning("mavlink: %s: %s; trying again", self._address, error.strerror or error)
        self.problem = str(error.strerror or error)

    def _converse(self, port: Port) -> None:
        link = mavlink.MAVLink(port, self._settings.system_id or 1, COMPONENT_ID)
        link.robust_parsing = True
        beat_s = -math.inf
        with self._lock:
            self._vehicle.forget_clock()
        while not self._stopping.is_set():
            if select.select([port], [], [], 0)[0]:
                self._listen(port, link)
            elif select.select([port], [], [], WAKE_S)[0]:
                time.sleep(GATHER_S)
            now_s = time.monotonic()
            if now_s - beat_s >= HEARTBEAT_S:
                beat_s = now_s
                link.heartbeat_send(
                    mavlink.MAV_TYPE_ONBOARD_CONTROLLER,
                    mavlink.MAV_AUTOPILOT_INVALID,
                    0,
                    0,
                    mavlink.MAV_STATE_ACTIVE,
                )
                self._request_rates(link, now_s)
            self._tell_pilot(link, now_s)
        self._tell_pilot(link, time.monotonic())

    def _listen(self, port: Port, link: mavlink.MAVLink) -> None:
        messages, now_s = link.parse_buffer(port.read()) or [], time.monotonic()
        with self._lock:
            for message in messages:
                self._counts[message.get_msgId()] += 1
                if self._vehicle.hear(message, now_s):
                    port.keep_sender()
                    link.srcSystem, self._heard_s, self.problem = message.get_srcSystem(), now_s, ""

    def _request_rates(self, link: mavlink.MAVLink, now_s: float) -> None:
        """Ask only for what comes too slowly: another program on this link may need a faster stream."""
        counts, self._counts = self._counts, Counter()
        rate_hz = self._settings.rate_hz
        if not (rate_hz and self._vehicle.autopilot and now_s - self._heard_s < SILENT_S):
            self._requests.clear()
            return
        rates_hz = {
            mavlink.MAVLINK_MSG_ID_GLOBAL_POSITION_INT: rate_hz,
            mavlink.MAVLINK_MSG_ID_ATTITUDE: rate_hz,
            mavlink.MAVLINK_MSG_ID_GPS_RAW_INT: 1.0,
            mavlink.MAVLINK_MSG_ID_GIMBAL_DEVICE_ATTITUDE_STATUS: rate_hz
            * (self._settings.mount == "gimbal"),
            mavlink.MAVLINK_MSG_ID_DISTANCE_SENSOR: rate_hz,
        }
        for kind, wanted_hz in rates_hz.items():
            if counts[kind] >= wanted_hz * HEARTBEAT_S / 2:
                self._requests[kind] = 0
                continue
            # The first second may have been heard only in part.
            self._requests[kind] += 1
            if 1 < self._requests[kind] <= 1 + MAX_REQUESTS:
                command = mavlink.MAV_CMD_SET_MESSAGE_INTERVAL
                link.command_long_send(
                    *self._vehicle.autopilot, command, 0, kind, 1e6 / wanted_hz, 0, 0, 0, 0, 0
                )

    def _tell_pilot(self, link: mavlink.MAVLink, now_s: float) -> None:
        with self._lock:
            alert = self._pilot.take(now_s) if now_s - self._heard_s < SILENT_S else None
        if alert:
            # Ground stations show and speak a warning. An error would read as the aircraft's own trouble.
            link.statustext_send(mavlink.MAV_SEVERITY_WARNING, pilot_text(alert).encode())
