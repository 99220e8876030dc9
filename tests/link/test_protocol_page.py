"""A client that follows docs/protocol.md and uses nothing of edgeseg."""

import typing
import zlib

import msgpack
import msgspec
import numpy as np
import pytest
import zmq

from edgeseg import Linear
from edgeseg.link import protocol
from edgeseg.link.keys import make_keys
from edgeseg.records.calibration import Planck
from edgeseg.records.view import _View
from tests.link.aircraft import Aircraft, alert, mask_of, scene
from tests.support import ROOT, free_address


class Stranger:
    def __init__(self, context, address, keys):
        self.context, self.address = context, address
        self.keys = {"serverkey": self.key(keys / "aircraft.key", "public-key")}
        for kind in ("public", "secret"):
            self.keys[f"{kind}key"] = self.key(keys / "client.key_secret", f"{kind}-key")
        self.seen, self.alerts, self.lines = {}, [], []

    @staticmethod
    def key(path, name):
        [line] = [line for line in path.read_text().splitlines() if line.strip().startswith(name)]
        return line.split('"')[1].encode()

    def dial(self):
        for line in self.lines:
            line.close(0)
        self.lines = [self.context.socket(zmq.DEALER) for _ in range(2)]
        for line in self.lines:
            line.rcvtimeo = 60_000
            for name, key in self.keys.items():
                setattr(line, f"curve_{name}", key)
            line.connect(self.address)
        self.send(0, "resume", seen=self.seen, history=True)
        resumed = self.receive(0, "resumed")
        self.flight, self.seen = resumed["flight"], self.seen | resumed["skipped"]

    def send(self, line, topic, **keys):
        self.lines[line].send_multipart([topic.encode(), msgpack.packb({"v": 1, **keys})])

    def receive(self, line, topic):
        while (parts := self.lines[line].recv_multipart())[0] != topic.encode():
            pass
        return msgpack.unpackb(parts[1])

    def ask(self, topic, reply, **keys):
        """Once a second, until the reply comes."""
        for _ in range(60):
            self.send(1, topic, **{"flight": self.flight} | keys)
            if self.lines[1].poll(1000):
                break
        return self.receive(1, reply)

    def take_alerts(self, total):
        while len(self.alerts) < total:
            message = self.receive(0, "alert")
            self.send(0, "alerts", flight=self.flight, after=message["number"])
            if message["number"] > self.seen.get(message["run"], 0):
                self.seen[message["run"]] = message["number"]
                self.alerts.append((message["run"], message["number"]))

    def evidence(self, finding):
        changes = {"entries": [], "revision": 0}
        while [self.flight, finding] not in [entry[:2] for entry in changes["entries"]]:
            changes = self.ask("catalogue", "changes", after=changes["revision"])
        data, total = b"", 1
        while len(data) < total:
            chunk = self.ask("evidence", "chunk", finding=finding, offset=len(data), size=2000)
            if chunk["offset"] == len(data):
                data, total = data + chunk["data"], chunk["total"]
        return msgpack.unpackb(data)


def mask_in(message):
    bits = np.unpackbits(np.frombuffer(zlib.decompress(message["bits"]), np.uint8))
    return bits[: message["width"] * message["height"]].reshape(message["height"], message["width"])


def celsius_in(view):
    size = np.dtype(view["dtype"]).itemsize
    planes = np.frombuffer(zlib.decompress(view["pixels"]), np.uint8).reshape(size, -1).astype(np.uint64)
    sums = np.cumsum(sum(plane << np.uint64(8 * n) for n, plane in enumerate(planes)))
    pixels = sums.astype(f"u{size}").view(view["dtype"]).reshape(view["height"], view["width"])
    c = view["calibration"]
    signal = pixels.astype(float) * c["gain"] + c["offset"]
    return signal if c["type"] == "linear" else c["b"] / np.log(c["r"] / signal + c["f"]) - 273.15


@pytest.fixture
def context():
    context = zmq.Context()
    yield context
    context.destroy(0)


def test_the_page_is_enough_for_alerts_masks_logs_and_temperatures(context, tmp_path):
    planck = Planck(r=1.6e6, b=1500, f=1, gain=1, offset=-9000, emissivity=1, distance_m=1, reflected_c=20)
    make_keys(tmp_path / "keys")
    address, sent = free_address(), []
    stranger = Stranger(context, address, tmp_path / "keys" / "ground")
    for store, first, calibration in (("a", 1, Linear(0.01)), ("a", 123, planck), ("new", 1, planck)):
        with Aircraft(tmp_path / store, address, link_settings={"keys": tmp_path / "keys"}) as aircraft:
            aircraft.find(60)
            frame = scene(shape=(37, 53), still=True, calibration=calibration)
            aircraft.film(frame, [61], [alert(61), alert(61, "closed")])
            sent += [(aircraft.id, first + n) for n in range(122)]
            for missing in (50, 0):  # The link breaks half way.
                stranger.dial()
                stranger.take_alerts(len(sent) - missing)
            assert np.array_equal(mask_in(stranger.ask("frames", "mask", after=0)), mask_of(frame))
            view = stranger.evidence(61)
            assert np.array_equal(mask_in(view), mask_of(frame))
            assert np.allclose(celsius_in(view), frame.celsius, atol=1e-3)
            assert stranger.ask("log", "log-piece", start=0)["log"]["flight"]["aircraft"] == "kestrel"
    assert stranger.alerts == sent


def test_the_page_names_every_topic_and_key():
    def keys_in(schema):
        return {key for record in schema.values() for key in record.get("properties", ())}

    kinds = [*typing.get_args(protocol.Reply), *protocol.Request.__subclasses__()]
    names = keys_in(msgspec.json.schema_components([*kinds, _View])[1]) | {kind.topic for kind in kinds}
    page = (ROOT / "docs" / "protocol.md").read_text()
    assert sorted(name for name in names if f"`{name}`" not in page) == []
