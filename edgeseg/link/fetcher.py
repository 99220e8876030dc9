"""Fetches logs and evidence one small piece at a time, and puts them together. It owns no socket."""

from msgspec import structs

from edgeseg.link.protocol import MAX_CHUNK_BYTES, Changes, Chunk, LogPiece, WantEvidence, WantLog
from edgeseg.records.flight import LOG, Cursor, Evidence, Waypoint
from edgeseg.records.frame import Frame
from edgeseg.records.messages import EvidenceMessage, LogMessage
from edgeseg.records.packing import MalformedError
from edgeseg.records.pixels import Mask
from edgeseg.records.view import MAX_VIEW_BYTES, unpack_view

MIN_CHUNK_BYTES = 2048
CHUNK_TIME_S = 0.04
"""Chunks grow until they take about this long, which is all that one can delay an alert."""
MAX_WAYPOINTS = 1_000_000

Key = tuple[str, int]


class Fetcher:
    def __init__(self, cursor: Cursor) -> None:
        self.asked_s: float | None = None
        """When the request that is still unanswered went out."""
        self._cursor = cursor
        self._wanted: dict[Key, None] = {}
        self._current: Key | None = None
        self._chunk_bytes = 2 * MIN_CHUNK_BYTES
        self._view, self._data = "", bytearray()
        self._unpacked: tuple[str, Frame, Mask] | None = None
        self._paths: dict[str, list[Waypoint]] = {}

    @property
    def busy(self) -> bool:
        return bool(self._wanted or self._current)

    def want(self, flight: str, finding: int) -> None:
        """The latest wish is served first, so today's findings do not wait for last year's."""
        self._wanted.pop((flight, finding), None)
        self._wanted[flight, finding] = None

    def note(self, changes: Changes) -> None:
        for entry in changes.entries:
            if self._cursor.versions.get(entry.flight, {}).get(entry.finding) != entry.version:
                self.want(entry.flight, entry.finding)

    def next_request(self, now_s: float) -> WantLog | WantEvidence | None:
        if self.asked_s is not None or not self.busy:
            return None
        self._current = self._current or self._wanted.popitem()[0]
        self.asked_s = now_s
        flight, finding = self._current
        if finding == LOG:
            return WantLog(flight=flight, start=len(self._paths.get(flight, ())))
        return WantEvidence(flight=flight, finding=finding, offset=len(self._data), size=self._chunk_bytes)

    def add_piece(self, piece: LogPiece, flying: str) -> LogMessage | None:
        """Only the path of the flight that is `flying` can grow, so only that one is kept to build on."""
        path = self._paths.get(piece.flight, [])
        if (piece.flight, LOG) != self._current or piece.start != len(path):
            return None
        self.asked_s = None
        self._paths[piece.flight] = path
        path += piece.log.path if piece.log else []
        if piece.more and len(path) < MAX_WAYPOINTS:
            return None
        self._paths = {flight: path for flight, path in self._paths.items() if flight == flying}
        self._current = None
        if piece.log is None:
            return None
        log = structs.replace(piece.log, path=list(path))
        self._cursor.versions.setdefault(piece.flight, {})[LOG] = log.version
        return LogMessage(aircraft=piece.aircraft, time_ns=piece.time_ns, flight=piece.flight, log=log)

    def add_chunk(self, chunk: Chunk, now_s: float) -> EvidenceMessage | None:
        if (chunk.flight, chunk.finding) != self._current or self.asked_s is None:
            return None
        quick = now_s - self.asked_s < CHUNK_TIME_S
        size = self._chunk_bytes * 2 if quick else self._chunk_bytes * 3 // 4
        self._chunk_bytes, self.asked_s = min(max(size, MIN_CHUNK_BYTES), MAX_CHUNK_BYTES), None

        evidence = None
        if chunk.hotspot:
            if not (unpacked := self._assemble(chunk)):
                return None
            evidence = Evidence(*unpacked, chunk.hotspot)
            self._cursor.versions.setdefault(chunk.flight, {})[chunk.finding] = chunk.view
        self._current, self._data = None, bytearray()
        return EvidenceMessage(
            aircraft=chunk.aircraft,
            time_ns=chunk.time_ns,
            flight=chunk.flight,
            finding=chunk.finding,
            evidence=evidence,
        )

    def _assemble(self, chunk: Chunk) -> tuple[Frame, Mask] | None:
        if self._unpacked and self._unpacked[0] == chunk.view:
            return self._unpacked[1:]
        if chunk.view != self._view:  # A better view has replaced the one that was on its way.
            self._view, self._data = chunk.view, bytearray()
        if chunk.offset != len(self._data):
            return None
        self._data += chunk.data
        if chunk.data and len(self._data) < chunk.total <= MAX_VIEW_BYTES:
            return None
        try:
            frame, mask = unpack_view(bytes(self._data))
        except MalformedError:
            self._current, self._data = None, bytearray()
            raise
        self._unpacked = chunk.view, frame, mask
        return frame, mask
