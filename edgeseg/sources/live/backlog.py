"""Tell a stream's old frames from its fresh ones."""

import math

from edgeseg.sources.live.camera import STALE_S


class Backlog:
    """Compares the stream's clock with ours. A frame's lag is how much later it came than the promptest did.

    Some streams carry no times, so FFmpeg invents them at 25 a second, and some clocks pause or restart. Lag
    that remains although the reader has to wait for each frame is the clock's fault, and is forgiven.
    """

    def __init__(self, opened_s: float) -> None:
        self._opened_s = opened_s
        self._offset_s: float | None = None
        self._lag_s = 0.0
        self._promptest_s = math.inf
        self.unforgiven_s = 0.0
        """The last frame's lag, for a stream whose clock is known to be true."""

    def is_stale(self, stream_s: float, arrived_s: float, waited: bool) -> bool:
        self._promptest_s = min(self._promptest_s, arrived_s - stream_s)
        self.unforgiven_s = arrived_s - stream_s - self._promptest_s
        if self._offset_s is None:
            self._offset_s = self._opened_s - stream_s
        previous_s, self._lag_s = self._lag_s, arrived_s - stream_s - self._offset_s
        growth_s = self._lag_s - previous_s
        after_a_gap = growth_s > STALE_S >= previous_s
        if self._lag_s < 0 or (self._lag_s > STALE_S and waited and growth_s >= 0 and not after_a_gap):
            self._offset_s, self._lag_s = arrived_s - stream_s, 0.0
        return self._lag_s > STALE_S
