"""A scan on two cores beside one, and a report of 1,000 findings beside one of 100.

python -m benchmarks.survey
"""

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

FILES, FRAMES = 8, 300


def command_s(*arguments) -> float:
    start_s = time.monotonic()
    subprocess.run([sys.executable, "-m", "edgeseg", *map(str, arguments)], check=True, capture_output=True)
    return time.monotonic() - start_s


def scan(folder: Path) -> None:
    (folder / "in").mkdir()
    for seed in range(FILES):
        write_video(folder / f"in/{seed}.mkv", (frame.pixels for frame in simulated(FRAMES, seed=seed)))
    command_s("scan", folder / "in/0.mkv", "--scale", "centikelvin", "--out", folder / "warm-up")
    one_s, two_s = (
        command_s(
            "scan", folder / "in", "--scale", "centikelvin", "--out", folder / f"{jobs}", "--jobs", jobs
        )
        for jobs in (1, 2)
    )
    print(
        f"scan: {FILES * FRAMES / one_s:.0f} frames a second on one core, {one_s / two_s:.2f} times that on two"
    )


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
