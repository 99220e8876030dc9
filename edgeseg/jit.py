"""The one way that edgeseg compiles a kernel."""

import contextlib
import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

log = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])

# Enough freedom to vectorise sums. "nnan" and "ninf" are left out because NaN marks missing pixels.
FAST_MATH = {"reassoc", "contract", "nsz", "arcp", "afn"}


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and cache on disk.

    numba watches only the kernel's own file for edits, so keep the kernels and constants that it uses there.
    """
    dispatcher = numba.njit(nogil=True, fastmath=FAST_MATH, error_model="numpy")(function)
    # With no writable folder anywhere numba refuses to cache, and each start compiles afresh.
    with contextlib.suppress(RuntimeError):
        dispatcher._cache = _RepairingCache(function)
    return cast(Function, dispatcher)


class _RepairingCache(FunctionCache):  # type: ignore[misc]
    """numba does not sync its cache files, so a pulled battery can leave one that would crash every start."""

    def load_overload(self, signature: object, context: object) -> object:
        try:
            return super().load_overload(signature, context)
        except Exception as error:  # Unpickling damaged bytes can raise anything.
            log.warning("Compiling %s again: its cache is damaged (%r)", self._py_func.__name__, error)
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: object, compiled: object) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception as error:  # A full disk costs the next start some time, and must not stop this one.
            log.warning("Could not cache %s: %s", self._py_func.__name__, error)
