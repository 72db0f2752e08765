"""The one way that fastloc compiles a Numba function."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event
from numba.extending import intrinsic

from fastloc.base.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function that Python calls: without the GIL, and cached on disk if possible."""
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # no folder is writable
        compiled._cache = _DiskCache(function)
    return cast(Function, compiled)


def subkernel(function: Function) -> Function:
    """Compile a function that only kernels call. Leaving out its Python wrapper saves JIT time."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(error_model="numpy", **options)(function))


def borrowing(compiled: Function) -> Function:
    """Mark a kernel that allocates nothing, so that it and its callees count no references."""
    cast(Any, compiled).targetoptions["_nrt"] = False
    return compiled


def inlined(compiled: Function) -> Function:
    """Mark a subkernel that does less work than passing its arguments would be."""
    cast(Any, compiled).targetoptions["forceinline"] = True
    return compiled


def _fetch_and_add(typing_context: Any, counter: Any, amount: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(counter)(context, builder, arguments[0])
        return builder.atomic_rmw("add", array.data, arguments[1], "monotonic")

    return numba.int64(counter, numba.int64), generate


# fetch_and_add(counter, amount) adds to counter[0] atomically, and returns what it held before.
fetch_and_add = intrinsic(_fetch_and_add)


class _DiskCache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's own watches only the kernel's file, not its callees', and fails on a full disk."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = _digest_of_sources(
            Path(function.__code__.co_filename).parent
        )

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled)


@cache
def _digest_of_sources(folder: Path) -> bytes:
    sources = [Path(__file__), *sorted(folder.glob("*.py"))]
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).digest()


@cache
def _explain_the_wait() -> None:
    log.info("Compiling the trainer for this machine; later runs reuse the result.")


class _CompileListener(event.Listener):  # type: ignore[misc]
    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__  # None for generated code
        if module and module.startswith("fastloc."):
            _explain_the_wait()

    def on_end(self, compilation: Any) -> None:
        """Only the start is of interest."""


event.register("numba:compile", _CompileListener())
