"""Time every method through every interface, on four sites.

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
from benchmarks.peers.embedding import shared_library
from benchmarks.sites import DATA, SITES
from benchmarks.speed.command_line import FASTLOC, run
from benchmarks.speed.embedding import C_LOOPS
from benchmarks.timing import each, race, seconds
from fastloc.methods import METHODS

SCANS = 2048  # located in each lap
TIMEOUT = 90  # seconds, for one method on one site
LARGEST_C_BUILD = 16 << 20
SIMULATED = {
    "flat": {"points": 12, "aps": 6, "rooms": 3},
    "campus": {"points": 50_000, "aps": 5000, "floors": 5, "per_point": 20},
}
MEASURED_SITES = "flat", "Mannheim", "UJIIndoorLoc", "campus"


def site_files(name, folder):
    """Write the site's files uncompressed, so that reading does not time decompression."""
    if name in SIMULATED:
        surveys = fastloc.simulate(**SIMULATED[name], test_points=SCANS, per_test_point=1)
        files = [folder / f"{part}.{'csv' if name == 'flat' else 'jsonl'}" for part in "ab"]
        for survey, file in zip(surveys, files, strict=True):
            fastloc.write(survey, file)
        return files
    files = [folder / part for part in "ab"]
    for source, file in zip(SITES[name], files, strict=True):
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
    row = {"train_s": seconds(lambda: trained.append(fastloc.train(survey, method)))}
    model, file = trained[0], folder / f"{method}.floc"
    row["memory_bytes"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10
    row["model_bytes"] = model.size
    fastloc.export_c(fastloc.train(survey[:1], "c45"), folder / "warm-up", force=True)
    sources = folder / method / "site"
    row["export_s"] = seconds(lambda: fastloc.export_c(model, sources))

    headings = np.full(len(test), np.nan) if test.heading is None else test.heading
    scans = [(test.scan(at), heading) for at, heading in enumerate(headings.tolist())]

    def one_by_one():
        for scan, heading in scans:
            model.locate(scan, heading)

    contenders = {
        "save_s": (lambda: model.save(file), 1),
        "load_s": (lambda: fastloc.load(file), 1),
        "single_s": (one_by_one, len(test)),
        "batch_s": (lambda: model.locate_many(test), len(test)),
        "evaluate_s": (lambda: fastloc.evaluate(model, test), len(test)),
    }
    if model.size <= LARGEST_C_BUILD:
        contenders["c_export_s"] = from_c(test, headings, sources), len(test)
    return row | race(contenders, 3)


def in_child(work):
    """Run `work` in a child process. Return its row, with a status that says if it failed."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def report():
        try:
            sender.send({"status": "ok"} | work())
        except fastloc.FastlocError as error:
            print(error, file=sys.stderr)
            sender.send({"status": "refused"})

    child = multiprocessing.get_context("fork").Process(target=report)
    child.start()
    sender.close()
    row = receiver.recv() if receiver.poll(TIMEOUT) else {"status": f"over {TIMEOUT} s"}
    child.kill()
    child.join()
    return row


def new_folder():
    return Path(tempfile.mkdtemp(dir=".")).resolve()


def methods(sites=MEASURED_SITES):
    for site in sites:
        folder = new_folder()
        survey, test = map(fastloc.read, site_files(site, folder))
        test = test.with_aps(survey.aps)[np.random.default_rng(0).permutation(len(test))[:SCANS]]
        for method in METHODS:
            row = in_child(partial(measure, method, survey, test, folder))
            yield {"site": site, "method": method} | row


def commands(sites=MEASURED_SITES):
    """Reading the survey, and each command with the default method from a cold start."""
    for site in sites:
        folder = new_folder()
        (survey, test), model = site_files(site, folder), folder / "site.floc"
        lines = partial(pl.read_csv, survey, has_header=False, separator="\0", quote_char=None)
        readers = {"read_s": (partial(fastloc.read, survey), 1), "polars_lines_s": (lines, 1)}
        row = {"site": site} | race(readers, 1)
        picture = "--figure", folder / "map.png"
        for name, arguments in {
            "train": ["train", survey, "-o", model],
            "locate": ["locate", model, test],
            "locate_tracked": ["locate", model, test, "--track"],
            "evaluate": ["evaluate", model, test],
            "draw_tracks": ["evaluate", model, test, "--track", *picture],
            "check": ["inspect", model, test],
            "refresh": ["refresh", survey, test, "-o", folder / "fresh.jsonl"],
            "compare": ["compare", survey, test, "-m", "knn", "-m", "radar"],
            "export": ["export", model, "-o", folder / "exported"],
        }.items():
            row[f"{name}_s"] = seconds(partial(run, *FASTLOC, *arguments))
        yield row


def features(sites=MEASURED_SITES):
    """What else a program does with the default method's model, from Python."""
    for site in sites:
        survey, test = map(fastloc.read, site_files(site, new_folder()))
        yield {"site": site} | race(feature_calls(survey, test[:SCANS]), 3)


def feature_calls(survey, test):
    model = fastloc.train(survey)
    tracker, scans = fastloc.Tracker(model), [test.scan(at) for at in range(len(test))]
    records = [[{"bssid": ap, "rssi": dbm} for ap, dbm in scan.items()] for scan in scans]
    recent = test.replace(position=None, zone=None, floor=None, building=None)
    return {
        "locate_dict_s": each(model.locate, scans),
        "locate_records_s": each(model.locate, records),
        "locate_many_records_s": (partial(model.locate_many, records), len(scans)),
        "track_s": each(tracker.update, scans),
        "smooth_s": (partial(tracker.smooth, scans), len(scans)),
        "explain_s": each(model.explain, scans[:100]),
        "check_s": (partial(model.check, recent), 1),
        "refresh_s": (partial(fastloc.refresh, survey, recent), 1),
    }
