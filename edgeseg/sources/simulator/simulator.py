"""Frames of the simulated flight, and the truth about each."""

import itertools
import math

import numpy as np
from msgspec import Struct

from edgeseg.records.frame import Frame
from edgeseg.records.pixels import Mask
from edgeseg.records.pose import Pose
from edgeseg.settings.simulator import SimulatorSettings
from edgeseg.sources.simulator.landscape import Landscape, barn_near
from edgeseg.sources.simulator.line import AIR_C, CLAMP_DIAMETER_M, CLAMP_LENGTH_M, CONDUCTOR_C, SPAN_M, Line
from edgeseg.sources.simulator.path import FlightPath
from edgeseg.sources.simulator.sensor import CENTIKELVIN, Sensor
from edgeseg.sources.simulator.strokes import CELSIUS, draw
from edgeseg.sources.simulator.view import View
from edgeseg.sources.source import Source

NAME = "simulator"
FIRST_FREEZE_S = 14.0
FREEZE_EVERY_S = 24.0
RIM_K = 2.0
DRIFT_K = 0.6
"""How far all readings creep up before the shutter sets them back."""


class Fault(Struct, frozen=True, kw_only=True):
    """An overheated joint. Ids count from 1 along the line."""

    id: int
    pylon: int
    celsius: float
    twins_c: float
    latitude: float
    longitude: float
    height_m: float


class Sighting(Struct, frozen=True, kw_only=True):
    """A fault of which some part is in the frame."""

    fault: Fault
    x: float
    y: float
    size_px: float
    """The joint's thickness. It is about twice as long."""
    whole: bool
    """None of it is cut off by the frame's edge."""


class Simulator:
    """Every answer depends only on the settings and the frame's index. Keywords change settings."""

    air_c = AIR_C

    def __init__(self, settings: SimulatorSettings | None = None, **changes: object) -> None:
        self.settings = settings = (settings or SimulatorSettings()).updated(**changes)
        flying, land, camera = np.random.default_rng(settings.seed).spawn(3)
        self._line = Line(settings.seed, settings.fault_rises_k)
        self._path = FlightPath(settings, flying)
        self._landscape = Landscape(land)
        self._sensor = Sensor(settings, camera)
        self.stuck_pixel, self.dead_pixel = self._sensor.stuck_pixel, self._sensor.dead_pixel

    def frame(self, index: int) -> Frame:
        """Its pose is the one that navigation reports, which moves on while the picture is frozen."""
        view = self._view(index)
        canvas = self._landscape.paint(view)
        for strokes in (barn_near(view.eye[0]), self._line.strokes_near(_nearest_pylon(view))):
            draw(canvas, strokes, view.eye, view.projection, view.focal_px, RIM_K)
        shown = self._shown(index)
        since_shutter_s = ((shown - 1) / self.settings.fps - FIRST_FREEZE_S) % FREEZE_EVERY_S
        pixels = self._sensor.expose(canvas, shown, DRIFT_K * (since_shutter_s / FREEZE_EVERY_S - 0.5))
        time_s = index / self.settings.fps
        return Frame(
            pixels, time_s, calibration=CENTIKELVIN, pose=self._path.reported_pose(time_s), origin=NAME
        )

    def mask(self, index: int) -> Mask:
        """The pixels that are at least half covered by pylons, insulators and wires."""
        view = self._view(index)
        strokes = self._line.strokes_near(_nearest_pylon(view)).copy()
        strokes[:, CELSIUS] = 1
        cover = np.zeros((view.height, view.width), np.float32)
        draw(cover, strokes, view.eye, view.projection, view.focal_px, 0.0)
        return cover >= 0.5

    def sightings(self, index: int) -> list[Sighting]:
        view = self._view(index)
        pylon = _nearest_pylon(view)
        found = []
        for joint in self._line.joints(pylon):
            x, y, depth = (view.projection @ (joint.place - view.eye)).tolist()
            if joint.fault is None or depth <= 0:
                continue
            x, y, px_per_m = x / depth, y / depth, view.focal_px / depth
            inside_m = min(x, y, view.width - 1 - x, view.height - 1 - y) / px_per_m
            if inside_m > -CLAMP_LENGTH_M:
                latitude, longitude = self._path.on_earth(*joint.place[:2])
                fault = Fault(
                    id=joint.fault,
                    pylon=pylon,
                    celsius=joint.celsius,
                    twins_c=CONDUCTOR_C,
                    latitude=latitude,
                    longitude=longitude,
                    height_m=joint.place[2],
                )
                size_px = CLAMP_DIAMETER_M * px_per_m
                found.append(
                    Sighting(fault=fault, x=x, y=y, size_px=size_px, whole=inside_m > CLAMP_LENGTH_M)
                )
        return found

    def true_pose(self, index: int) -> Pose:
        return self._path.true_pose(index / self.settings.fps)

    def is_frozen(self, index: int) -> bool:
        """The frame repeats the one before it."""
        return self._shown(index) != index

    def _shown(self, index: int) -> int:
        """The index of the picture that a frame shows."""
        fps = self.settings.fps
        freezes = math.floor((index / fps - FIRST_FREEZE_S) / FREEZE_EVERY_S)
        start = math.ceil((FIRST_FREEZE_S + freezes * FREEZE_EVERY_S) * fps)
        return start if freezes >= 0 and 0 < index - start <= self.settings.freeze_s * fps else index

    def _view(self, index: int) -> View:
        return self._path.view(self._shown(index) / self.settings.fps)


def open_simulator(settings: SimulatorSettings) -> Source:
    simulator = Simulator(settings)
    count = None if settings.duration_s is None else max(1, round(settings.duration_s * settings.fps))
    frames = (simulator.frame(index) for index in itertools.islice(itertools.count(), count))
    return Source(NAME, "video", frames, settings.fps, count)


def _nearest_pylon(view: View) -> int:
    return round(float(view.eye[0]) / SPAN_M + 0.15)
