"""What a client receives. On the wire each is two parts: its topic, and its fields as a MessagePack map."""

from typing import Any, ClassVar, Literal

from msgspec import Struct, field, structs

from edgeseg.records.calibration import Calibration
from edgeseg.records.finding import Alert, Hotspot
from edgeseg.records.flight import Evidence, FlightLog
from edgeseg.records.health import Health
from edgeseg.records.packing import unpack_mask
from edgeseg.records.pixels import Mask

VERSION = 1

DiskState = Literal["ok", "low", "slow", "full", "read-only", "damaged", "failed"]
State = Literal["connecting", "link down", "refused", "camera down", "nothing found", "faults found", "ended"]


class Stamped(Struct, frozen=True, kw_only=True):
    v: int = VERSION
    aircraft: str
    time_ns: int
    flight: str


class MaskMessage(Stamped, frozen=True, kw_only=True):
    topic: ClassVar[str] = "mask"
    seq: int
    """Counts the flight's processed frames from 1."""
    width: int
    height: int
    bits: bytes
    hotspots: list[Hotspot] = field(default_factory=list)
    origin: str = ""

    def array(self) -> Mask:
        return unpack_mask(self.bits, self.width, self.height)


class Preview(Stamped, frozen=True, kw_only=True):
    topic: ClassVar[str] = "preview"
    seq: int
    width: int
    height: int
    """The size of the frame. The picture of a large frame is smaller."""
    jpeg: bytes
    black: float
    white: float
    """The values of grey 0 and grey 255. Those between lie on a straight line."""
    celsius: bool
    """Whether black and white are in degrees Celsius, rather than in counts."""


class AlertMessage(Alert, frozen=True, kw_only=True):
    topic: ClassVar[str] = "alert"
    v: int = VERSION
    aircraft: str
    flight: str
    number: int
    """Counts from 1 within the aircraft's store, across flights."""
    run: str
    """The flight that gave the number. It is not `flight` where it closes what a crash left open."""
    calibration: Calibration | None = None
    """As in force when the alert was made. It can change within a flight."""

    @classmethod
    def of(cls, alert: Alert, **fields: Any) -> "AlertMessage":
        return cls(**structs.asdict(alert) | fields)

    @property
    def alert(self) -> Alert:
        return Alert(**{name: getattr(self, name) for name in Alert.__struct_fields__})


class Status(Health, frozen=True, kw_only=True):
    topic: ClassVar[str] = "status"
    v: int = VERSION
    aircraft: str
    time_ns: int
    flight: str
    disk: DiskState = "ok"
    disk_detail: str = ""
    disk_free_mb: int | None = None
    last_alert: int = 0
    clients: int = 0
    subscribers: int = 0
    malformed: int = 0
    refused: int = 0
    """Connections turned away for their key, or for want of room."""


class LogMessage(Stamped, frozen=True, kw_only=True):
    """A flight's whole log as it now stands, put together by the client."""

    topic: ClassVar[str] = "log"
    log: FlightLog


class EvidenceMessage(Stamped, frozen=True, kw_only=True):
    """A finding's best view so far, put together by the client."""

    topic: ClassVar[str] = "evidence"
    finding: int
    evidence: Evidence | None
    """None if the aircraft has none."""


class LinkState(Struct, frozen=True):
    """The client's own word on why it is, or is not, receiving alerts."""

    topic: ClassVar[str] = "link"
    state: State
    detail: str = ""
    lasting: bool = False
    """Trying again will not help until someone changes the keys or the address."""


Message = MaskMessage | Preview | AlertMessage | Status | LogMessage | EvidenceMessage | LinkState
