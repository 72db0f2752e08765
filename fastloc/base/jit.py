"""The one way that fastloc compiles a Numba function."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from fastloc.base.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls: without the GIL, and cached on disk if possible."""
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # no folder is writable
        compiled.enable_caching()
    return cast(Function, compiled)


def subkernel(function: Function) -> Function:
    """Compile a function that only kernels call. Leaving out its Python wrapper saves JIT time."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))


@cache
def _explain_the_wait() -> None:
    log.info("Compiling the trainer for this machine; later runs reuse the result.")


class _CompileListener(event.Listener):  # type: ignore[misc]
    def on_start(self, compilation: Any) -> None:
        if compilation.data["dispatcher"].py_func.__module__.startswith("fastloc."):
            _explain_the_wait()

    def on_end(self, compilation: Any) -> None:
        """Only the start is of interest."""


event.register("numba:compile", _CompileListener())
