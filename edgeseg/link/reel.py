"""The frames on offer to clients, each encoded once at most, and only if someone wants it."""

from collections import deque
from collections.abc import Callable

from edgeseg.link.protocol import Parts, encode
from edgeseg.records.messages import MaskMessage, Preview

MAX_STILLS, MAX_STILL_BYTES = 2000, 16_000_000
STALE_S = 1.0


class Shot:
    """One processed frame."""

    def __init__(
        self,
        seq: int,
        made_s: float,
        still: bool,
        mask: Callable[[], MaskMessage],
        preview: Callable[[bool], Preview],
    ) -> None:
        self.seq, self.made_s, self.still = seq, made_s, still
        self._mask: Parts | Callable[[], MaskMessage] = mask
        self._make_preview: Callable[[bool], Preview] | None = preview
        self._previews: dict[bool, list[Parts]] = {}

    def mask(self) -> Parts:
        if callable(self._mask):
            self._mask = encode(self._mask())
        return self._mask

    def preview(self, small: bool = False) -> list[Parts]:
        """One message, or none after `keep_only_mask`."""
        if self._make_preview and small not in self._previews:
            self._previews[small] = [encode(self._make_preview(small))]
        return self._previews.get(small, [])

    def keep_only_mask(self) -> None:
        """Let go of the pixels."""
        self.mask()
        self._make_preview = None


class Reel:
    """A video's newest frame supersedes the rest. Each still is a scene, so its mask waits its turn."""

    def __init__(self) -> None:
        self._newest: Shot | None = None
        self._stills: deque[tuple[int, Parts]] = deque()
        self._still_bytes = 0

    def add(self, shot: Shot) -> None:
        self._newest = shot
        if shot.still:
            self._stills.append((shot.seq, shot.mask()))
            self._still_bytes += len(shot.mask()[1])
        while len(self._stills) > MAX_STILLS or self._still_bytes > MAX_STILL_BYTES:
            self._still_bytes -= len(self._stills.popleft()[1][1])

    def has_more(self, after: int, now_s: float) -> bool:
        newest = self._newest
        return bool(newest and newest.seq > after and (newest.still or now_s - newest.made_s < STALE_S))

    def next(self, after: int, masks: bool, previews: bool, small: bool) -> tuple[int, list[Parts]]:
        """The frame for a client that has those up to `after`. Call only if `has_more`."""
        newest = self._newest
        assert newest
        if masks and after + 1 < newest.seq:
            seq, mask = next((still for still in self._stills if still[0] > after), (newest.seq, None))
            if mask and seq < newest.seq:
                return seq, [mask]
        return newest.seq, (newest.preview(small) if previews else []) + ([newest.mask()] if masks else [])
