"""The cost of each way to call a model."""

import ctypes
from pathlib import Path

import numba
import numpy as np

import fastloc
from benchmarks import targets
from benchmarks.peers.embedding import shared_library
from benchmarks.sites import read_site
from benchmarks.timing import race

FOLDER = Path("site")


C_LOOPS = """
#include "fastloc_site.h"
#include "runtime/floc_fix.h"

double by_export(const fastloc_reading *readings, const int64_t *starts, const double *headings,
                 size_t scans)
{
    uint8_t scratch[SITE_SCRATCH_BYTES(64)];
    fastloc_fix fix;
    double sum = 0;
    for (size_t at = 0; at < scans; at++) {
        uint32_t count = starts[at + 1] - starts[at];
        fastloc_window window = {readings + starts[at], count, 1, headings[at]};
        site_locate_window(site_model(), &window, scratch, sizeof scratch, &fix);
        sum += fix.x;
    }
    return sum;
}

typedef int (*const handle)(const void *, const float *, uint32_t, uint32_t, float, floc_fix *);

double by_handle(handle *model, const float *rows, size_t aps, const double *headings, size_t scans)
{
    floc_fix fix;
    double sum = 0;
    for (size_t at = 0; at < scans; at++) {
        (*model)(model, rows + at * aps, 1, 0, headings[at], &fix);
        sum += fix.x;
    }
    return sum;
}
"""


@numba.njit
def by_numba(model, rows, headings):
    total = 0.0
    for at in range(len(rows)):
        total += model.locate(rows[at], headings[at]).x
    return total


def calls_of(model, test, folder):
    """The time of each way to call, on the same shuffled scans."""
    fastloc.export_c(model, folder)
    library = shared_library(folder / f"{model.method}.so", C_LOOPS, *targets.sources(folder))
    library.by_export.restype = library.by_handle.restype = ctypes.c_double
    rows, headings, count = test.rss.astype("f4"), test.heading.astype(float), len(test)
    starts, readings = test.readings.starts, targets.readings_of(test)
    handle, aps, scans = map(ctypes.c_size_t, (model._handle, rows.shape[1], count))
    loops = {
        "c_bssids_s": lambda: library.by_export(
            readings.ctypes, starts.ctypes, headings.ctypes, scans
        ),
        "c_array_s": lambda: library.by_handle(handle, rows.ctypes, aps, headings.ctypes, scans),
        "numba_s": lambda: by_numba(model, rows, headings),
    }
    assert len({loop() for loop in loops.values()}) == 1
    fix, pairs = fastloc.Fix(), list(zip(rows, headings.tolist(), strict=True))

    def reusing():
        for row, heading in pairs:
            model.locate(row, heading, fix)

    contenders = {name: (loop, count) for name, loop in loops.items()}
    return race(contenders | {"python_s": (reusing, count)}, rounds=15)


def calls():
    survey, test = read_site("Mannheim")
    test = test.with_aps(survey.aps)
    test = test[np.random.default_rng(0).permutation(np.flatnonzero(test.readings.lengths))]
    for method, per_point in ("c45", 5), ("boosted-c45", 80), ("horus", 20):
        model = fastloc.train(survey.sample(per_point), method)
        yield {"method": method} | calls_of(model, test, FOLDER.resolve())
