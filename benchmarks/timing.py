"""Time several contenders side by side."""

import time

import numpy as np


class Lap(float):
    """A time in seconds. Work that times itself returns one, and `seconds` then uses it."""


def seconds(work):
    """Call `work`, and return the seconds that it took."""
    start = time.perf_counter()
    result = work()
    elapsed = time.perf_counter() - start
    return result if isinstance(result, Lap) else elapsed


def on_cpu(work):
    """Wrap `work` so that it is timed in CPU time, which other programs hardly affect."""

    def timed():
        start = time.process_time()
        work()
        return Lap(time.process_time() - start)

    return timed


def race(contenders, rounds=7, warm=0.0):
    """Time several contenders side by side, and return each one's median seconds per item.

    `contenders` maps each name to `(work, n_items)`. They take turns for `rounds` rounds after one
    warm-up round, so that changes in clock speed affect them equally. Before its turn, each also
    runs untimed for `warm` seconds, to refill the caches.
    """

    def lap(work, items):
        ready = time.perf_counter() + warm
        while time.perf_counter() < ready:
            work()
        return seconds(work) / items

    laps = [[lap(*contender) for contender in contenders.values()] for _ in range(rounds + 1)]
    return dict(zip(contenders, np.median(laps[1:], axis=0), strict=True))


def each(call, inputs):
    """Return a contender for `race` that calls `call` once for each input."""

    def work():
        for one in inputs:
            call(one)

    return work, len(inputs)
