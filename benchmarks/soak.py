"""A long flight through the real daemon, with camera faults, scene cuts and clients that come and go.

python -m benchmarks.soak [FRAMES]

Exits 1 if memory passes 300 MB, if it or the descriptors grow, if a finding is left open, or if the clients
between them miss or repeat an alert.
"""

import itertools
import multiprocessing
import random
import resource
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from msgspec import structs

from benchmarks.support import simulated
from edgeseg import Client, Daemon, load_settings
from edgeseg.store import Store
from tests.support import free_address

FPS, SCENE_FRAMES, CHECKS = 30, 90, 10
FAULT_EVERY_FRAMES = 4000
ALLOWED_GROWTH, ALLOWED_MB = 1.05, 300


def clients(address, cursor, report):
    """One short-lived client after another, sharing a cursor. Sends back the alert numbers that they got."""
    chance, numbers = random.Random(0), []
    while True:
        with Client(address, previews=chance.random() < 0.5, cursor=cursor) as client:
            leave_s = time.monotonic() + chance.uniform(0.1, 3)
            while (message := client.receive(0.2)) or time.monotonic() < leave_s:
                if message and message.topic == "alert":
                    numbers.append(message.number)
                if report.poll():
                    if len(numbers) >= report.recv():
                        return report.send(numbers)
                    report.send(None)
                if time.monotonic() > leave_s:
                    break
        time.sleep(chance.uniform(0, 0.3))


def usage():
    resident_pages = int(Path("/proc/self/statm").read_text().split()[1])
    return resident_pages * resource.getpagesize() / 1e6, len(list(Path("/proc/self/fd").iterdir()))


def soak(frames, folder):
    # Short clips are cut together, and their pixels are left out of the figures.
    clips = [simulated(SCENE_FRAMES // 3, 15, seed=seed, fps=FPS) for seed in range(3)]
    clips.append(simulated(SCENE_FRAMES // 3, seed=3, width=320, height=256))
    clips_mb = sum(frame.pixels.nbytes for clip in clips for frame in clip) / 1e6
    scenes = itertools.cycle(frame for clip in clips for frame in (*clip, *clip[::-1], *clip))
    counter, readings = itertools.count(1), []

    def camera():
        for index in counter:
            if daemon.frames >= frames * (len(readings) + 1) / CHECKS:
                resident_mb, files = usage()
                readings.append((resident_mb, files))
                print(
                    f"{daemon.frames:7} frames: {resident_mb - clips_mb:.0f} MB, {files} descriptors",
                    flush=True,
                )
            if len(readings) == CHECKS:
                return
            if index % FAULT_EVERY_FRAMES == 0:
                raise OSError("unplugged")
            frame = structs.replace(next(scenes), time_s=index / FPS, time_ns=0)
            yield frame if index % 997 else structs.replace(frame, pixels=np.zeros_like(frame.pixels))
            time.sleep(0.001)

    address = free_address()
    settings = load_settings(
        link={"address": address, "publish": free_address()},
        store={"directory": folder / "store"},
        daemon={"budget_ms": 33},
    )
    workers = multiprocessing.get_context("spawn")
    results, report = workers.Pipe()
    ground = workers.Process(target=clients, args=(address, folder / "cursor.json", report), daemon=True)
    ground.start()
    daemon = Daemon(settings, camera)
    daemon.run()

    # A client that was away at the end gets the rest from the next flight.
    with Store.read(folder / "store") as store:
        stored, left_open = store.last_number(), store.left_open()
    heard = []

    def idle_camera():
        for _ in range(600):
            results.send(stored)
            if numbers := results.recv():
                return heard.extend(numbers)
            yield np.zeros((8, 8))
            time.sleep(0.1)

    Daemon(settings, idle_camera).run()
    whole = stored > 0 and not left_open and heard == list(range(1, stored + 1))
    (early_mb, early_files), (late_mb, late_files) = (
        np.max(part, axis=0) for part in (readings[1:4], readings[-3:])
    )
    growth = (late_mb - clips_mb) / (early_mb - clips_mb)
    print(f"memory {growth:.3f} of early; {len(heard)} of {stored} alerts, each once and in order: {whole}")
    small = max(resident_mb for resident_mb, _ in readings) - clips_mb < ALLOWED_MB
    return whole and small and growth < ALLOWED_GROWTH and late_files <= early_files + 4


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not soak(int(sys.argv[1]) if sys.argv[1:] else 500_000, Path(scratch)))
