"""Keys, limits and malformed messages. Every socket here is on loopback."""

import contextlib
import stat
import tracemalloc
import zlib

import pytest
import zmq
from hypothesis import given
from hypothesis import strategies as st
from msgspec import msgpack

from edgeseg import Client
from edgeseg.link import LinkError, connection, protocol
from edgeseg.link.keys import aircraft_keys, client_keys, default_folder, make_keys
from edgeseg.link.sockets import full_address, is_local
from edgeseg.records.messages import MaskMessage
from edgeseg.records.packing import MalformedError
from tests.link.aircraft import Aircraft, take

STAMP = {"v": 1, "aircraft": "kestrel", "time_ns": 1, "flight": "f"}


@pytest.fixture
def keys(tmp_path):
    make_keys(tmp_path / "keys")
    return tmp_path / "keys"


@pytest.fixture
def guarded(tmp_path, keys):
    with Aircraft(tmp_path / "store", link_settings={"keys": keys}) as aircraft:
        yield aircraft


@pytest.fixture
def raw():
    context, made = zmq.Context(), []
    yield lambda kind: made.append(context.socket(kind)) or made[-1]
    context.destroy(0)


@pytest.mark.parametrize(
    ("typed", "address", "local"),
    [
        ("tcp://127.0.0.1:7", "tcp://127.0.0.1:7", True),
        (" TCP://LocalHost:7/ ", "tcp://127.0.0.1:7", True),
        ("7", "tcp://127.0.0.1:7", True),
        ("[::1]:7", "tcp://[::1]:7", True),
        ("ipc://link", "ipc://link", True),
        ("drone", "tcp://drone:5556", False),
        ("tcp://*:7", "tcp://*:7", False),
        ("0.0.0.0:7", "tcp://0.0.0.0:7", False),
        ("127.0.0.1.example:7", "tcp://127.0.0.1.example:7", False),
    ],
)
def test_addresses_as_people_type_them(typed, address, local):
    assert (full_address(typed), is_local(address)) == (address, local)


@pytest.mark.parametrize("typed", ["", "http://drone:80", "drone:99999", "tcp://drone:port", "tcp://a;b:7"])
def test_what_is_no_address_is_refused(typed):
    with pytest.raises(LinkError, match="not an address"):
        full_address(typed)


def test_beyond_loopback_keys_are_needed_unless_insecure():
    beyond = "tcp://0.0.0.0:5556"
    with pytest.raises(LinkError, match=r"edgeseg keys.*--insecure"):
        aircraft_keys(beyond, None, insecure=False)
    make_keys(default_folder())
    assert aircraft_keys(beyond, None, False).allowed == {client_keys("tcp://drone:5556", None, False).public}
    assert aircraft_keys(beyond, None, True) is aircraft_keys("tcp://127.0.0.1:5556", None, False) is None


def test_secrets_are_private_and_never_replaced(keys):
    before = {path: path.read_bytes() for path in keys.rglob("*.key*")}
    assert (make_keys(keys), make_keys(keys, "tablet")) == ([], [keys / "tablet"])
    assert all(path.read_bytes() == content for path, content in before.items())
    assert [stat.S_IMODE(path.stat().st_mode) for path in keys.rglob("*secret")] == [0o600] * 3
    assert len(aircraft_keys("", keys / "aircraft", False).allowed) == 2


def test_key_files_survive_windows_and_a_cut_one_is_named(keys):
    path, before = keys / "ground" / "client.key_secret", client_keys("", keys, False)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert client_keys("", keys / "ground", False) == before
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(LinkError, match=r"client\.key_secret: not a whole key"):
        client_keys("", keys, False)


@pytest.mark.parametrize("socket", ["link", "publish"])
def test_both_sockets_admit_the_owner_and_tell_others_why_not(guarded, keys, tmp_path, socket):
    address = getattr(guarded, socket)
    make_keys(tmp_path / "other")
    make_keys(keys, "unlisted")  # After the start, so that the aircraft has not read its key.
    for folder, words in (
        (None, "needs keys"),
        (tmp_path / "other", "another key"),
        (keys / "unlisted", "not allow"),
    ):
        with Client(address, folder) as stranger, pytest.raises(LinkError, match=words):
            take(stranger, "status", meanwhile=guarded.report)
    with Client(address, keys) as owner:
        take(owner, "status", where=lambda status: status.refused, meanwhile=guarded.report)


