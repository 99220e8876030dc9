"""The store's format, and what it does with files that it cannot use."""

import contextlib
import sqlite3

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays
from hypothesis.strategies import sampled_from
from msgspec import structs

from edgeseg.records.calibration import Linear
from edgeseg.records.finding import Hotspot
from edgeseg.records.flight import Evidence, Flight, FlightLog, Outage, Review, Waypoint
from edgeseg.records.frame import Frame
from edgeseg.records.messages import AlertMessage
from edgeseg.records.pose import Pose
from edgeseg.records.view import pack_view, unpack_view, view_id
from edgeseg.store import Store, StoreError
from tests.link.aircraft import alert, mask_of, scene


def flight_log(flight="f", waypoints=2):
    return FlightLog(
        flight=Flight(id=flight, aircraft="kestrel", source="camera", started_ns=1, settings={"m": 2}),
        last_seen_ns=9,
        frames=5,
        scale="centikelvin",
        path=[Waypoint(n, 46.8, 2.4 + n, None) for n in range(waypoints)],
        outages=[Outage(2, 3, "unplugged")],
    )


def evidence(finding, seed=0, shape=(48, 64)):
    frame = scene(seed, shape)
    return Evidence(frame, mask_of(frame), Hotspot(x=3, y=4, box=(2, 3, 5, 6), score=0.9, finding=finding))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture
def folder(tmp_path):
    with Store(tmp_path / "a store #1?") as store:
        store.save_log(flight_log())
        store.add_alerts("f", [alert(n) for n in range(1, 301)])
        store.save_evidence("f", evidence(1))
    return store.directory


@given(
    arrays.arrays(
        sampled_from([np.uint8, np.uint16, np.float32]), arrays.array_shapes(min_dims=2, max_dims=2)
    )
)
def test_a_view_keeps_every_bit(pixels):
    frame = Frame(pixels, time_s=3, time_ns=4, calibration=Linear(1, 0), origin="a.png")
    mask = frame.pixels > 1
    again, mask_again = unpack_view(pack_view(frame, mask))
    assert (again.pixels.dtype, again.pixels.tobytes()) == (frame.pixels.dtype, frame.pixels.tobytes())
    assert np.array_equal(mask_again, mask)
    assert view_id(again, mask_again) == view_id(frame, mask)


def test_a_finding_is_its_latest_alert_with_its_review_and_evidence(tmp_path):
    with Store(tmp_path) as store:
        store.add_alerts("f", [alert(1, time_ns=10), alert(2, time_ns=11)])
        store.save_review("f", 1, Review("confirmed", "'); DROP TABLE alerts; --"))
        store.save_evidence("f", evidence(1))
        store.add_alerts("g", [alert(1)])
        store.add_alerts("f", [alert(1, "closed", time_ns=12)])
        first, second, third = store.findings()
        assert store.findings("g") == [third]
        assert [log.flight.id for log in store.flights()] == ["f", "g"]
    assert (first.raised_ns, first.latest, first.has_evidence) == (10, alert(1, "closed", time_ns=12), True)
    assert first.review == Review("confirmed", "'); DROP TABLE alerts; --")
    assert (second.review, second.has_evidence, third.review, third.has_evidence) == (Review(), False) * 2


def test_a_log_is_replaced_in_its_place(tmp_path):
    with Store(tmp_path) as store:
        for log in (flight_log("z", 5), flight_log("a"), flight_log("z", 3)):
            store.save_log(log)
        assert store.flights() == [flight_log("z", 3), flight_log("a")]


def test_an_alert_offered_twice_is_kept_once(tmp_path):
    message = AlertMessage.of(alert(), aircraft="kestrel", flight="f", run="f", number=41)
    with Store(tmp_path) as store:
        for offered in (message, structs.replace(message, flight="g", run="g"), message):
            store.keep(offered)
        assert (len(store.alerts()), store.cursor().alerts) == (2, {"f": 41, "g": 41})


