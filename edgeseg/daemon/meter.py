"""Frame rate and latency over the last few seconds."""

from collections import deque

WINDOW_S = 5.0


class Meter:
    def __init__(self) -> None:
        self.frames = 0
        self.budget_misses = 0
        self._recent: deque[tuple[float, float]] = deque()

    def add(self, now_s: float, latency_s: float, over_budget: bool) -> None:
        self.frames += 1
        self.budget_misses += over_budget
        self._recent.append((now_s, latency_s))

    def read(self, now_s: float) -> tuple[float, float | None, float | None]:
        """Frames a second, then the median and 99th-percentile latency in milliseconds."""
        while self._recent and self._recent[0][0] < now_s - WINDOW_S:
            self._recent.popleft()
        if not self._recent:
            return 0.0, None, None
        latencies_ms = sorted(1e3 * latency_s for _, latency_s in self._recent)
        count, span_s = len(latencies_ms), now_s - self._recent[0][0]
        fps = (count - 1) / span_s if count > 1 and span_s > 0 else 0.0
        return round(fps, 1), round(latencies_ms[count // 2], 2), round(latencies_ms[count * 99 // 100], 2)
