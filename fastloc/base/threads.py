"""Threads for work that releases the GIL. No pool outlives its call, so forking is safe."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from fastloc.base.checks import check_count

Item = TypeVar("Item")

_LEAST_ROWS = 1024  # fewer are done before a thread has started
_MOST_ROWS = 1 << 16  # so that an interrupt is soon noticed, and threads finish together


def run_in_ranges(work: Callable[[int, int], None], rows: int, threads: int) -> None:
    """Call `work(start, stop)` on ranges that cover the rows."""
    threads = check_count("threads", threads)
    size = _MOST_ROWS if threads == 1 else min(max(rows // (4 * threads), _LEAST_ROWS), _MOST_ROWS)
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
    """The same items, each made on another thread while the one before it is in use."""
    from concurrent.futures import ThreadPoolExecutor

    item = next(items, None)
    with ThreadPoolExecutor(1) as pool:
        while item is not None:
            coming = pool.submit(next, items, None)
            yield item
            item = coming.result()
