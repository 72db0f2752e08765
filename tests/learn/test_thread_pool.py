import gc
import signal
import sys
import threading
import time

import pytest

from fastloc.learn.c45.thread_pool import ThreadPool


def halves(span):
    middle = len(span) // 2
    return [(len(part), part) for part in (span[:middle], span[middle:]) if middle]


@pytest.mark.parametrize("size", [1, 4])
def test_every_task_is_finished_once_and_after_its_parts(size):
    finished = []
    with ThreadPool(size) as pool:
        pool.run(range(100), halves, finished.append)
    assert len(set(finished)) == len(finished) == 199
    for position, span in enumerate(finished):
        assert all(part in finished[:position] for _, part in halves(span))


@pytest.mark.parametrize("failure", [MemoryError, KeyboardInterrupt])
def test_a_failure_on_another_thread_or_an_interrupt_stops_them_all(failure):
    finished, first = [], threading.Lock()

    def finish(span):
        finished.append(span)
        time.sleep(0.001)
        if threading.current_thread() is not threading.main_thread() and first.acquire(False):
            if failure is MemoryError:
                raise MemoryError
            signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

    previous = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    try:
        with pytest.raises(failure), ThreadPool(2) as pool:
            pool.run(range(10_000), halves, finish)
    finally:
        signal.signal(signal.SIGUSR1, previous)
    assert len(finished) < 10_000


def interrupt_after(calls):
    """A profile function that raises where a signal's handler can: as a C function returns."""
    remaining = iter(range(calls))

    def profile(frame, event, function):
        if event == "c_return" and next(remaining, None) is None:
            raise KeyboardInterrupt

    return profile


@pytest.fixture
def _without_gc():
    """A collection can swallow the profile function's interrupt, or crash Python 3.11."""
    gc.disable()
    yield
    gc.enable()


@pytest.mark.usefixtures("_without_gc")
def test_an_interrupt_at_any_moment_ends_the_run():
    interrupted = []

    def run(calls):
        with ThreadPool(1) as pool:
            sys.setprofile(interrupt_after(calls))
            try:
                pool.run(range(8), halves, len)
            except KeyboardInterrupt:
                interrupted.append(calls)
            finally:
                sys.setprofile(None)

    for calls in range(60):
        thread = threading.Thread(target=run, args=[calls], daemon=True)
        thread.start()
        thread.join(20)
        assert calls in interrupted
