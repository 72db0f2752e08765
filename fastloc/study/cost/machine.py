"""The machine that a study runs on: its name, caches, memory and cores."""

import ctypes
import getpass
import os
import platform
import re
import sys
import tempfile
import threading
import time
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

import fastloc

Result = TypeVar("Result")

_CPUS = Path("/sys/devices/system/cpu")
_USUAL_CACHE_BYTES = 32 << 20
_one_run_per_process = threading.Lock()  # threads would share the interpreter and its CPU clock


def cpu_name() -> str:
    """Return the processor's model name."""
    named = re.search(r"model name\s*: (.+)", _text(Path("/proc/cpuinfo")))
    return named[1] if named else platform.processor() or platform.machine()


def versions() -> dict[str, str]:
    """Return the versions of Python, fastloc and the libraries that affect results."""
    libraries = {name: version(name) for name in ("numpy", "numba", "scipy", "scikit-learn")}
    return {"fastloc": fastloc.__version__, "python": platform.python_version()} | libraries


def governor() -> str | None:
    """Return Linux's policies for the clock frequency of the cores that this process may use."""
    files = (_CPUS / f"cpu{cpu}/cpufreq/scaling_governor" for cpu in _allowed_cpus())
    return ", ".join(sorted({_text(file).strip() for file in files} - {""})) or None


def load() -> float | None:
    """Return the load average of the last minute for each core. Windows has none."""
    return round(os.getloadavg()[0] / (os.cpu_count() or 1), 2) if sys.platform != "win32" else None


def largest_cache_bytes() -> int:
    """Return the size of the processor's largest cache, or a typical size if unknown."""
    sizes = [re.match(r"\d+(?=K)", _text(size)) for size in _CPUS.glob("cpu0/cache/index*/size")]
    return max((int(size[0]) << 10 for size in sizes if size), default=_USUAL_CACHE_BYTES)


def timed_with_peak_memory(work: Callable[[], Result]) -> tuple[Result, float, int]:
    """Call `work`. Return its result, its seconds, and the peak memory that it added."""
    resident = _restart_peak_memory()
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    if resident is not None:
        return result, seconds, max(_peak_resident_bytes() - resident, 0)
    # Tracing slows the work down, so it gets a run of its own.
    tracemalloc.start()
    try:
        work()
        return result, seconds, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@contextmanager
def exclusive_core() -> Iterator[None]:
    """Wait for a physical core that no other run has locked, and pin this process to it."""
    from filelock import FileLock, Timeout

    allowed = _allowed_cpus()
    cores = {_first_sibling(cpu): cpu for cpu in allowed}
    stem = Path(tempfile.gettempdir(), f"fastloc-{getpass.getuser()}-core")
    with _one_run_per_process:
        while True:
            for core, cpu in cores.items():
                try:
                    held = FileLock(f"{stem}-{core}.lock").acquire(blocking=False)
                except Timeout:
                    continue
                with held:
                    _run_on({cpu})
                    try:
                        yield
                    finally:
                        _run_on(allowed)
                return
            time.sleep(0.1)


def _allowed_cpus() -> set[int]:
    return os.sched_getaffinity(0) if sys.platform == "linux" else set(range(os.cpu_count() or 1))


def _run_on(cpus: set[int]) -> None:
    if sys.platform == "linux":
        os.sched_setaffinity(0, cpus)


def _first_sibling(cpu: int) -> int:
    """Return the core's first hyperthread. All hyperthreads of a core share one lock."""
    first = re.match(r"\d+", _text(_CPUS / f"cpu{cpu}/topology/thread_siblings_list"))
    return int(first[0]) if first else cpu


def _restart_peak_memory() -> int | None:
    """Reset Linux's peak memory to the current use, and return that; None if impossible."""
    if sys.platform != "linux":
        return None
    with suppress(AttributeError):  # only glibc has it
        ctypes.CDLL(None).malloc_trim(0)  # or reused free pages would not be counted
    try:
        Path("/proc/self/clear_refs").write_text("5")
    except OSError:
        return None
    return _peak_resident_bytes()


def _peak_resident_bytes() -> int:
    return int(_text(Path("/proc/self/status")).partition("VmHWM:")[2].split()[0]) << 10


def _text(path: Path) -> str:
    try:
        return path.read_text()
    except OSError:
        return ""
