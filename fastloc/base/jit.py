"""Compile functions with Numba, always with the same options.

A *kernel* is a compiled function that Python calls. A *subkernel* is one that only kernels call.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import intrinsic

from fastloc.base.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    return _cached(function, nogil=True)


def non_allocating_kernel(function: Function) -> Function:
    """Compile a kernel that creates no arrays. It skips reference counting, which is slow."""
    return _cached(function, nogil=True, _nrt=False)


def subkernel(function: Function) -> Function:
    """Compile a function that only kernels call. It has no Python wrapper, to compile faster."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined_subkernel(function: Function) -> Function:
    """Compile a subkernel and force inlining: the call costs more than the body."""
    compile = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
    return cast(Function, compile(function))


def _cached(function: Function, **options: bool) -> Function:
    """Compile with Numba's disk cache, or without it if the disk is read-only or full."""
    # Numba checks only the kernel's own file for changes, not the files of its subkernels.
    # It names the cache file after the function, so a new name gives a new cache entry.
    function.__qualname__ += "_" + _source_digest(Path(function.__code__.co_filename).parent)
    compiled = uncached = numba.njit(**_OPTIONS, **options)(function)
    with suppress(RuntimeError):  # no cache folder is writable
        compiled = numba.njit(cache=True, **_OPTIONS, **options)(function)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal compiled
        try:
            return compiled(*arguments)
        except OSError:  # kernels do no I/O, so the cache failed before this one started
            compiled = uncached
            return compiled(*arguments)

    return cast(Function, call)


@cache
def _source_digest(folder: Path) -> str:
    sources = [Path(__file__), *sorted(folder.glob("*.py"))]
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:12]


def _fetch_and_add(typing_context: Any, counter: Any, amount: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(counter)(context, builder, arguments[0])
        return builder.atomic_rmw("add", array.data, arguments[1], "monotonic")

    return numba.int64(counter, numba.int64), generate


# fetch_and_add(counter, amount) adds to counter[0] atomically, and returns the previous value.
fetch_and_add = intrinsic(_fetch_and_add)


@cache
def _log_compiling_once() -> None:
    log.info("Compiling the trainer for this machine; later runs reuse the result.")


class _CompileListener(event.Listener):  # type: ignore[misc]
    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__  # None for generated code
        if module and module.startswith("fastloc."):
            _log_compiling_once()

    def on_end(self, compilation: Any) -> None:
        """Do nothing. Numba requires a listener to have this method."""


event.register("numba:compile", _CompileListener())
