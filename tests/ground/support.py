"""A station in this process, and findings to fill it with."""

import contextlib
import http.client
import itertools
import json
import threading
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
from websockets.sync.client import connect

from edgeseg.daemon.outbox import Outbox
from edgeseg.ground.station import Station
from edgeseg.records.calibration import Linear
from edgeseg.records.finding import Alert, Grade, Hotspot
from edgeseg.records.flight import Evidence, Flight, FlightLog, Waypoint
from edgeseg.records.frame import Frame
from edgeseg.records.health import Health
from edgeseg.records.pose import Position
from edgeseg.records.result import Result
from edgeseg.settings import Settings
from edgeseg.store import Store
from tests.support import free_address

MORNING_NS = 1_780_000_000 * 10**9
DAY_NS = 86_400 * 10**9


@contextlib.contextmanager
def serving(store, *addresses, port=0, keys=None):
    settings = Settings().updated(ground={"port": port, "store": store}, link={"keys": keys})
    with Station(addresses or [free_address()], settings) as station:
        thread = threading.Thread(target=station.run)
        thread.start()
        try:
            yield station
        finally:
            station.stop()
            thread.join()


def ask(url, path="/", method="GET", body=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", urlsplit(url).port, timeout=60)
    with contextlib.closing(connection):
        connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
        response = connection.getresponse()
        return SimpleNamespace(status=response.status, headers=response.headers, body=response.read())


def listen(url, **options):
    return connect(f"ws://127.0.0.1:{urlsplit(url).port}/live", proxy=None, max_size=None, **options)


def snapshot(url):
    with listen(url) as socket:
        return json.loads(socket.recv(60))


def flight(name="f1", aircraft="Kestrel", started_ns=MORNING_NS):
    return Flight(id=name, aircraft=aircraft, source="camera", started_ns=started_ns, settings={})


def alert(number=1, severity="serious", peak_c=84.25, at_least=False, event="raised"):
    grade = severity and Grade(
        peak_c=peak_c,
        at_least=at_least,
        reference="like parts",
        reference_c=24.0,
        delta_k=peak_c - 24,
        severity=severity,
        rule="the test's rule",
    )
    position = Position(latitude=47 + number * 1e-4, longitude=8.0, radius_m=3, method="triangulated")
    where = {"x": 40, "y": 30, "width": 80, "height": 64, "position": position}
    return Alert(event=event, finding=number, score=0.9, grade=grade, time_ns=MORNING_NS + number, **where)


def frame(seed=0, calibrated=True):
    pixels = np.random.default_rng(seed).integers(29_000, 29_500, (64, 80), np.uint16)
    pixels[28:33, 38:43] = 35_740
    return Frame(pixels, calibration=Linear(0.01) if calibrated else None)


def hotspot(raised, best_view=False):
    box = (38, 28, 43, 33)
    return Hotspot(
        x=40, y=30, box=box, score=0.9, grade=raised.grade, finding=raised.finding, best_view=best_view
    )


def fill(directory, alerts, flown=None):
    """As an earlier run of the station would have left it."""
    flown, view = flown or flight(), frame()
    path = [Waypoint(MORNING_NS, 47 + step * 1e-4, 8.0002, 30) for step in range(10)]
    with Store(directory) as store, store.transaction():
        store.save_log(
            FlightLog(
                flight=flown, last_seen_ns=flown.started_ns, frames=9, scale=None, path=path, outages=[]
            )
        )
        store.add_alerts(flown.id, alerts)
        for raised in alerts:
            store.save_evidence(flown.id, Evidence(view, view.pixels > 30_000, hotspot(raised)))


class Aircraft:
    """The daemon's real store and link, fed with whatever the test says that the camera sees."""

    def __init__(self, directory, flown=None, **link):
        link = {"address": free_address(), "publish": free_address(), **link}
        self.address, self.publish = link["address"], link["publish"]
        self.source, self.calibrated, self.frozen = "ok", True, False
        self.frames = 0
        self._open, self._news = {}, []
        self._outbox = Outbox(
            Settings().updated(link=link, store={"directory": directory}), flown or flight()
        )
        self._landing = threading.Event()
        self._thread = threading.Thread(target=self._fly)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._landing.set()
        self._thread.join()
        self._outbox.close()

    def find(self, raised):
        self._news.append(raised)

    def _fly(self):
        for tick in itertools.count():
            if self._landing.wait(0.05):
                return
            if self.source == "ok":
                self._film()
            if tick % 4 == 0:
                self._outbox.send_health(self._health())

    def _film(self):
        self.frames += 1
        seen = frame(0 if self.frozen else self.frames, self.calibrated)
        alerts = [self._news.pop(0) for _ in range(len(self._news))]
        self._open |= {raised.finding: raised for raised in alerts}
        spots = [hotspot(raised, best_view=raised in alerts) for raised in self._open.values()]
        mask = np.zeros(seen.pixels.shape, bool)
        mask[:20, :20] = True
        self._outbox.send_result(seen, Result(SimpleNamespace(mask=mask), spots, alerts))

    def _health(self):
        return Health(
            source=self.source,
            source_name="camera",
            source_detail="" if self.source == "ok" else "unplugged",
            scale="centikelvin" if self.calibrated else None,
            method="adaptive",
            effort="full",
            fps=20,
            latency_p50_ms=2,
            latency_p99_ms=4,
            budget_ms=50,
            frames=self.frames,
            drops=0,
            budget_misses=0,
            findings=len(self._open),
        )
