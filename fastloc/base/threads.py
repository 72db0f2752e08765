"""Run work that releases the GIL on threads. Each call ends its threads, so forking is safe."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from fastloc.base.checks import check_count

Item = TypeVar("Item")

_MIN_ROWS = 1024  # fewer rows take less time than starting a thread
_MAX_ROWS = 1 << 16  # keeps Ctrl-C responsive, and balances the load among threads


def run_in_ranges(work: Callable[[int, int], None], rows: int, threads: int) -> None:
    """Split `range(rows)` into parts, and call `work(start, stop)` for each part on a thread."""
    threads = check_count("threads", threads)
    size = _MAX_ROWS if threads == 1 else min(max(rows // (4 * threads), _MIN_ROWS), _MAX_ROWS)
    starts = range(0, rows, size)

    def work_from(start: int) -> None:
        work(start, min(start + size, rows))

    if threads == 1 or len(starts) == 1:
        for start in starts:
            work_from(start)
        return

    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work_from, starts))


def prefetched(items: Iterator[Item]) -> Iterator[Item]:
    """Yield the items. Another thread produces the next item while the current one is in use."""
    from concurrent.futures import ThreadPoolExecutor

    item = next(items, None)
    with ThreadPoolExecutor(1) as pool:
        while item is not None:
            future = pool.submit(next, items, None)
            yield item
            item = future.result()