def test_findings_share_a_view_which_goes_with_the_last_of_them(tmp_path):
    with Store(tmp_path) as store:
        for finding in range(1, 51):
            store.save_evidence("f", evidence(finding, shape=(256, 320)))
        for seed in range(1, 10):
            store.save_evidence("f", evidence(1, seed, shape=(256, 320)))
        assert store.size_bytes() < 4 * 256 * 320 * 2
        assert np.array_equal(store.evidence("f", 1).frame.pixels, scene(9, (256, 320)).pixels)
        assert np.array_equal(store.evidence("f", 50).frame.pixels, scene(0, (256, 320)).pixels)


def test_the_same_picture_under_another_calibration_or_pose_is_another_view(tmp_path):
    meanings = [
        (Linear(0.01), None),
        (Linear(0.04), None),
        (Linear(0.04), Pose(latitude=46.8, longitude=2.4)),
    ]
    with Store(tmp_path) as store:
        for flight, meaning in zip("abc", meanings, strict=True):
            seen = evidence(1)
            seen.frame.calibration, seen.frame.pose = meaning
            store.save_evidence(flight, seen)
        frames = [store.evidence(flight, 1).frame for flight in "abc"]
    assert [(frame.calibration, frame.pose) for frame in frames] == meanings


def test_a_transaction_keeps_all_or_nothing(folder):
    with Store(folder) as store:
        with pytest.raises(KeyboardInterrupt), store.transaction():
            store.add_alerts("g", [alert()])
            raise KeyboardInterrupt
        assert (store.last_number(), len(store.flights())) == (300, 1)


def test_reading_changes_nothing_and_sees_a_writer_that_comes_later(folder):
    before = contents(folder)
    with Store.read(folder) as reader:
        assert len(reader.findings()) == 300
        with pytest.raises(StoreError):
            reader.add_alerts("f", [alert()])
        assert contents(folder) == before
        with Store(folder) as writer:
            writer.add_alerts("f", [alert(301)])
            assert len(reader.findings()) == 301


def test_a_second_writer_is_refused(folder):
    with Store(folder), pytest.raises(StoreError, match="another edgeseg is writing"):
        Store(folder)


def test_what_is_no_store_is_named(tmp_path):
    with pytest.raises(StoreError, match="not a store"):
        Store.read(tmp_path / "absent")
    (tmp_path / "file").touch()
    with pytest.raises(StoreError, match="this is a file"):
        Store(tmp_path / "file")


def test_a_newer_format_is_refused_and_left_alone(folder):
    with contextlib.closing(sqlite3.connect(folder / "store.sqlite")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
        database.execute("PRAGMA user_version = 2")
    before = contents(folder)
    for opener in (Store, Store.read):
        with pytest.raises(StoreError, match=r"format 2, newer.*upgrade"):
            opener(folder)
    assert contents(folder) == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"not a database" * 99,
        lambda data: data[: len(data) // 2],
        lambda data: data[:4096] + bytes(len(data) - 4096),
        lambda data: data[:200] + b"\xff" * 3896 + data[4096:],
        lambda data: data.replace(b"CREATE TABLE alerts", b"CREATE T\xffBLE alerts"),
    ],
)
def test_a_damaged_store_is_set_aside_untouched(folder, damage):
    damaged = damage((folder / "store.sqlite").read_bytes())
    for name in ("damaged-1", "damaged-2"):
        (folder / "store.sqlite").write_bytes(damaged)
        with pytest.raises(StoreError, match="damaged"), Store.read(folder) as reader:
            reader.findings()
        with Store(folder) as store:
            store.add_alerts("g", [alert()])
            assert (store.set_aside, store.last_number()) == (folder / name, 1)
    assert [path.read_bytes() for path in folder.glob("damaged-*/store.sqlite")] == [damaged] * 2


def test_a_damaged_picture_is_no_picture_rather_than_a_wrong_one(folder):
    with contextlib.closing(sqlite3.connect(folder / "store.sqlite")) as database, database:
        data = bytearray(database.execute("SELECT data FROM views").fetchone()[0])
        data[len(data) // 4] ^= 1
        database.execute("UPDATE views SET data = ?", (data,))
    with Store.read(folder) as store:
        assert store.evidence("f", 1) is None
