"""Hands out jobs, keeps their results, and resumes where an earlier scan stopped."""

import contextlib
import os
import queue
import shutil
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor, Future
from pathlib import Path
from typing import Any

import msgspec

from edgeseg.errors import EdgesegError
from edgeseg.pipeline import Pipeline
from edgeseg.records.flight import Flight, FlightLog, Outage, Sighting
from edgeseg.records.words import as_utf8
from edgeseg.settings import Settings
from edgeseg.sources.live import is_live, redact
from edgeseg.store import Store
from edgeseg.survey.entries import read_entries
from edgeseg.survey.report import write_report
from edgeseg.survey.scan.jobs import Job, list_jobs
from edgeseg.survey.scan.search import MANIFEST
from edgeseg.survey.scan.worker import PROGRESS, PROGRESS_PERIOD_S, Scanned, scan_job
from edgeseg.telemetry import open_telemetry

# The settings that decide a scan's results. The rest may change when it resumes.
DECISIVE = ("source", "clustering", "findings", "telemetry")
LEFT_OUT = Job(Path("left out"), "Other files", "", 0, "")
"""Stands in the report for the files that are in no known format."""


class Scan(contextlib.AbstractContextManager["Scan"]):
    """Writes only into `out`, which is new, empty, or left by this same scan."""

    def __init__(
        self, inputs: Sequence[str | Path], out: Path, settings: Settings, overlay: bool = False
    ) -> None:
        if live := [str(path) for path in inputs if is_live(str(path)) and not os.path.lexists(path)]:
            raise EdgesegError(f"scan reads files; for {redact(live[0])}, use edgeseg run")
        Pipeline(settings)  # Refuses a wrong method or profile once, rather than for every file.
        self._out, self._settings, self._overlay = Path(os.path.realpath(out)), settings, overlay
        if overlay and as_utf8(self._out) != str(self._out):
            raise EdgesegError("--overlay needs an --out folder whose path is valid UTF-8")
        self._in_force = msgspec.to_builtins(
            {name: getattr(settings, name) for name in (*DECISIVE, "survey")}
        )
        self._in_force["source"]["address"] = ""
        self._spool = self._out / ".spool"
        paths = [_absolute(Path(path)) for path in inputs]
        self.jobs, self.left_out = list_jobs(paths, folders_are_sequences=settings.source.fps is not None)
        self._check_telemetry()
        self._claim_folder(paths)
        self._store = Store(self._out / "store")
        try:
            self.pending = self._register()
        except BaseException:
            self._store.close()
            raise

    def __exit__(self, *_: object) -> None:
        self._store.close()

    def run(
        self, executor: Executor, on_progress: Callable[[float], None]
    ) -> Generator[tuple[Job, Scanned], None, None]:
        """Yield each result once it is stored. Progress is in bytes of the pending jobs."""
        shutil.rmtree(self._spool, ignore_errors=True)
        self._spool.mkdir()
        finished: queue.SimpleQueue[Future[Scanned]] = queue.SimpleQueue()
        running: dict[Future[Scanned], Job] = {}
        done_bytes = 0
        try:
            # The largest go first, so that no core is left alone with one at the end.
            for job in sorted(self.pending, key=lambda job: -job.size_bytes):
                future = executor.submit(scan_job, job, self._settings, self._out, self._spool, self._overlay)
                running[future] = job
                future.add_done_callback(finished.put)
            while running:
                batch = [(running.pop(future), _outcome(future)) for future in _take_all(finished)]
                with self._store.transaction():  # A wait for the disk takes longer than a photo does.
                    for job, scanned in batch:
                        self._keep(job, scanned)
                done_bytes += sum(job.size_bytes for job, _ in batch)
                yield from batch
                on_progress(done_bytes + self._bytes_under_way())
        finally:
            for future in running:
                future.cancel()
            shutil.rmtree(self._spool, ignore_errors=True)

    def write_report(self) -> Path:
        return write_report(self._store, self._out, self._settings.survey)

    def tally(self) -> Counter[str]:
        """The findings of each severity, the worst first."""
        return Counter(entry.severity for entry in read_entries(self._store)[1])

    def _check_telemetry(self) -> None:
        """Refuses a missing log or extra once, rather than for every file."""
        settings = self._settings.telemetry
        if settings.log_start_s is not None and len(self.jobs) > 1:
            raise EdgesegError("telemetry.log_start_s is the start of one video: scan that video by itself")
        if telemetry := open_telemetry(settings, "", live=False):
            telemetry.close()

    def _claim_folder(self, paths: list[Path]) -> None:
        if inside := [path for path in paths if Path(os.path.realpath(path)).is_relative_to(self._out)]:
            raise EdgesegError(f"{inside[0]} is an input, and lies within --out: choose another folder")
        decisive: dict[str, Any] = {name: self._in_force[name] for name in DECISIVE}
        decisive |= {"inputs": sorted(path.as_uri() for path in paths), "overlay": self._overlay}
        manifest, wanted = self._out / MANIFEST, msgspec.json.encode(decisive)
        self._out.mkdir(parents=True, exist_ok=True)
        # A scan that was killed at this very point has left an empty manifest and nothing else.
        if all(item == manifest and not item.stat().st_size for item in self._out.iterdir()):
            manifest.write_bytes(wanted)
        elif not manifest.is_file():
            raise EdgesegError(f"{self._out} is not empty: choose a new folder for --out")
        elif manifest.read_bytes() != wanted:
            raise EdgesegError(
                f"{self._out} holds a scan of other files or settings: choose a new folder for --out"
            )

    def _register(self) -> list[Job]:
        """List every job as not seen, so that an interrupted scan's store claims nothing more."""
        logs = {log.flight.id: log for log in self._store.flights()}
        pending = []
        with self._store.transaction():
            for job in self.jobs:
                log = logs.get(job.flight)
                if log is None:
                    self._keep(job, Scanned(problems=["the scan has not reached this file"]))
                elif log.frames and log.flight.settings["scan"]["stamp"] != job.stamp:
                    raise EdgesegError(
                        f"{job.path} has changed since it was scanned: choose a new folder for --out"
                    )
                if log is None or log.outages:
                    pending.append(job)
            if self.left_out:
                self._keep(LEFT_OUT, Scanned(notices=[f"in no known format: {', '.join(self.left_out)}"]))
        return pending

    def _keep(self, job: Job, scanned: Scanned) -> None:
        settings = self._in_force | {"scan": {"stamp": job.stamp, "notices": scanned.notices}}
        flight = Flight(
            id=job.flight, aircraft="", source=job.name, started_ns=scanned.first_ns, settings=settings
        )
        outages = [Outage(0, 0, problem) for problem in scanned.problems]
        log = FlightLog(
            flight=flight,
            last_seen_ns=scanned.last_ns,
            frames=scanned.frames,
            scale=scanned.calibration.describe() if scanned.calibration else None,
            path=scanned.path,
            outages=outages,
        )
        with self._store.transaction():
            self._store.save_log(log)
            self._store.add_alerts(job.flight, scanned.alerts, scanned.calibration)
            for view, hotspot in scanned.sightings.values():
                data = (self._spool / job.flight / view).read_bytes()
                self._store.save_sighting(job.flight, Sighting(view, hotspot, data))
        shutil.rmtree(self._spool / job.flight, ignore_errors=True)

    def _bytes_under_way(self) -> float:
        return sum(float(file.read_text() or 0) for file in self._spool.glob(f"*/{PROGRESS}"))


def _take_all(finished: queue.SimpleQueue[Future[Scanned]]) -> list[Future[Scanned]]:
    """What has finished by now, or else within one step of the progress bar."""
    try:
        first = finished.get(timeout=PROGRESS_PERIOD_S)
    except queue.Empty:
        return []
    return [first, *(finished.get() for _ in range(finished.qsize()))]


def _outcome(future: Future[Scanned]) -> Scanned:
    error = future.exception()
    return Scanned(problems=[f"the worker failed: {error!r}"]) if error else future.result()


def _absolute(path: Path) -> Path:
    """A link to a file keeps its own name, and the .SRT that lies beside it."""
    if path.is_dir():
        return Path(os.path.realpath(path))
    return Path(os.path.realpath(path.parent)) / path.name
