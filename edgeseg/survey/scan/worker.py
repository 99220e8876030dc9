"""One job, from its file to its findings. Runs in a thread, another process or another machine."""

import time
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

from edgeseg.errors import EdgesegError
from edgeseg.pipeline import Pipeline
from edgeseg.records.calibration import Calibration
from edgeseg.records.finding import Alert, Hotspot
from edgeseg.records.flight import Evidence, Waypoint
from edgeseg.records.frame import Frame
from edgeseg.records.result import Result
from edgeseg.records.view import pack_view, view_id
from edgeseg.settings import Settings
from edgeseg.sources import open_source
from edgeseg.survey.scan.jobs import Job
from edgeseg.survey.scan.notices import collect_notices
from edgeseg.survey.scan.outputs import Overlay, write_mask
from edgeseg.telemetry import open_telemetry

PROGRESS = "progress"
PROGRESS_PERIOD_S = 0.25
WAYPOINT_PERIOD_S = 1.0


@dataclass
class Scanned:
    frames: int = 0
    first_ns: int = 0
    last_ns: int = 0
    calibration: Calibration | None = None
    path: list[Waypoint] = field(default_factory=list)
    alerts: list[Alert] = field(default_factory=list)
    sightings: dict[int, tuple[str, Hotspot]] = field(default_factory=dict)
    """Each finding's best view, by its name in the spool folder."""
    notices: list[str] = field(default_factory=list)
    """Doubts about what was seen."""
    problems: list[str] = field(default_factory=list)
    """Why something was not seen."""


def scan_job(job: Job, settings: Settings, out: Path, spool: Path, overlay: bool) -> Scanned:
    """Evidence and progress go to `spool`. If the scan removes that folder, the job stops."""
    collector = _Collector(spool / job.flight, job.size_bytes)
    scanned, pipeline = collector.scanned, Pipeline(settings)
    problems: list[str] = []
    try:
        with ExitStack() as parts:
            notices = parts.enter_context(collect_notices())
            source = parts.enter_context(open_source(job.path, settings))
            problems = source.skipped
            if telemetry := open_telemetry(settings.telemetry, str(job.path), live=False):
                parts.callback(telemetry.close)
            painter = parts.enter_context(
                closing(Overlay(out / "overlays" / job.stem, source.fps, collector.spool))
            )
            single = source.kind == "stills" and source.count in (None, 1) and not job.path.is_dir()
            for index, frame in enumerate(source):
                frame.origin = job.name_of(frame.origin)
                frame.pose = (telemetry and telemetry.pose_at(frame)) or frame.pose
                result = pipeline.process(frame)
                alone = single and index == 0
                mask_name = f"{job.stem}.png" if alone else f"{job.stem}/{index:06}.png"
                write_mask(out / "masks" / mask_name, result.mask)
                if overlay:
                    painter.add(frame, result, alone)
                collector.add(frame, result, source.count)
    except Exception as error:  # One file must not end the scan, whatever is wrong with it.
        cause = job.without_path(str(error) if isinstance(error, EdgesegError | OSError) else repr(error))
        problems.append(f"after frame {scanned.frames}: {cause}" if scanned.frames else cause)
    collector.add_alerts(pipeline.finish())
    scanned.problems = [job.without_path(line) for line in problems]
    doubts = dict.fromkeys(map(job.without_path, notices))
    scanned.notices = [line for line in doubts if not line.endswith(tuple(scanned.problems))]
    return scanned


class _Collector:
    def __init__(self, spool: Path, size_bytes: int) -> None:
        self.scanned = Scanned()
        self.spool = spool
        spool.mkdir(exist_ok=True)
        self._size_bytes = size_bytes
        self._best: dict[int, Evidence] = {}
        self._progress_due_s = time.monotonic() + PROGRESS_PERIOD_S
        self._waypoint_due_s = -float("inf")

    def add(self, frame: Frame, result: Result, frame_count: int | None) -> None:
        scanned = self.scanned
        scanned.frames += 1
        scanned.first_ns, scanned.last_ns = scanned.first_ns or frame.time_ns, frame.time_ns
        scanned.calibration = scanned.calibration or frame.calibration
        if (pose := frame.pose) and frame.time_s >= self._waypoint_due_s:
            scanned.path.append(Waypoint(frame.time_ns, pose.latitude, pose.longitude, pose.height_m))
            self._waypoint_due_s = frame.time_s + WAYPOINT_PERIOD_S
        self.add_alerts(result.alerts)
        for hotspot in result.hotspots:
            if hotspot.best_view and hotspot.finding is not None:
                self._best[hotspot.finding] = Evidence(frame, result.mask, hotspot)
        if time.monotonic() >= self._progress_due_s:
            share = min(scanned.frames / frame_count, 1) if frame_count else 0
            (self.spool / PROGRESS).write_text(str(round(share * self._size_bytes)))
            self._progress_due_s = time.monotonic() + PROGRESS_PERIOD_S

    def add_alerts(self, alerts: list[Alert]) -> None:
        """A closed finding's view leaves memory, which therefore does not grow with the file."""
        self.scanned.alerts += alerts
        views: dict[Frame, str] = {}
        for alert in alerts:
            if alert.event == "closed" and (best := self._best.pop(alert.finding, None)):
                if best.frame not in views:
                    views[best.frame] = view = view_id(best.frame, best.mask)
                    (self.spool / view).write_bytes(pack_view(best.frame, best.mask))
                self.scanned.sightings[alert.finding] = views[best.frame], best.hotspot
