"""Hands out jobs, keeps their results, and resumes where an earlier scan stopped."""

import contextlib
import os
import queue
import shutil
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor, Future
from pathlib import Path
from typing import Any

import msgspec

from edgeseg.errors import EdgesegError
from edgeseg.pipeline import Pipeline
from edgeseg.records.flight import Flight, FlightLog, Outage, Sighting
from edgeseg.settings import Settings
from edgeseg.sources.live import is_live, redact
from edgeseg.store import Store
from edgeseg.survey.report import write_report
from edgeseg.survey.scan.jobs import MANIFEST, Job, list_jobs
from edgeseg.survey.scan.worker import PROGRESS, PROGRESS_PERIOD_S, Scanned, scan_job

# The settings that decide a scan's results. The rest may change when it resumes.
DECISIVE = ("source", "clustering", "findings", "telemetry")


class Scan(contextlib.AbstractContextManager["Scan"]):
    """Writes only into `out`, which is new, empty, or left by this same scan."""

    def __init__(
        self, inputs: Sequence[str | Path], out: Path, settings: Settings, overlay: bool = False
    ) -> None:
        if live := [str(path) for path in inputs if is_live(str(path)) and not os.path.lexists(path)]:
            raise EdgesegError(f"scan reads files; for {redact(live[0])}, use edgeseg run")
        Pipeline(settings)  # Refuses a wrong method or profile once, rather than for every file.
        self._out, self._settings, self._overlay = out.resolve(), settings, overlay
        self._in_force = msgspec.to_builtins(
            {name: getattr(settings, name) for name in (*DECISIVE, "survey")}
        )
        self._in_force["source"]["address"] = ""
        self._spool = self._out / ".spool"
        paths = [Path(path).resolve() for path in inputs]
        self.jobs = list_jobs(paths, folders_are_sequences=settings.source.fps is not None)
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
                with contextlib.suppress(queue.Empty):
                    future = finished.get(timeout=PROGRESS_PERIOD_S)
                    job, error = running.pop(future), future.exception()
                    scanned = (
                        Scanned(problems=[f"the worker failed: {error!r}"]) if error else future.result()
                    )
                    self._keep(job, scanned)
                    done_bytes += job.size_bytes
                    yield job, scanned
                on_progress(done_bytes + self._bytes_under_way())
        finally:
            for future in running:
                future.cancel()
            shutil.rmtree(self._spool, ignore_errors=True)

    def write_report(self) -> Path:
        return write_report(self._store, self._out, self._settings.survey)

    def _claim_folder(self, paths: list[Path]) -> None:
        if inside := [path for path in paths if path.is_relative_to(self._out)]:
            raise EdgesegError(f"{inside[0]} is an input, and lies within --out: choose another folder")
        decisive: dict[str, Any] = {name: self._in_force[name] for name in DECISIVE}
        decisive |= {"inputs": sorted(path.as_uri() for path in paths), "overlay": self._overlay}
        manifest, wanted = self._out / MANIFEST, msgspec.json.encode(decisive)
        self._out.mkdir(parents=True, exist_ok=True)
        if not any(self._out.iterdir()):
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
        return pending

    def _keep(self, job: Job, scanned: Scanned) -> None:
        settings = self._in_force | {"scan": {"stamp": job.stamp, "notice": scanned.notice}}
        flight = Flight(
            id=job.flight, aircraft="", source=job.name, started_ns=scanned.first_ns, settings=settings
        )
        outages = [Outage(0, 0, problem) for problem in scanned.problems]
        log = FlightLog(
            flight=flight,
            last_seen_ns=scanned.last_ns,
            frames=scanned.frames,
            scale=scanned.scale,
            path=scanned.path,
            outages=outages,
        )
        with self._store.transaction():
            self._store.save_log(log)
            self._store.add_alerts(job.flight, scanned.alerts)
            for view, hotspot in scanned.sightings.values():
                data = (self._spool / job.flight / view).read_bytes()
                self._store.save_sighting(job.flight, Sighting(view, hotspot, data))
        shutil.rmtree(self._spool / job.flight, ignore_errors=True)

    def _bytes_under_way(self) -> float:
        return sum(float(file.read_text() or 0) for file in self._spool.glob(f"*/{PROGRESS}"))
