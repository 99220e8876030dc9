"""What the benchmarks share."""

import itertools
import time
from collections.abc import Callable, Iterable, Iterator

from msgspec import structs

from edgeseg import Frame
from edgeseg.sources.simulator import Simulator


def simulated(count: int, start: int = 0, **settings) -> list[Frame]:
    simulator = Simulator(**settings)
    return [simulator.frame(index) for index in range(start, start + count)]


def to_and_fro(clip: list[Frame], fps: float = 30) -> Iterator[Frame]:
    """Endless, and never a cut."""
    for index, frame in enumerate(itertools.cycle([*clip, *clip[-2:0:-1]])):
        yield structs.replace(frame, time_s=index / fps, time_ns=0)


def as_camera(frames: Iterable[Frame], fps: float) -> Iterator[Frame]:
    """Each frame at its time, and stamped with it. A late reader gets the newest, as from a real camera."""
    start_s = time.monotonic()
    for index, frame in enumerate(frames, 1):
        due_s = start_s + index / fps
        if time.monotonic() < due_s + 1 / fps:
            time.sleep(max(due_s - time.monotonic(), 0))
            yield structs.replace(
                frame, time_s=due_s, time_ns=time.time_ns() - round(1e9 * (time.monotonic() - due_s))
            )


def processor_s(work: Callable[[], object]) -> float:
    """Of all this process's threads."""
    start_s = time.process_time()
    work()
    return time.process_time() - start_s
