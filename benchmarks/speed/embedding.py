"""Exports: flash, RAM and instructions on a Cortex-M4, and the cost of each way to call a model."""

import ctypes
from pathlib import Path

import numba
import numpy as np

import fastloc
from benchmarks import targets
from benchmarks.peers.embedding import shared_library
from benchmarks.sites import read_site
from benchmarks.timing import race
from fastloc.methods import METHODS

FIXES = 100  # on the emulated Cortex-M4
FOLDER = Path("site")


def on_m4(model, test, folder):
    """RAM is the scratch memory for 64 readings, plus the deepest stack seen."""
    sizes = fastloc.export_c(model, folder).sizes
    windows = targets.windows_of(test[:: len(test) // FIXES])
    program = targets.build(targets.CORTEX_M4, folder, targets.HERE / "replay.c")
    [replayed] = targets.replay(targets.CORTEX_M4, program, [model], windows)
    assert [one.fix.x for one in replayed] == [model.locate(*window).x for window in windows]
    code = [
        targets.flash(targets.CORTEX_M4, targets.sources(folder), functions, program) - model.size
        for functions in (targets.LOCATING, targets.EVERYTHING)
    ]
    return {
        "model_bytes": model.size,
        "code_bytes": code[0],
        "code_with_open_bytes": code[1],
        "ram_bytes": sizes.scratch + max(one.stack for one in replayed),
        "instructions": round(np.mean([one.instructions for one in replayed])),
    }


def cortex_m4(methods=METHODS):
    survey, test = read_site("Mannheim")
    survey = survey.sample(per_point=5)
    for method in methods:
        model = fastloc.train(survey, method, max_kb=8192)  # the board has 16 MB
        yield {"method": method} | on_m4(model, test, FOLDER.resolve())


def budgets():
    for site, max_kb in ("Mannheim", 32), ("UJIIndoorLoc", 256):
        survey, test = read_site(site)
        model = fastloc.train(survey, max_kb=max_kb)
        yield {"site": site, "max_kb": max_kb} | on_m4(model, test, FOLDER.resolve())


C_LOOPS = """
#include "fastloc_site.h"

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
