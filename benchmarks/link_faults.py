"""The fault run, which the benchmark makes at length and a test makes briefly."""

import contextlib
import random
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import zmq
from msgspec import Struct, msgpack

from benchmarks.link_relay import Relay
from edgeseg import Client
from edgeseg.store import Store

FAULTS = ("reset", "stall", "client restart", "kill -9")


class Plain:
    """A stock subscriber, as imagezmq has it."""

    def __init__(self, address: str, *topics: bytes) -> None:
        self._context = zmq.Context()
        self._socket = self._context.socket(zmq.SUB)
        self._socket.connect(address)
        for topic in topics:
            self._socket.subscribe(topic)

    def receive(self, timeout_s: float) -> tuple[str, dict] | None:
        if not self._socket.poll(round(1e3 * timeout_s)):
            return None
        topic, body = self._socket.recv_multipart()
        return topic.decode(), msgpack.decode(body)

    def close(self) -> None:
        self._context.destroy(0)


class Tally(Struct):
    stored: list[tuple[str, int]]
    link: list[tuple[str, int]]
    plain: list[tuple[str, int]]
    """Each is the run and number of every alert, in the order that they came."""


def fault_run(
    start: Callable[[], subprocess.Popen], link: str, publish: str, folder: Path, faults: int, seed: int = 0
) -> Tally:
    """`start` starts an aircraft that keeps raising alerts, with its store in `folder / "store"`."""
    chance = random.Random(seed)
    script = [FAULTS[index % len(FAULTS)] for index in range(faults)]
    chance.shuffle(script)
    tally = Tally([], [], [])

    def listen(seconds: float, until: Callable[[], bool] = lambda: True) -> None:
        start_s = time.monotonic()
        while (spent_s := time.monotonic() - start_s) < seconds or not until():
            assert spent_s < 120, f"no alerts for two minutes: {client.state}"
            message = client.receive(0.02)
            if message and message.topic == "alert":
                tally.link.append((message.run, message.number))
            while message := plain.receive(0):
                tally.plain.append((message[1]["run"], message[1]["number"]))

    def connect() -> Client:
        return Client(relay.address, cursor=folder / "cursor.json")

    with Relay(link) as relay, Relay(publish) as plain_relay, contextlib.ExitStack() as cleanup:
        client, plain, aircraft = connect(), Plain(plain_relay.address, b"alert"), start()
        cleanup.callback(lambda: (aircraft.kill(), aircraft.wait(), client.close(), plain.close()))
        for index, fault in enumerate(script):
            # Every third fault strikes while the link is still recovering from the one before.
            count = len(tally.link)
            listen(chance.uniform(0.05, 0.6), lambda i=index, n=count: i % 3 == 2 or len(tally.link) > n)
            if fault == "reset":
                relay.reset()
                plain_relay.reset()
            elif fault == "stall":
                seconds = chance.uniform(0.5, 3)
                relay.fall_silent(seconds)
                plain_relay.fall_silent(seconds)
            elif fault == "client restart":
                client.close()
                plain.close()
                time.sleep(chance.uniform(0, 0.5))
                client, plain = connect(), Plain(plain_relay.address, b"alert")
            else:
                aircraft.kill()
                aircraft.wait()
                aircraft = start()
        with Store.read(folder / "store") as store:
            last = store.last_number()
            listen(0, lambda: tally.link[-1][1] > last + 5 and client.state.state != "link down")
            listen(1, lambda: client.status.last_alert > last and client.status.source == "ok")
            aircraft.terminate()
            listen(0, lambda: client.state.state == "ended")
            aircraft.wait()
            tally.stored = [(alert.run, alert.number) for alert in store.alerts()]
    return tally
