"""The radio link beside plain PUB, through a throttling relay on loopback.

python -m benchmarks.link [--seconds N] [--faults N] [--only slow|faults|crowd]
"""

import argparse
import contextlib
import multiprocessing
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from msgspec import structs

from benchmarks.link_faults import Plain, fault_run
from benchmarks.link_relay import Relay
from edgeseg import Client, Frame, Pipeline, Settings
from edgeseg.daemon.outbox import Outbox
from edgeseg.records.finding import Alert
from edgeseg.records.flight import Flight
from edgeseg.records.health import Health
from edgeseg.sources.simulator import Simulator
from tests.support import free_address

FPS, ALERTS_A_SECOND, CLIP_FRAMES = 30, 5, 60
CLIP_S = 2 * CLIP_FRAMES / FPS  # There and back.
WORKERS = multiprocessing.get_context("spawn")
HEALTH = Health(
    **dict.fromkeys(("latency_p50_ms", "latency_p99_ms", "budget_ms"), 1.0),
    **dict.fromkeys(("frames", "drops", "budget_misses", "findings"), 0),
    source="ok",
    source_name="benchmark",
    method="adaptive",
    effort="full",
    fps=FPS,
)


def fly(orders) -> None:
    """The real pipeline and outbox on a simulated clip, with five more alerts a second.

    Each order is a number of seconds to fly. The answer is the loop's times, the alerts and the memory.
    """
    cv2.setNumThreads(1)
    simulator, pipeline = Simulator(), Pipeline()
    clip = [simulator.frame(index) for index in range(CLIP_FRAMES)]
    clip += clip[::-1]
    Pipeline().process(clip[0])
    with tempfile.TemporaryDirectory() as store:
        settings = Settings().updated(link={"publish": "0", "address": "0"}, store={"directory": store})
        outbox = Outbox(settings, Flight(id="bench", aircraft="bench", source="", started_ns=0, settings={}))
        orders.send((outbox.link_address, outbox.publish_address))
        seq = alerts = 0
        while seconds := orders.recv():
            start_s, times_s = time.monotonic(), []
            for tick in range(round(seconds * FPS)):
                time.sleep(max(0.0, start_s + tick / FPS - time.monotonic()))
                seq += 1
                source = clip[seq % len(clip)]
                frame = Frame(source.pixels, seq / FPS, time.time_ns(), source.calibration)
                began_s, used_s = time.perf_counter(), time.thread_time()
                result = pipeline.process(frame)
                if seq % (FPS // ALERTS_A_SECOND) == 0:
                    place = {"x": 1, "y": 1, "width": 640, "height": 512, "time_ns": frame.time_ns}
                    result.alerts.append(Alert(event="raised", finding=1000 + seq, score=0.9, **place))
                result.alerts = [structs.replace(alert, time_ns=frame.time_ns) for alert in result.alerts]
                outbox.send_result(frame, result)
                if seq % FPS == 0:
                    outbox.send_health(structs.replace(HEALTH, frames=seq))
                times_s.append((time.perf_counter() - began_s, time.thread_time() - used_s))
                alerts += len(result.alerts)
            resident_mb = int(Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6
            orders.send((times_s, alerts, resident_mb))
        outbox.close()


@contextlib.contextmanager
def aircraft() -> Iterator:
    orders, theirs = WORKERS.Pipe()
    process = WORKERS.Process(target=fly, args=(theirs,), daemon=True)
    process.start()
    yield orders, *orders.recv()
    orders.send(0)
    process.join()


def slow_link(bits_per_s: float, seconds: float, plain: bool) -> None:
    """Masks and previews at 30 frames a second. Alerts are counted until 5 s after the last was raised."""
    ages_s: dict[str, list[float]] = {"mask": [], "alert": []}
    frame_bytes = {"mask": 0, "preview": 0}
    with aircraft() as (orders, link, publish), Relay(publish if plain else link, bits_per_s) as relay:
        client = Plain(relay.address, b"", b"preview") if plain else Client(relay.address, previews=True)
        with contextlib.closing(client):
            client.receive(1.0)
            orders.send(seconds)
            end_s = time.monotonic() + seconds
            while time.monotonic() < end_s + 5:
                if not (message := client.receive(0.1)):
                    continue
                topic, fields = message if plain else (message.topic, structs.asdict(message))
                if topic == "alert" or (topic == "mask" and time.monotonic() < end_s):
                    ages_s[topic].append((time.time_ns() - fields["time_ns"]) / 1e9)
                if topic in frame_bytes:
                    frame_bytes[topic] = frame_bytes[topic] or len(fields.get("bits") or fields["jpeg"])
        _, raised, _ = orders.recv()
    frames, alerts = (np.array(ages or [np.nan]) for ages in ages_s.values())
    print(
        f"{bits_per_s / 1e3:6g} kbit/s, {'plain PUB' if plain else 'link':9}: "
        f"{sum(frame_bytes.values()) * 8 * FPS / 1e6:.1f} Mbit/s offered; "
        f"{len(frames) / seconds:.1f} frames/s, p95 age {np.percentile(frames, 95):.3f} s; "
        f"{len(ages_s['alert'])} of {raised} alerts, p95 age {np.percentile(alerts, 95):.3f} s, "
        f"oldest {alerts.max():.3f} s"
    )


def faults(count: int) -> None:
    """`edgeseg run` over a loop of stills, each of which raises and closes a finding."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "stills").mkdir()
        for index in range(2):  # One alone would loop as a steady view, which raises its fault once.
            cv2.imwrite(str(folder / "stills" / f"{index}.png"), Simulator().frame(index).pixels)
        link, publish = free_address(), free_address()
        command = [sys.executable, "-m", "edgeseg", "run", str(folder / "stills"), "--loop"]
        command += ["--link", link, "--publish", publish, "--store", str(folder / "store")]
        tally = fault_run(
            lambda: subprocess.Popen(command, stderr=subprocess.DEVNULL), link, publish, folder, count
        )
    for name, received in (("link", tally.link), ("plain PUB", tally.plain)):
        lost = len(set(tally.stored) - set(received))
        doubled = sum(times - 1 for times in Counter(received).values())
        print(f"{count} faults, {name:9}: {len(tally.stored)} alerts, {lost} lost, {doubled} doubled")
    print(
        f"{count} faults, link     : the same alerts as the store, in its order: {tally.link == tally.stored}"
    )


def crowd(seconds: float, plain: bool) -> None:
    """The loop's time with no client and with 20, in turns; then the memory over a long spell with 20."""
    times_s: dict[int, list[tuple[float, float]]] = {0: [], 20: []}
    with aircraft() as (orders, link, publish):

        def spells(size: int, *lengths_s: float) -> Iterator[tuple]:
            clients = [Plain(publish, b"") if plain else Client(link, history=False) for _ in range(size)]
            for client in clients * 2:
                client.receive(0.01)
            for length_s in lengths_s:
                orders.send(length_s)
                while not orders.poll(1 / FPS):
                    for client in clients[::2]:  # The others are not read again.
                        while client.receive(0):
                            pass
                yield orders.recv()
            for client in clients:
                client.close()

        list(spells(0, CLIP_S))
        for size in (0, 20) * max(2, round(0.75 * seconds / CLIP_S)):
            _, (times, _, _) = spells(size, 1, CLIP_S)
            times_s[size] += times
        memory_mb = [f"{resident_mb:.1f}" for _, _, resident_mb in spells(20, *[seconds / 4] * 4)]
    elapsed, processor = np.mean(times_s[20], axis=0) / np.mean(times_s[0], axis=0)
    print(
        f"20 clients, half stalled, {'plain PUB' if plain else 'link':9}: the loop takes {elapsed:.2f} times "
        f"as long, and {processor:.2f} times the processor time; "
        f"resident MB every {seconds / 4:g} s: {', '.join(memory_mb)}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=16, help="The length of each timed run.")
    parser.add_argument("--faults", type=int, default=50)
    parser.add_argument("--only", choices=("slow", "faults", "crowd"))
    options = parser.parse_args()
    seconds = options.seconds
    if options.only in (None, "slow"):
        for bits_per_s in (2e6, 57_600):
            for plain in (False, True):
                slow_link(bits_per_s, seconds, plain)
    if options.only in (None, "faults"):
        faults(options.faults)
    if options.only in (None, "crowd"):
        for plain in (False, True):
            crowd(seconds, plain)


if __name__ == "__main__":
    main()
