"""The one way in which kernels are compiled."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast
from zlib import crc32

import numba
import numpy as np
from numba.core import event
from numba.extending import register_jitable

from certboost._base.progress import report_progress

Function = TypeVar("Function", bound=Callable[..., Any])

_SOURCES = tuple(crc32(path.read_bytes()) for path in sorted(Path(__file__).parent.glob("*.py")))
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# Counting references to slices costs more than the short loops over them, and slows compilation.
_LEAN: dict[str, Any] = {**_OPTIONS, "_nrt": False}


def kernel(function: Function) -> Function:
    """Compile `function` on first use, without the GIL, and cache it on disk where possible."""
    return cast(Function, _cached(numba.njit(function, **_OPTIONS)))


def lean_kernel(function: Function) -> Function:
    """A kernel that allocates nothing: its caller passes in all the memory that it uses."""
    return cast(Function, _cached(numba.njit(function, **_LEAN)))


def inline(function: Function) -> Function:
    """Compile a small function that only other kernels call."""
    return register_jitable(forceinline=True, **_LEAN)(function)


def subroutine(function: Function) -> Function:
    """Like `inline`, for a function that is too large to copy into each of its callers."""
    return register_jitable(**_LEAN)(function)


def _cached(compiled: Any) -> Any:
    with suppress(RuntimeError):  # No folder is writable, so every process compiles for itself.
        compiled.enable_caching()
    # Numba checks a kernel's own file for changes, but kernels here also call into their siblings.
    with suppress(AttributeError):
        compiled._cache._cache_file._source_stamp = _SOURCES
    return compiled


def read_only(array: Any) -> Any:
    """One array type for the kernels, which would compile again for each other one."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


class _CompileNotice(event.Listener):
    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"].py_func.__module__.startswith("certboost."):
            report_progress("Compiling for this machine (first use only)", 0, 0)

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
