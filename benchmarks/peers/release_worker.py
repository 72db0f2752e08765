"""Trains and times `auto` on request, with whichever version of fastloc is on the path."""

import ctypes
import pickle
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import fastloc
from fastloc.base.arrays import SparseRows

COLD_CALLS = 40
LARGER_THAN_CACHES = np.zeros(96 << 20, np.uint8)
C_LOOP = """
#include "fastloc_site.h"
static uint8_t scratch[SITE_SCRATCH_BYTES(2048)];
double locate(const fastloc_reading *readings, const int64_t *starts, size_t first, size_t end)
{
    fastloc_fix fix;
    double sum = 0;
    for (size_t at = first; at < end; at++) {
        fastloc_window window = {readings + starts[at], starts[at + 1] - starts[at], 1, 90};
        site_locate_window(site_model(), &window, scratch, sizeof scratch, &fix);
        sum += fix.x;
    }
    return sum;
}
"""


def as_survey(fields):
    return fastloc.Survey(SparseRows(*fields.pop("readings")), **fields)


def build_export():
    folder = Path("site")
    fastloc.export_c(model, folder)
    Path("loop.c").write_text(C_LOOP)
    flags = "-O3", "-shared", "-fPIC", "-fno-semantic-interposition", "-Isite/src"
    subprocess.run(["cc", *flags, "loop.c", *folder.glob("src/*.c"), "-o", "site.so"], check=True)
    locate, arrays = ctypes.CDLL("./site.so").locate, (readings.ctypes, test.readings.starts.ctypes)
    return lambda first, end: locate(*arrays, ctypes.c_size_t(first), ctypes.c_size_t(end))


def from_dicts(first, end):
    for scan in scans[first:end]:
        model.locate(scan, 90.0)


def seconds(work, *arguments, clock=time.perf_counter):
    start = clock()
    work(*arguments)
    return clock() - start


def warm(work):
    """CPU seconds a scan. The other version has just used the caches, so they are refilled."""
    work(0, len(test))
    return seconds(work, 0, len(test), clock=time.process_time) / len(test)


def cold(work):
    """The median seconds of one call, when the model is in no cache. The caller's code is warm."""
    times = []
    for at in range(COLD_CALLS):
        np.add(LARGER_THAN_CACHES, 1, out=LARGER_THAN_CACHES)
        seconds(work, 0, 0)
        times.append(seconds(work, at, at + 1) - seconds(work, 0, 0))
    return np.median(times)


survey, test, readings, with_c = pickle.loads(Path(sys.argv[1]).read_bytes())
survey, test = as_survey(survey), as_survey(test)
scans = [test.scan(at) for at in range(len(test))]
fastloc.train(survey[:50])  # imports
start = time.process_time()
model = fastloc.train(survey)
trained = time.process_time() - start
from_c = build_export() if with_c else None
MEASURES = {
    "train_s": lambda: trained,
    "model_bytes": lambda: model.size,
    "batch_s": lambda: warm(lambda *_: model.locate_many(test)),
    "dict_s": lambda: warm(from_dicts),
    "dict_cold_s": lambda: cold(from_dicts),
    "c_s": lambda: warm(from_c),
    "c_cold_s": lambda: cold(from_c),
}
for request in sys.stdin:
    print(MEASURES[request.strip()](), flush=True)
