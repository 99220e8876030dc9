"""The one way that edgeseg compiles a kernel."""

import contextlib
import pickle
import zlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough freedom to vectorise sums. "nnan" and "ninf" are left out because NaN marks missing pixels.
FAST_MATH = {"reassoc", "contract", "nsz", "arcp", "afn"}

_cached_only = ContextVar("cached_only", default=False)


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and cache on disk.

    numba watches only the kernel's own file for edits, so keep the kernels and constants that it uses there.
    """
    dispatcher = numba.njit(nogil=True, fastmath=FAST_MATH, error_model="numpy")(function)
    # With no writable folder anywhere numba refuses to cache, and each start compiles afresh.
    with contextlib.suppress(RuntimeError):
        dispatcher._cache = _RepairingCache(function)
    return cast(Function, dispatcher)


class NotCachedError(Exception):
    """Raised within `cached_only` in place of compiling."""


@contextlib.contextmanager
def cached_only() -> Iterator[None]:
    token = _cached_only.set(True)
    try:
        yield
    finally:
        _cached_only.reset(token)


class _RepairingCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self._cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: object, context: object) -> object:
        compiled = super().load_overload(signature, context)
        if compiled is None and _cached_only.get():
            raise NotCachedError
        return compiled

    def save_overload(self, signature: object, compiled: object) -> None:
        # A full disk or an index beyond repair costs the next start some time, and must not stop this one.
        with contextlib.suppress(Exception):
            super().save_overload(signature, compiled)


class _CheckedFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Cache files that are compiled afresh, never run, unless they are whole and the right ones.

    numba neither syncs nor locks its files: a pulled battery can leave one torn, and two processes that
    compile at once can give one name to different code.
    """

    def load(self, key: object) -> object:
        try:
            if (packed := super().load(key)) is None:
                return None
            stamp, saved_key, compiled = pickle.loads(zlib.decompress(packed))
        except Exception:  # Unpickling damaged bytes can raise anything.
            with contextlib.suppress(OSError):
                self.flush()
            return None
        return compiled if (stamp, saved_key) == (self._source_stamp, key) else None

    def save(self, key: object, compiled: object) -> None:
        # Level 0 adds only zlib's checksum.
        super().save(key, zlib.compress(self._dump((self._source_stamp, key, compiled)), 0))
