"""What `ground` and `demo` share: the address to open, and a prompt, clean stop."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from edgeseg.cli import STOP_SIGNALS

if TYPE_CHECKING:
    from edgeseg.ground.station import Station


def serve(station: "Station", remark: str) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: station.stop())
    print(f"Open {station.url}\n{remark}", flush=True)
    station.run()


@contextmanager
def exit_at_once_when_done() -> Iterator[None]:
    """A signal during start-up unwinds like Ctrl-C, so that folders and processes are cleared away."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield
    # The store is closed, but a thread may still be writing a long report, and Python would wait for it.
    os._exit(0)
