"""edgeseg run"""

import os
import signal
import sys
import threading
from typing import Annotated

import typer

from edgeseg.cli.options import PIPELINE_FLAGS, with_settings
from edgeseg.settings import Settings

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@with_settings(
    **PIPELINE_FLAGS,
    budget_ms="daemon.budget_ms",
    camera="camera.model",
    wait_for_camera="daemon.wait_for_camera",
    aircraft="aircraft",
    publish="link.publish",
    link="link.address",
    keys="link.keys",
    insecure="link.insecure",
    store="store.directory",
    record="store.record",
    loop="daemon.loop",
    seconds="daemon.seconds",
    seed="simulator.seed",
)
def command(
    settings: Settings,
    source: Annotated[
        str | None,
        typer.Argument(help="A video, picture, folder, camera or stream URL. By default, the simulator."),
    ] = None,
) -> None:
    """Segment a thermal stream, and publish its masks and alerts."""
    for number in STOP_SIGNALS:
        # Opening a stream can block for seconds, and so far there is nothing to lose.
        signal.signal(number, signal.SIG_DFL)

    import cv2

    from edgeseg.daemon.loop import Daemon

    cv2.setNumThreads(1)  # OpenCV's pool spins between frames.
    daemon = Daemon(settings if source is None else settings.updated(source={"address": source}))
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: daemon.stop())
    daemon.run()

    if threading.active_count() > 1:
        # A thread is still inside a camera read or the compiler, where interpreter shutdown can abort.
        sys.stderr.flush()
        os._exit(0)
