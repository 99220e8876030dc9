"""Fly one clip, and write down the results and what each kernel compiled to. Run by deploy/check-arm.sh."""

import gc
import platform
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgspec
import numpy as np
from numba.core.registry import CPUDispatcher

import edgeseg
from edgeseg.clustering import METHODS
from edgeseg.link.keys import make_keys
from edgeseg.records.segmentation import Effort
from tests.support import free_address

FPS = 9
# A loop that LLVM has vectorised, and the lanes of a NEON register.
VECTOR_LOOP = re.compile(r"^vector\.body", re.MULTILINE)
NEON = re.compile(r"\bv\d+\.(16b|8b|8h|4h|4s|2d)\b")


def clip(path):
    """Made by the first machine, so that both see the very same pixels."""
    if not path.exists():
        settings = edgeseg.Settings().updated(simulator={"fps": FPS, "duration_s": 3})
        np.save(path, [frame.pixels for frame in edgeseg.open_source("simulator", settings)])
    return np.load(path)


def fly(images, calibration, **clustering):
    pipeline = edgeseg.Pipeline(**clustering)
    efforts = [Effort.FULL] * (len(images) - len(Effort)) + list(Effort)
    results = [
        pipeline.process(edgeseg.Frame(image, index / FPS, calibration=calibration), effort)
        for index, (image, effort) in enumerate(zip(images, efforts, strict=True))
    ]
    alerts = [alert for result in results for alert in result.alerts] + pipeline.finish()
    return {
        "masks": [np.packbits(result.mask).tobytes() for result in results],
        "centres": [result.segmentation.centres.tolist() for result in results],
        "alerts": described(alerts),
    }


def over_the_link(images, calibration):
    """The alerts that a client gets from the daemon, through the store and an encrypted socket."""
    frames = [
        edgeseg.Frame(image, index / FPS, calibration=calibration) for index, image in enumerate(images)
    ]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as threads:
        make_keys(Path(folder))
        link = {"address": free_address(), "publish": free_address(), "keys": folder}
        daemon = edgeseg.Daemon(edgeseg.load_settings(link=link, store={"directory": folder}), frames)
        with edgeseg.Client(link["address"], folder) as client:
            running, alerts = threads.submit(daemon.run), []
            while not running.done():
                message = client.receive(0.2)
                alerts += [message] if message and message.topic == "alert" else []
            running.result()
    return described(alerts)


def described(alerts):
    return [[a.event, a.finding, a.x, a.y, a.grade and round(a.grade.peak_c, 1)] for a in alerts]


def kernels():
    """For each kernel and pixel type: how many of its loops are vectorised, and its NEON instructions."""
    found = {}
    gc.unfreeze()  # The daemon has hidden them from the collector.
    for kernel in gc.get_objects():
        if isinstance(kernel, CPUDispatcher) and re.match(
            r"edgeseg\.(clustering|findings)", kernel.__module__
        ):
            for signature in kernel.signatures:
                name = f"{kernel.__module__}.{kernel.__name__}({getattr(signature[0], 'dtype', '')})"
                loops = len(VECTOR_LOOP.findall(kernel.inspect_llvm(signature)))
                on_arm = loops and platform.machine() == "aarch64"
                found[name] = loops, len(NEON.findall(kernel.inspect_asm(signature))) if on_arm else 0
    return found


def main(form, clip_path, report_path):
    counts, centikelvin = clip(Path(clip_path)), edgeseg.Linear(0.01)
    flights = {"default, uint16": fly(counts, centikelvin)}
    if form == "full":
        celsius = centikelvin.to_celsius(counts)
        flights["default, float32"] = fly(celsius, edgeseg.CELSIUS)
        flights["default, uint8"] = fly(np.clip(3 * celsius + 60, 0, 255).astype(np.uint8), None)
        for method in METHODS:
            flights[f"{method}, uint16"] = fly(counts[:6, ::2, ::2], centikelvin, method=method)
    linked = over_the_link(counts, centikelvin)
    report = {"machine": platform.machine(), "flights": flights, "linked": linked, "kernels": kernels()}
    Path(report_path).write_bytes(msgspec.msgpack.encode(report))


if __name__ == "__main__":
    main(*sys.argv[1:])
