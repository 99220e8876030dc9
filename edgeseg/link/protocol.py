"""What client and aircraft say to each other on the link socket, as docs/protocol.md describes it."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Any, ClassVar

import msgspec
from msgspec import Meta, Struct, field

from edgeseg.records.finding import Hotspot
from edgeseg.records.flight import Entry, FlightLog
from edgeseg.records.messages import VERSION, AlertMessage, MaskMessage, Preview, Stamped, Status
from edgeseg.records.packing import MalformedError, fits_64_bits, pack
from edgeseg.records.pixels import check_size

MAX_REQUEST_BYTES = 16_384
MAX_MESSAGE_BYTES = 16_000_000
MAX_RUNS_SEEN = 100
MAX_CHUNK_BYTES = 32_768
MAX_WINDOW = 16
ALERT_WINDOW = 48
RENEWAL_S = 1.0
"""A client repeats its standing requests this often."""

Count = Annotated[int, Meta(ge=0, le=2**53)]


class Request(Struct, frozen=True, kw_only=True):
    topic: ClassVar[str]
    v: int = VERSION


class Resume(Request, frozen=True, kw_only=True):
    topic: ClassVar[str] = "resume"
    seen: Annotated[dict[str, Count], Meta(max_length=MAX_RUNS_SEEN)] = field(default_factory=dict)
    history: bool = True


class WantAlerts(Request, frozen=True, kw_only=True):
    topic: ClassVar[str] = "alerts"
    flight: str
    after: Count


class WantFrames(Request, frozen=True, kw_only=True):
    topic: ClassVar[str] = "frames"
    flight: str
    after: Count = 0
    masks: bool = True
    previews: bool = False
    window: Annotated[int, Meta(ge=0, le=MAX_WINDOW)] = 0


class WantChanges(Request, frozen=True, kw_only=True):
    topic: ClassVar[str] = "catalogue"
    flight: str
    after: Count = 0
    busy: bool = False


class WantLog(Request, frozen=True, kw_only=True):
    topic: ClassVar[str] = "log"
    flight: str
    start: Count = 0


class WantEvidence(Request, frozen=True, kw_only=True):
    topic: ClassVar[str] = "evidence"
    flight: str
    finding: Count
    offset: Count = 0
    size: Annotated[int, Meta(ge=1, le=MAX_CHUNK_BYTES)] = 4096


class Resumed(Stamped, frozen=True, kw_only=True):
    topic: ClassVar[str] = "resumed"
    after: Count
    skipped: dict[str, int]


class Changes(Stamped, frozen=True, kw_only=True):
    topic: ClassVar[str] = "changes"
    entries: list[Entry]
    revision: Count


class LogPiece(Stamped, frozen=True, kw_only=True):
    topic: ClassVar[str] = "log-piece"
    log: FlightLog | None
    start: int
    more: bool


class Chunk(Stamped, frozen=True, kw_only=True):
    topic: ClassVar[str] = "chunk"
    finding: int
    view: str = ""
    hotspot: Hotspot | None = None
    offset: int = 0
    total: int = 0
    data: bytes = b""


Reply = MaskMessage | Preview | AlertMessage | Status | Resumed | Changes | LogPiece | Chunk
Parts = tuple[bytes, bytes]


def encode(message: Request | Reply) -> Parts:
    return message.topic.encode(), pack(message)


class Decoder:
    """Takes only the given kinds of message."""

    def __init__(self, kinds: Iterable[Any]) -> None:
        self._decoders = {kind.topic.encode(): msgspec.msgpack.Decoder(kind) for kind in kinds}

    def decode(self, parts: Sequence[bytes]) -> Any:
        if len(parts) != 2 or parts[0] not in self._decoders:
            raise MalformedError("not a known topic and one body")
        try:
            message = self._decoders[parts[0]].decode(parts[1])
            if isinstance(message, MaskMessage | Preview):
                check_size(message.width, message.height)
        except (ValueError, RecursionError) as error:
            raise MalformedError(f"{parts[0].decode()}: {error}") from None
        if isinstance(message, AlertMessage) and not all(
            map(fits_64_bits, (message.number, message.finding))
        ):
            raise MalformedError("alert: a number is out of range")
        if message.v != VERSION:
            raise MalformedError(f"protocol version {message.v}, where this edgeseg speaks {VERSION}")
        return message
