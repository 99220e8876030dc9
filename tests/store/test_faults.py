"""A flight's store under crashes, failing disks and want of space."""

import contextlib
import random
import resource
import sqlite3
import threading
import time

import pytest

from edgeseg import Client
from edgeseg.settings.store import StoreSettings
from edgeseg.store import Store, StoreError, database, keeper
from edgeseg.store.space import Space
from tests.link.aircraft import Aircraft, alert, launch, scene, take
from tests.store.test_store import evidence, flight_log
from tests.support import free_address, wait_until


def disk(client, aircraft, state):
    return take(client, "status", where=lambda status: status.disk == state, meanwhile=aircraft.report)[0]


@pytest.fixture
def databases(monkeypatch):
    """The connections that writers open, so that SQLite itself can be made to refuse."""
    opened, open_to_write = [], database.open_to_write
    monkeypatch.setattr(
        database, "open_to_write", lambda path: opened.append(open_to_write(path)) or opened[-1]
    )
    monkeypatch.setattr(keeper, "RETRY_S", 0.01)
    return opened


@pytest.mark.slow
def test_after_kill_9_the_store_is_whole_and_numbering_goes_on(tmp_path):
    chance, last = random.Random(0), 0
    for delay_s in (None, *(chance.uniform(0, 0.1) for _ in range(3))):
        with launch(tmp_path, "0", "0") as process:
            wait_until((tmp_path / "store.sqlite").exists)
            if delay_s:  # The first dies while it is still making its store.
                wait_until(lambda before=last: last_number(tmp_path) > before)
                time.sleep(delay_s)
            process.kill()
        last = last_number(tmp_path)
    with Store(tmp_path) as store:
        assert store.set_aside is None
        assert [alert.number for alert in store.alerts()] == list(range(1, store.last_number() + 1))
        assert len(store.last_numbers()) >= 3
        assert all(store.evidence(f.flight, f.latest.finding) for f in store.findings() if f.has_evidence)
    with contextlib.closing(sqlite3.connect(tmp_path / "store.sqlite")) as file:
        assert file.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def last_number(folder):
    with Store.read(folder) as store:
        return store.last_number()


@pytest.mark.parametrize(
    ("state", "breaks", "mends"),
    [
        ("full", "max_page_count = 1", "max_page_count = 1000000"),
        ("read-only", "query_only = 1", "query_only = 0"),
    ],
)
def test_alerts_and_evidence_flow_past_a_failed_disk_and_are_stored_when_it_mends(
    tmp_path, databases, state, breaks, mends
):
    with Aircraft(tmp_path) as aircraft, Client(aircraft.link, archive=True) as client:
        disk(client, aircraft, "ok")
        databases[0].execute(f"PRAGMA {breaks}")
        aircraft.find(100)
        assert [message.number for message in take(client, "alert", 200)] == list(range(1, 201))
        aircraft.film(best=[1])
        assert take(client, "evidence")[0].evidence
        assert str(tmp_path) in disk(client, aircraft, state).disk_detail
        databases[0].execute(f"PRAGMA {mends}")
        disk(client, aircraft, "ok")
    with Store.read(tmp_path) as store:
        assert (store.last_number(), store.findings()[0].has_evidence) == (200, True)


def test_a_disk_that_is_read_only_from_the_start_hides_no_alert_over_reboots(tmp_path, monkeypatch):
    def read_only(directory):
        raise OSError(30, "Read-only file system")

    address, received, sent = free_address(), [], []
    with Client(address) as client:
        for state, first in (("ok", 1), ("read-only", 3), ("read-only", 3), ("ok", 3)):
            with monkeypatch.context() as patch:
                state == "ok" or patch.setattr(database, "lock", read_only)
                with Aircraft(tmp_path, address) as aircraft:
                    disk(client, aircraft, state)
                    aircraft.find()
                    sent += [(aircraft.id, first), (aircraft.id, first + 1)]
                    received += [(message.flight, message.number) for message in take(client, "alert", 2)]
    assert received == sent


@pytest.mark.slow
def test_alerts_flow_while_the_system_refuses_every_write(tmp_path):
    address = free_address()
    with launch(tmp_path, address, "0") as process, Client(address) as client:
        try:
            take(client, "status")
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
            take(client, "status", where=lambda status: status.disk != "ok")
            assert take(client, "alert", 20)[-1].number > last_number(tmp_path)
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
            [status] = take(client, "status", where=lambda status: status.disk == "ok")
            wait_until(lambda: last_number(tmp_path) >= status.last_alert)
        finally:
            process.kill()


def test_a_hung_disk_holds_up_neither_the_loop_nor_for_long_the_alerts(tmp_path, databases, monkeypatch):
    monkeypatch.setattr(keeper, "SLOW_S", 0.1)
    mended = threading.Event()
    with Aircraft(tmp_path) as aircraft, Client(aircraft.link) as client:
        databases[0].set_trace_callback(lambda statement: mended.wait(60))
        frame = scene(shape=(1024, 1280))
        for finding in range(1, 31):
            aircraft.film(scene() if finding % 2 else frame, [finding], [alert(finding)])
        assert len(take(client, "alert", 30, meanwhile=aircraft.report)) == 30
        disk(client, aircraft, "slow")
        assert last_number(tmp_path) == 0
        mended.set()
    assert last_number(tmp_path) == 30


