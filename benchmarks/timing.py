"""What the benchmarks share: side-by-side timing, the public surveys and Markdown tables."""

import os
import time
from itertools import chain
from pathlib import Path

import numpy as np

from fastloc.base.text import duration as duration

DATA = Path(os.environ.get("FASTLOC_DATA", Path(__file__).parents[2] / "shared" / "data"))

SITES = {
    "UJIIndoorLoc": ("ujiindoorloc/trainingData.csv.gz", "ujiindoorloc/validationData.csv.gz"),
    "CETC331": ("cetc331/Training_CETC331.csv.gz", "cetc331/Testing_CETC331.csv.gz"),
    "DSI1": ("dsi1/train.csv.gz", "dsi1/test.csv.gz"),
    "LIB1": ("lib1/train.csv.gz", "lib1/test.csv.gz"),
    "TUT1": ("tut1/train.csv.gz", "tut1/test.csv.gz"),
    "TUT3": ("tut3/train.csv.gz", "tut3/test.csv.gz"),
    "TUT6": ("tut6/train.csv.gz", "tut6/test.csv.gz"),
}
OTHER_SITES = {
    "Mannheim": ("mannheim/offline.final.trace.txt.gz", "mannheim/online.final.trace.txt.gz"),
    "Miskolc": ("miskolc/train.csv", "miskolc/test.csv"),
}


def read_site(name):
    """A public site's training survey and test survey."""
    import fastloc

    return tuple(fastloc.read(DATA / file) for file in (SITES | OTHER_SITES)[name])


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


def print_table(header, rows):
    """Print a Markdown table."""
    for row in chain([header, ["---"] * len(header)], rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print(flush=True)


def versus(ours, *peers):
    """Format our time, and each peer's time with its ratio to ours."""
    ratios = (f"{peer / ours:,.{0 if peer > 20 * ours else 1}f}×" for peer in peers)
    return [
        duration(ours),
        *(f"{duration(peer)} ({ratio})" for peer, ratio in zip(peers, ratios, strict=True)),
    ]
