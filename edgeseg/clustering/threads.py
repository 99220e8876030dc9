"""Shares a frame's rows among threads. Kernels release the GIL, and idle threads sleep."""

import contextlib
import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, lru_cache
from itertools import pairwise
from typing import TypeVar

Job = TypeVar("Job")
Band = tuple[int, int]
"""A first row, which is even, and the row after the last."""

# With less work than this for each, waking a thread takes about as long as it saves.
BAND_PIXELS = 100_000


@lru_cache
def bands(shape: tuple[int, ...], threads: int) -> tuple[Band, ...]:
    height, width = shape
    count = max(1, min(threads, height * width // BAND_PIXELS, height // 2))
    return tuple(pairwise([*(height * index // count // 2 * 2 for index in range(count)), height]))


def share(work: Callable[[Job], object], jobs: Sequence[Job]) -> None:
    """Do the jobs side by side. The caller takes over any that a busy machine has not yet started."""
    if len(jobs) == 1:
        work(jobs[0])
        return
    waiting = deque(jobs)

    def drain() -> None:
        while True:
            try:
                job = waiting.popleft()
            except IndexError:
                return
            work(job)

    helpers: list[Future[None]] = []
    with contextlib.suppress(RuntimeError):  # Once the main thread has ended, pools take no more work.
        helpers.extend(_pool(os.getpid()).submit(drain) for _ in jobs[1:])
    drain()
    for helper in helpers:
        if not helper.cancel():
            helper.result()


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One for each process, because a fork inherits the pool but not its threads."""
    return ThreadPoolExecutor(thread_name_prefix="clustering")
