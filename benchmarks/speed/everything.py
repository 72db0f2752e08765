"""Time every method through every interface, on four sites. Name sites or methods to run fewer.

Each method runs in a child process, which gives its peak memory and lets a slow one be stopped.
"""

import ctypes
import gzip
import multiprocessing
import resource
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import fastloc
from benchmarks import targets
from benchmarks.speed.command_line import FASTLOC, run
from benchmarks.speed.embedding import C_LOOPS, shared_library
from benchmarks.timing import DATA, OTHER_SITES, SITES, duration, print_table, race, seconds
from fastloc.base.text import byte_size
from fastloc.methods import METHODS

SCANS = 2048  # located in each lap
PATIENCE = 90  # seconds, for one method on one site
LARGEST_C_BUILD = 16 << 20
SIMULATED = {
    "flat": {"points": 12, "aps": 6, "rooms": 3},
    "campus": {"points": 50_000, "aps": 5000, "floors": 5, "per_point": 20},
}
COLUMNS = ["train", "memory", "size", "save", "load", "export", "one", "batch", "C", "evaluate"]


def site_files(name, folder):
    """Write the site's files uncompressed, so that reading does not time decompression."""
    if name in SIMULATED:
        surveys = fastloc.simulate(**SIMULATED[name], test_points=SCANS, per_test_point=1)
        files = [folder / f"{part}.{'csv' if name == 'flat' else 'jsonl'}" for part in "ab"]
        for survey, file in zip(surveys, files, strict=True):
            fastloc.write(survey, file)
        return files
    files = [folder / part for part in "ab"]
    for source, file in zip((SITES | OTHER_SITES)[name], files, strict=True):
        file.write_bytes(gzip.decompress((DATA / source).read_bytes()))
    return files


def from_c(test, headings, folder):
    library = shared_library(folder / "site.so", C_LOOPS, *targets.sources(folder))
    starts, readings = test.readings.starts, targets.readings_of(test)
    count = ctypes.c_size_t(len(test))
    return lambda: library.by_export(readings.ctypes, starts.ctypes, headings.ctypes, count)


def measure(method, survey, test, folder):
    fastloc.train(fastloc.simulate(**SIMULATED["flat"])[0], method)  # imports and JIT
    trained = []
    cells = {"train": duration(seconds(lambda: trained.append(fastloc.train(survey, method))))}
    model, file = trained[0], folder / f"{method}.floc"
    cells["memory"] = byte_size(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10)
    cells["size"] = byte_size(model.size)
    fastloc.export_c(fastloc.train(survey[:1], "c45"), folder / "warm-up", force=True)
    sources = folder / method / "site"
    cells["export"] = duration(seconds(lambda: fastloc.export_c(model, sources)))

    headings = np.full(len(test), np.nan) if test.heading is None else test.heading
    scans = [(test.scan(at), heading) for at, heading in enumerate(headings.tolist())]

    def one_by_one():
        for scan, heading in scans:
            model.locate(scan, heading)

    contenders = {
        "save": (lambda: model.save(file), 1),
        "load": (lambda: fastloc.load(file), 1),
        "one": (one_by_one, len(test)),
        "batch": (lambda: model.locate_many(test), len(test)),
        "evaluate": (lambda: fastloc.evaluate(model, test), len(test)),
    }
    if model.size <= LARGEST_C_BUILD:
        contenders["C"] = from_c(test, headings, sources), len(test)
    cells |= {name: duration(time) for name, time in race(contenders, 3).items()}
    return [cells.get(column, "") for column in COLUMNS]


def in_child(work):
    """Run `work` in a child process. Return its table cells, or the reason that it failed."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def report():
        try:
            sender.send(work())
        except fastloc.FastlocError as error:
            print(error, file=sys.stderr)
            sender.send(["refused"])

    child = multiprocessing.get_context("fork").Process(target=report)
    child.start()
    sender.close()
    cells = receiver.recv() if receiver.poll(PATIENCE) else [f"over {PATIENCE} s"]
    child.kill()
    child.join()
    return cells + [""] * (len(COLUMNS) - len(cells))


def commands(files, folder):
    """Each command with the default method, from a cold start."""
    model = folder / "site.floc"
    lines = {
        "train": ["train", files[0], "-o", model],
        "locate": ["locate", model, files[1]],
        "evaluate": ["evaluate", model, files[1]],
        "compare": ["compare", *files, "-m", "knn", "-m", "radar"],
        "export": ["export", model, "-o", folder / "exported"],
    }
    return {name: seconds(partial(run, *FASTLOC, *line)) for name, line in lines.items()}


def report_site(name, methods, folder):
    files = site_files(name, folder)
    survey, test = map(fastloc.read, files)
    test = test.with_aps(survey.aps)[np.random.default_rng(0).permutation(len(test))[:SCANS]]
    print(f"{name}: {len(survey):,} scans of {len(survey.aps):,} APs\n")
    rows = ([f"`{m}`", *in_child(partial(measure, m, survey, test, folder))] for m in methods)
    print_table(["method", *COLUMNS], rows)

    lines = partial(pl.read_csv, files[0], has_header=False, separator="\0", quote_char=None)
    times = race(
        {"`read`": (partial(fastloc.read, files[0]), 1), "Polars, as lines": (lines, 1)}, 1
    )
    times |= {f"`fastloc {name}`": time for name, time in commands(files, folder).items()}
    print_table(list(times), [list(map(duration, times.values()))])


if __name__ == "__main__":
    sites = [name for name in sys.argv[1:] if name not in METHODS]
    for site in sites or ("flat", "Mannheim", "UJIIndoorLoc", "campus"):
        with tempfile.TemporaryDirectory() as scratch:
            report_site(site, [m for m in METHODS if m in sys.argv] or METHODS, Path(scratch))
