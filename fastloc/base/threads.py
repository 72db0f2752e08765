"""Splitting a range of rows among threads, for kernels that release the GIL."""

from collections.abc import Callable

from fastloc.base.checks import check_count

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

    # A pool for each call, since one that outlived it would hang in a forked child.
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work_from, starts))
