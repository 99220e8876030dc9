"""Reading the store from a thread that must not hang along with the disk."""

import threading
from collections.abc import Callable
from concurrent import futures
from typing import Any, TypeVar

from edgeseg.store.database import DiskError
from edgeseg.store.store import Store

PATIENCE_S = 0.2

Answer = TypeVar("Answer")


class History:
    def __init__(self, store: Store) -> None:
        self.trouble: DiskError | None = None
        """The last thing that went wrong in reading."""
        self._store = store
        self._latest: futures.Future[Any] | None = None

    def read(self, question: Callable[[Store], Answer]) -> Answer | None:
        """None if the store cannot be read. Raises TimeoutError if the disk is slow: ask again later."""
        if self._is_busy():
            raise TimeoutError
        self._latest = answer = futures.Future[Answer | None]()
        # Not an executor, whose threads keep the process from ending.
        threading.Thread(target=self._ask, args=(question, answer), name="history", daemon=True).start()
        if not futures.wait([answer], PATIENCE_S).done:
            raise TimeoutError
        return answer.result()

    def close(self) -> None:
        if not self._is_busy():
            self._store.close()

    def _is_busy(self) -> bool:
        return self._latest is not None and not self._latest.done()

    def _ask(self, question: Callable[[Store], Answer], answer: futures.Future[Answer | None]) -> None:
        try:
            answer.set_result(question(self._store))
        except DiskError as error:
            self.trouble = error
            answer.set_result(None)
        except Exception as error:
            answer.set_exception(error)
