"""The whole daemon, from capture to a subscriber in another process.

python -m benchmarks.daemon [cost] [contention] [start]
"""

import compileall
import contextlib
import itertools
import json
import multiprocessing
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import zmq
from websockets.sync.client import connect

from benchmarks.support import as_camera, processor_s, simulated, to_and_fro
from edgeseg import Client, Daemon, Pipeline, load_settings
from edgeseg.daemon.preview import draw_preview
from edgeseg.link.keys import make_keys
from edgeseg.records.packing import pack_mask
from edgeseg.sources.simulator import Simulator
from edgeseg.store import Store
from tests.scenes import hot_joint, write_video
from tests.support import EDGESEG, ROOT, free_address, free_port, running
from tests.telemetry import messages

WORKERS = multiprocessing.get_context("spawn")


@contextlib.contextmanager
def beside(work, *arguments):
    process = WORKERS.Process(target=work, args=arguments, daemon=True)
    process.start()
    try:
        yield
    finally:
        process.kill()
        process.join()


def subscribe(address, keys, report):
    """Sends back each mask's age in milliseconds, and the efforts seen, when the flight ends."""
    ages_ms, efforts = [], Counter()
    with Client(address, keys) as client:
        for message in client:
            if message.topic == "mask":
                ages_ms.append((time.time_ns() - message.time_ns) / 1e6)
            elif message.topic == "status":
                efforts[message.effort] += 1
                if message.source == "ended":
                    break
    report.send((ages_ms, dict(efforts)))


def autopilot(port):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as radio:
        for tick in range(1200):
            pose = messages.position(tick / 10), messages.attitude(tick / 10), messages.gimbal(0, -10)
            for message in (*pose, *([] if tick % 10 else [messages.heartbeat(), messages.gps(3)])):
                radio.sendto(messages.packed(message), ("127.0.0.1", port))
            time.sleep(0.1)


def browser(port, address):
    """Asks the ground station for pictures as its page does, so that previews are made."""
    with connect(f"ws://127.0.0.1:{port}/live", origin=f"http://127.0.0.1:{port}", proxy=None) as page:
        for _ in range(10_000):
            page.send(json.dumps({"watch": address}))
            while not isinstance(page.recv(), bytes):
                pass


def busy(core):
    os.sched_setaffinity(0, {core})
    deadline_s = time.monotonic() + 120
    while time.monotonic() < deadline_s:
        pass


def cost(folder, seconds=20, fps=30):
    clip, spent = simulated(150), []

    def camera():
        """Counts processor time from the second second on."""
        for index, frame in enumerate(
            as_camera(itertools.islice(to_and_fro(clip), (seconds + 1) * fps), fps)
        ):
            if index >= fps:
                spent.append(time.process_time())
            yield frame

    def per_frame_ms():
        return 1e3 * (spent[-1] - spent[0]) / (len(spent) - 1)

    def bare():
        """The same work in one plain loop, at the same pace. Copying the frame stands for decoding."""
        pipeline, parts_s = Pipeline(), np.zeros(3)
        for frame in itertools.islice(camera(), fps, None):
            parts_s += (
                processor_s(frame.pixels.copy),
                processor_s(lambda frame=frame: pack_mask(pipeline.process(frame).mask)),
                processor_s(
                    partial(draw_preview, frame, settings.link.preview_px, settings.link.preview_quality)
                ),
            )
        return *(1e3 * parts_s / len(spent)), per_frame_ms()

    address, keys, mavlink_port, page_port = free_address(), folder / "keys", free_port(), free_port()
    make_keys(keys, "ground")
    settings = load_settings(
        link={"address": address, "publish": free_address(), "keys": keys},
        store={"directory": folder / "store"},
        telemetry={"mavlink": f"udp:127.0.0.1:{mavlink_port}", "fov_deg": 40},
    )
    Pipeline().process(clip[0])
    decoding_ms, bare_ms, previews_ms, loop_ms = bare()
    results, report = WORKERS.Pipe()
    with running(
        "ground", address, "--keys", keys, "--port", page_port, "--store", folder / "ground"
    ) as station:
        station.stdout.readline()
        with (
            beside(autopilot, mavlink_port),
            beside(browser, page_port, address),
            beside(subscribe, address, keys, report),
        ):
            time.sleep(2)
            spent.clear()
            Daemon(settings, camera()).run()
            daemon_ms = per_frame_ms()
            median_ms, worst_ms = np.percentile(results.recv()[0][fps:], [50, 99])
    waking_ms = loop_ms - decoding_ms - bare_ms - previews_ms
    print(f"plain loop, ms a frame: waking for it {waking_ms:.2f}, decoding {decoding_ms:.2f}, ", end="")
    print(f"pipeline {bare_ms:.2f}, previews {previews_ms:.2f}; daemon {daemon_ms:.2f}")
    extra = (daemon_ms - waking_ms - decoding_ms - previews_ms) / bare_ms
    print(f"  less waking, decoding and previews, the daemon takes {extra:.2f} times the pipeline")
    print(f"to subscriber: median {median_ms:.1f} ms, 99th percentile {worst_ms / median_ms:.1f} times that")