def test_a_hung_disk_holds_up_neither_stills_nor_the_end(tmp_path, databases, monkeypatch, caplog):
    monkeypatch.setattr(keeper, "SLOW_S", 0.1)
    monkeypatch.setattr(keeper, "HUNG_S", 0.1)
    monkeypatch.setattr(keeper, "FLUSH_S", 600)
    mended, stuck = threading.Event(), []
    aircraft = Aircraft(tmp_path)
    with Client(aircraft.link) as client:
        take(client, "status", meanwhile=aircraft.report)
        databases[0].set_trace_callback(lambda statement: mended.wait(60) or stuck.append(mended.set()))
        for finding in range(1, 21):
            aircraft.film(scene(shape=(1024, 1280), still=True), [finding], [alert(finding)])
        aircraft.outbox.close(patience_s=0)
        assert not stuck
        assert len(take(client, "alert", 20)) == 20
    mended.set()
    assert "20 alerts were sent but not stored" in caplog.text


def test_a_read_that_hangs_holds_up_no_alert_and_is_answered_later(tmp_path, monkeypatch):
    with Aircraft(tmp_path) as earlier:
        earlier.film(best=[1])
    reading, mended, read = threading.Event(), threading.Event(), Store.sighting
    monkeypatch.setattr(Store, "sighting", lambda *key: reading.set() or (mended.wait(90) and read(*key)))
    with Aircraft(tmp_path) as aircraft, Client(aircraft.link) as client:
        client.request_evidence(earlier.id, 1)
        wait_until(lambda: not client.receive(0) and reading.is_set())
        aircraft.find()
        take(client, "alert", 2)
        mended.set()
        assert take(client, "evidence")[0].evidence


def test_an_unreadable_alert_holds_back_no_other_and_the_store_is_set_aside_next_time(tmp_path):
    with Aircraft(tmp_path) as aircraft:
        aircraft.find(3)
    with contextlib.closing(sqlite3.connect(tmp_path / "store.sqlite")) as file, file:
        file.execute("UPDATE alerts SET alert = x'c1' WHERE id = 3")
    with Aircraft(tmp_path) as aircraft, Client(aircraft.link) as client:
        aircraft.find()
        assert [message.number for message in take(client, "alert", 7)] == [1, 2, 4, 5, 6, 7, 8]
        disk(client, aircraft, "damaged")
    with Aircraft(tmp_path) as aircraft, Client(aircraft.link) as client:
        assert "damaged-1" in disk(client, aircraft, "ok").disk_detail


def test_two_daemons_cannot_share_a_store(tmp_path):
    with Aircraft(tmp_path), pytest.raises(StoreError, match="another edgeseg"):
        Aircraft(tmp_path)


def test_recordings_go_first_then_evidence_and_alerts_never(tmp_path):
    def left(**settings):
        Space(tmp_path, ["z-before", "a-now"], StoreSettings(**{"min_free_mb": 0} | settings)).tidy(store)
        segments = sorted(f"{path.parent.name}/{path.stem}" for path in tmp_path.glob("recordings/*/*.mkv"))
        assert len(segments) == len(list(tmp_path.glob("recordings/*/*.jsonl")))
        return segments, [finding.has_evidence for finding in store.findings()]

    with Store(tmp_path) as store:
        for flight in ("z-before", "a-now"):
            store.save_log(flight_log(flight))
            (tmp_path / "recordings" / flight).mkdir(parents=True)
            for name in ("1.mkv", "1.jsonl", "2.mkv", "2.jsonl"):
                (tmp_path / "recordings" / flight / name).write_bytes(bytes(500_000))
        for finding in (1, 2, 3):
            store.add_alerts("z-before", [alert(finding)])
            store.save_evidence("z-before", evidence(finding, finding, (512, 640)))

        assert left(max_mb=5.5) == (["a-now/1", "a-now/2", "z-before/2"], [True] * 3)
        assert left(max_mb=4.5) == (["a-now/1", "a-now/2"], [True] * 3)
        assert left(min_free_mb=1e9) == (["a-now/2"], [True] * 3)
        assert left(max_mb=1) == (["a-now/2"], [False, False, True])
    assert (tmp_path / "store.sqlite").stat().st_size < 1e6


def test_on_a_disk_that_is_all_but_full_new_evidence_replaces_the_oldest(tmp_path, monkeypatch):
    def fly(*seeds):
        with Aircraft(tmp_path) as aircraft:
            for seed in seeds:
                aircraft.film(scene(seed, still=True), [seed], [alert(seed)])

    fly(1, 2, 3)
    monkeypatch.setattr(Space, "free_mb", lambda self: 5)
    fly(4, 5)
    with Store.read(tmp_path) as store:
        assert [finding.has_evidence for finding in store.findings()] == [False, False, True, True, True]


def test_damage_that_shows_only_on_reading_stops_no_flight(tmp_path):
    with Aircraft(tmp_path) as aircraft:
        aircraft.outbox.send_alerts([alert()])
    with contextlib.closing(sqlite3.connect(tmp_path / "store.sqlite")) as file, file:
        file.execute("UPDATE alerts SET alert = x'c1'")
    with Aircraft(tmp_path) as aircraft:
        aircraft.find()
    assert (last_number(tmp_path), last_number(tmp_path / "damaged-1")) == (2, 1)
