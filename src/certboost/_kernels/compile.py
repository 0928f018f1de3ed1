"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from certboost._progress import report_progress

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` on first use, without the GIL, and cache it on disk where possible."""
    compiled = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    if not numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        try:
            compiled.enable_caching()
        except RuntimeError:  # No folder is writable, so every process compiles for itself.
            return cast(Function, compiled)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """Compile a small function that only other kernels in the same file call."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return cast(Function, numba.njit(function, nogil=True, error_model="numpy", **options))


class _CompileNotice(event.Listener):
    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"].py_func.__module__.startswith("certboost."):
            report_progress("Compiling for this machine (first use only)", 0, 0)

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
