"""A real Outbox, fed with scripted results. As a program it raises alerts until it is stopped."""

import itertools
import signal
import subprocess
import sys
import time
import uuid
from unittest import mock

import numpy as np

from edgeseg.daemon.outbox import Outbox
from edgeseg.records.finding import Alert, Hotspot
from edgeseg.records.flight import Flight
from edgeseg.records.frame import Frame
from edgeseg.records.health import Health
from edgeseg.records.result import Result
from edgeseg.records.segmentation import Segmentation
from edgeseg.settings import Settings
from edgeseg.store import keeper
from tests.support import ROOT


def alert(finding=1, event="raised", **fields):
    return Alert(event=event, finding=finding, x=3, y=4, width=64, height=48, score=0.9, **fields)


def scene(seed=0, shape=(48, 64), **fields):
    return Frame(np.random.default_rng(seed).integers(29_000, 31_000, shape, np.uint16), **fields)


def mask_of(frame):
    return frame.pixels > 30_000


class Aircraft:
    def __init__(self, store, link="0", publish="0", link_settings=(), **store_settings):
        settings = Settings().updated(
            aircraft="kestrel",
            link={"address": link, "publish": publish, **dict(link_settings)},
            store={"directory": store, "min_free_mb": 0, **store_settings},
        )
        self.id = uuid.uuid4().hex[:12]
        flight = Flight(id=self.id, aircraft="kestrel", source="script", started_ns=1, settings={"m": 2})
        self.outbox = Outbox(settings, flight)
        self.link, self.publish = self.outbox.link_address, self.outbox.publish_address
        self.frames = self.findings = 0

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        # Wait for no client, but for a loaded machine's disk.
        with mock.patch.object(keeper, "HUNG_S", 60):
            self.outbox.close(patience_s=0)

    def film(self, frame=None, best=(), alerts=()):
        """`best` lists the findings that this frame shows best."""
        frame = frame or scene(self.frames)
        mask = mask_of(frame)
        spots = [Hotspot(x=3, y=4, box=(2, 3, 5, 6), score=0.9, finding=n, best_view=True) for n in best]
        cut = Segmentation(mask, mask.view(np.uint8), np.zeros(2), 1, True)
        self.frames += 1
        self.outbox.send_result(frame, Result(cut, spots, list(alerts)))
        return frame

    def find(self, count=1):
        """Raise and close findings: two alerts each."""
        numbers = range(self.findings + 1, self.findings + count + 1)
        self.outbox.send_alerts([alert(n, event) for n in numbers for event in ("raised", "closed")])
        self.findings += count

    def report(self, source="ok", **fields):
        self.outbox.send_health(
            Health(
                **dict.fromkeys(("latency_p50_ms", "latency_p99_ms", "budget_ms"), 1.0),
                source=source,
                source_name="script",
                method="adaptive",
                effort="full",
                fps=30.0,
                frames=self.frames,
                drops=0,
                budget_misses=0,
                findings=self.findings,
                **fields,
            )
        )


def take(client, topic, count=1, *, where=lambda message: True, meanwhile=lambda: None):
    """The next `count` such messages. `meanwhile` runs whenever the link is quiet."""
    messages, deadline = [], time.monotonic() + 60
    while len(messages) < count:
        assert time.monotonic() < deadline, f"{len(messages)} of {count} of {topic}; {client.state}"
        if (message := client.receive(0.03)) is None:
            meanwhile()
        elif message.topic == topic and where(message):
            messages.append(message)
    return messages


def launch(store, link, publish, **options):
    command = [sys.executable, "-m", "tests.link.aircraft", str(store), link, publish]
    return subprocess.Popen(command, cwd=ROOT, **options)


if __name__ == "__main__":
    stopping = []
    signal.signal(signal.SIGTERM, lambda *_: stopping.append(True))
    aircraft = Aircraft(*sys.argv[1:])
    for number in itertools.takewhile(lambda n: n < 10_000 and not stopping, itertools.count(1)):
        closed = [alert(number - 1, "closed")] if number > 1 else []
        aircraft.film(best=[number], alerts=[*closed, alert(number)])
        if number % 5 == 1:
            aircraft.report()
        time.sleep(0.02)
    aircraft.outbox.send_alerts([alert(number, "closed")])
    aircraft.outbox.close(patience_s=20)
