"""Where jobs run: here, on several cores, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager

import cv2

from edgeseg.errors import EdgesegError

SCHEDULER_TIMEOUT_S = 10


@contextmanager
def open_executor(jobs: int = 1, scheduler: str | None = None) -> Iterator[Executor]:
    if scheduler is not None:
        from distributed import Client

        try:
            client = Client(scheduler, timeout=SCHEDULER_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise EdgesegError(f"no Dask scheduler at {scheduler}: {error}") from None
        with client:
            yield client.get_executor(pure=False)
        return

    executor: Executor
    if jobs == 1:
        executor = ThreadPoolExecutor(1, initializer=cv2.setNumThreads, initargs=(1,))
    else:
        executor = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _prepare_process)
    try:
        yield executor
    finally:
        executor.shutdown(cancel_futures=True)


def _prepare_process() -> None:
    def leave_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()
