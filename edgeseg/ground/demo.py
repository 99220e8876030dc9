"""A simulated flight and a station together, in folders and on ports that nothing real uses."""

import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import msgspec

from edgeseg.errors import EdgesegError
from edgeseg.ground.station import Station
from edgeseg.settings import Settings


@contextmanager
def demo_station(chosen: Settings) -> Iterator[Station]:
    """A station that stops when the flight ends. On the way out, the flight and both stores go."""
    with ExitStack() as parts:
        folder = Path(parts.enter_context(tempfile.TemporaryDirectory(prefix="edgeseg-demo-")))
        settings = _isolated(chosen, folder)
        station = parts.enter_context(Station([settings.link.address], settings))
        flight = parts.enter_context(
            # In a session of its own, so that Ctrl-C reaches only this process, which then ends it.
            subprocess.Popen(
                [sys.executable, "-m", "edgeseg.ground.demo_flight"],
                stdin=subprocess.PIPE,
                bufsize=0,
                start_new_session=True,
            )
        )
        parts.callback(flight.kill)
        assert flight.stdin
        flight.stdin.write(msgspec.json.encode(settings) + b"\n")

        def stop_after_landing() -> None:
            flight.wait()
            station.stop()

        threading.Thread(target=stop_after_landing, daemon=True).start()
        yield station
        if flight.returncode:
            raise EdgesegError(f"the simulated flight failed with exit code {flight.returncode}")


def _isolated(chosen: Settings, folder: Path) -> Settings:
    """A real settings file must not lead made-up faults into a real store, link or autopilot."""
    with socket.create_server(("127.0.0.1", 0)) as link, socket.create_server(("127.0.0.1", 0)) as publish:
        address, publish_address = (f"tcp://127.0.0.1:{probe.getsockname()[1]}" for probe in (link, publish))
    return Settings(
        aircraft="Simulator",
        simulator=chosen.simulator,
        clustering=chosen.clustering,
        findings=chosen.findings,
        daemon=chosen.daemon,
        ground=chosen.ground,
    ).updated(
        link={"address": address, "publish": publish_address},
        store={"directory": folder / "aircraft"},
        ground={"store": folder / "station"},
        survey={"site": "Simulated line"},
    )
