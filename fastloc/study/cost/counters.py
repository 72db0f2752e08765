"""Count this thread's instructions with the processor's own counters, on Linux."""

import ctypes
import os
import platform
import struct
import sys
from collections.abc import Callable

INSTRUCTIONS = (0, 1)  # PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS
_PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241, "riscv64": 241}
_USER_CODE_ONLY = 0b110_0000  # exclude_kernel and exclude_hv, which needs no privileges
_TIMES = 0b11  # also read how long the counter was enabled, and how long it ran


def count_events(work: Callable[[], object], event: tuple[int, int] = INSTRUCTIONS) -> int | None:
    """Call `work` and return its count. Most virtual machines have no counter, and give None."""
    if sys.platform != "linux" or platform.machine() not in _PERF_EVENT_OPEN:
        return None
    kind, config = event
    attributes = struct.pack("=IIQ16xQQ16x", kind, 64, config, _TIMES, _USER_CODE_ONLY)
    number, *rest = map(ctypes.c_long, (_PERF_EVENT_OPEN[platform.machine()], 0, -1, -1, 0))
    if (counter := ctypes.CDLL(None).syscall(number, attributes, *rest)) < 0:
        return None
    try:
        before = struct.unpack("=3Q", os.read(counter, 24))[0]
        work()
        after, enabled, running = struct.unpack("=3Q", os.read(counter, 24))
    finally:
        os.close(counter)
    return int(after - before) if running == enabled else None  # or it was shared, and is partial
