"""A scan on two cores beside one, and a report of 1,000 findings beside one of 100.

python -m benchmarks.survey
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from msgspec import structs

from benchmarks.support import simulated
from edgeseg import Pipeline
from edgeseg.records.flight import Evidence
from edgeseg.store import Store
from tests.scenes import write_video

FILES, FRAMES = 8, 200


def command_s(*arguments, cores: int = 1) -> float:
    """Held to that many cores, because FFmpeg would otherwise decode on all of them even for one job."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    start_s = time.monotonic()
    subprocess.run(
        [sys.executable, "-m", "edgeseg", *map(str, arguments)],
        check=True,
        capture_output=True,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    return time.monotonic() - start_s


def scan(folder: Path) -> None:
    (folder / "in").mkdir()
    write_video(clip := folder / "clip.mkv", (frame.pixels for frame in simulated(FRAMES)))
    for index in range(FILES):
        shutil.copy(clip, folder / f"in/{index}.mkv")
    command = ("scan", "--scale", "centikelvin", "--out")
    command_s(*command, folder / "warm-up", clip)
    one_s, two_s = (
        command_s(*command, folder / f"{jobs}", folder / "in", "--jobs", jobs, cores=jobs) for jobs in (1, 2)
    )
    print(f"scan: {FILES * FRAMES / one_s:.0f} frames/s on one core, {one_s / two_s:.2f} times that on two")


def report(folder: Path) -> None:
    frame = structs.replace(simulated(1)[0], still=True)
    result = Pipeline().process(frame)
    for count in (100, 1000):
        with Store(folder / f"store{count}") as store, store.transaction():
            for number in range(1, count + 1):
                store.add_alerts("flight", [structs.replace(result.alerts[0], finding=number)])
                hotspot = structs.replace(result.hotspots[0], finding=number)
                store.save_evidence(
                    "flight", Evidence(structs.replace(frame, time_s=number), result.mask, hotspot)
                )
        seconds = command_s("report", folder / f"store{count}", "--out", out := folder / f"report{count}")
        print(f"{count:,} findings: {seconds:.1f} s, {(out / 'report.html').stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        scan(Path(scratch))
        report(Path(scratch))