def contention(folder, seconds=42, fps=60):
    simulator = Simulator(fps=fps)
    clip, shown = [simulator.frame(index) for index in range(seconds * fps)], {}

    def camera():
        for frame in as_camera(clip, fps):
            shown[frame.time_ns] = frame.pixels
            yield frame

    address, cores = free_address(), os.sched_getaffinity(0)
    settings = load_settings(
        link={"address": address, "publish": free_address()},
        store={"directory": folder / "contention"},
        clustering={"method": "difcm"},
    )
    results, report = WORKERS.Pipe()
    with contextlib.ExitStack() as others:
        others.enter_context(beside(subscribe, address, None, report))
        for _ in range(3):
            others.enter_context(beside(busy, min(cores)))
        os.sched_setaffinity(0, {min(cores)})
        daemon = Daemon(settings, camera())
        daemon.run()
        os.sched_setaffinity(0, cores)
        ages_ms, efforts = results.recv()

    index_of = {id(frame.pixels): index for index, frame in enumerate(clip)}
    planted = {
        seen.fault.id for index in range(len(clip) - fps) for seen in simulator.sightings(index) if seen.whole
    }
    with Store.read(folder / "contention") as store:
        raised = [alert for alert in store.alerts() if alert.event == "raised"]
    found = {
        seen.fault.id
        for alert in raised
        for seen in simulator.sightings(index_of[id(shown[alert.time_ns])])
        if np.hypot(seen.x - alert.x, seen.y - alert.y) < 15
    }
    fresh = np.sum(np.array(ages_ms) < 2e3 / fps)
    print(f"difcm at {fps} Hz beside three busy processes, {len(clip)} frames:")
    print(f"  {len(shown)} captured, {daemon.frames} processed, {len(ages_ms)} arrived")
    print(f"  under two periods old: {fresh / len(ages_ms):.1%} of those, {fresh / len(clip):.1%} of all")
    print(f"  {len(found & planted)} of {len(planted)} faults in {len(raised)} findings")
    print(f"  seconds at each effort: {efforts}")


def start(folder):
    def elapsed_s(*command):
        start_s = time.monotonic()
        subprocess.run(command, check=True, capture_output=True)
        return time.monotonic() - start_s

    def first_mask_s(*source):
        address = free_address()
        with zmq.Context() as context, context.socket(zmq.SUB) as subscriber:
            subscriber.reconnect_ivl, subscriber.rcvtimeo = 10, 120_000
            subscriber.subscribe("mask")
            subscriber.connect(address)
            start_s = time.monotonic()
            with running(
                "run", *source, "--publish", address, "--link", free_address(), "--store", folder / "start"
            ):
                subscriber.recv_multipart()
                return time.monotonic() - start_s

    compileall.compile_dir(ROOT / "edgeseg", quiet=1)  # As pip does on installing.
    video = write_video(folder / "clip.mkv", map(hot_joint, range(90)))
    cases = {
        "import numba, cv2": lambda: elapsed_s(sys.executable, "-c", "import numba, cv2"),
        "import edgeseg": lambda: elapsed_s(sys.executable, "-c", "import edgeseg"),
        "edgeseg --help": lambda: elapsed_s(*EDGESEG, "--help"),
        "first mask of a video": lambda: first_mask_s(video),
        "first mask of the simulator": first_mask_s,
    }
    times_s = {name: statistics.median(case() for _ in range(5)) for name, case in cases.items()}
    for name, seconds in times_s.items():
        print(f"{name:28} {seconds:.2f} s  {seconds / times_s['import numba, cv2']:.2f} of the bare import")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        for part in (cost, contention, start):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part(Path(scratch))
