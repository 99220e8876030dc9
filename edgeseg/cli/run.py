"""edgeseg run"""

import gc
import os
import signal
import threading
from collections.abc import Callable
from typing import Annotated

import typer

from edgeseg.cli import STOP_SIGNALS
from edgeseg.cli.options import PIPELINE_FLAGS, with_settings
from edgeseg.cli.terminal import logging_that_never_waits
from edgeseg.settings import Settings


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
    stops: list[Callable[[], None]] = [lambda: os._exit(0)]  # Until there is a flight, nothing can be lost.
    _on_stop_signal(lambda: stops[-1]())
    gc.set_threshold(50_000)  # At the usual 700, collecting takes a sixth of the start.

    import cv2

    from edgeseg.daemon.loop import Daemon

    cv2.setNumThreads(1)  # OpenCV's pool spins between frames.
    daemon = Daemon(settings if source is None else settings.updated(source={"address": source}))
    stops.append(daemon.stop)
    with logging_that_never_waits():
        daemon.run()
    # A thread may still be inside a camera read or the compiler, where interpreter shutdown can abort.
    os._exit(0)


def _on_stop_signal(act: Callable[[], None]) -> None:
    """Python's own handlers would wait for the main thread, which opening a stream blocks for seconds.

    `main` has blocked the signals, so every other thread leaves them to this one.
    """

    def wait() -> None:
        signal.sigwait(STOP_SIGNALS)
        act()

    threading.Thread(target=wait, name="signals", daemon=True).start()