def test_a_client_with_keys_does_not_settle_for_an_aircraft_without(aircraft, keys):
    with Client(aircraft.link, keys, states=True) as client:
        assert "has no keys" in take(client, "link", where=lambda m: m.state == "refused")[0].detail


def test_one_client_too_many_is_told_so_and_gets_in_when_there_is_room(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "REFUSED_RETRY_S", 0.1)
    with Aircraft(tmp_path, link_settings={"max_clients": 1}) as aircraft, Client(aircraft.link) as first:
        take(first, "mask", meanwhile=aircraft.film)
        with Client(aircraft.link, states=True) as second:
            assert "as many clients" in take(second, "link", where=lambda m: m.state == "refused")[0].detail
            first.close()
            take(second, "mask", meanwhile=aircraft.film)


def test_a_port_in_use_is_named_and_leaves_no_flight_behind(aircraft, tmp_path):
    with pytest.raises(LinkError, match=f"{aircraft.link}: address already in use.*--link"):
        Aircraft(tmp_path / "second", link=aircraft.link)
    assert not (tmp_path / "second").exists()


def test_the_aircraft_counts_and_drops_malformed_requests(aircraft, raw):
    requests = [
        [b"resume"],
        [b"resume", b"\xc1"],
        [b"resume", b"\x80", b"extra"],
        [b"resume", *[b"\x80"] * 1000],
        [b"resume", msgpack.encode({"v": 2})],
        [b"resume", b"\x81\xa1x" + b"\x91" * 16_000],
        [b"nonsense", b"\x80"],
        [b"log", b"\x81\xa6flight\xa2\xff\xfe"],
        [b"log", msgpack.encode({"flight": "f", "start": 2**64 - 1})],
        [b"evidence", msgpack.encode({"flight": "f", "finding": 1, "size": 10**9})],
        [b"alerts", msgpack.encode({"flight": aircraft.id, "after": -1})],
    ]
    dealer = raw(zmq.DEALER)
    dealer.connect(aircraft.link)
    for parts in [*requests, [b"resume", bytes(protocol.MAX_REQUEST_BYTES + 1)]]:
        dealer.send_multipart(parts)
    with Client(aircraft.link) as client:
        take(
            client,
            "status",
            where=lambda status: status.malformed == len(requests),
            meanwhile=aircraft.report,
        )
        aircraft.find()
        assert take(client, "alert")[0].number == 1


def test_the_client_drops_malformed_messages_and_outlives_an_oversized_one(raw):
    router = raw(zmq.ROUTER)
    port = router.bind_to_random_port("tcp://127.0.0.1")
    mask = {**STAMP, "seq": 1, "width": 8, "height": 1, "bits": zlib.compress(b"\x80")}
    replies = iter(
        [
            [
                [b"mask"],
                [b"mask", b"\xc1"],
                [b"mask", msgpack.encode(mask | {"width": 10**6, "height": 10**6})],
            ],
            [[b"mask", bytes(protocol.MAX_MESSAGE_BYTES + 1)]],
            [[b"mask", msgpack.encode(mask)]],
        ]
    )

    def answer():
        if router.poll(0):
            route, *_ = router.recv_multipart()
            for parts in next(replies) + (next(replies) if client.malformed == 0 else []):
                router.send_multipart([route, *parts])

    with Client(f"127.0.0.1:{port}") as client:
        assert take(client, "mask", meanwhile=answer)[0].array().tolist() == [[True] + [False] * 7]
        assert client.malformed == 3


def test_a_mask_never_decompresses_beyond_its_size():
    bomb = MaskMessage(**STAMP, seq=1, width=64, height=48, bits=zlib.compress(bytes(20_000_000), 1))
    tracemalloc.start()
    with pytest.raises(MalformedError):
        bomb.array()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000


@given(st.data())
def test_a_damaged_message_decodes_or_is_malformed(data):
    topic, body = protocol.encode(MaskMessage(**STAMP, seq=1, width=8, height=1, bits=zlib.compress(b"\x80")))
    at = data.draw(st.integers(0, len(body) - 1))
    damaged = body[:at] + data.draw(st.binary(max_size=3)) + body[at + 1 :]
    with contextlib.suppress(MalformedError):
        mask = protocol.Decoder([MaskMessage]).decode([topic, damaged])
        assert mask.array().shape == (mask.height, mask.width)
