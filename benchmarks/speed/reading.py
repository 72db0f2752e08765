"""Reading against polars alone, growth with size, and refusals."""

import gzip
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import fastloc
from benchmarks.sites import DATA, SITES
from benchmarks.timing import on_cpu, race

ROUNDS = 5
UJI, TRACE = SITES["UJIIndoorLoc"][0], SITES["Mannheim"][0]

# Prints the seconds and the extra peak memory of one read, once a small one has loaded everything.
ONE_READ = """
import resource, sys, time
import fastloc
from fastloc.survey.readers import read_chunks

def peak():
    with open("/proc/self/status") as status:
        return 1024 * int(next(line for line in status if "VmHWM" in line).split()[1])

fastloc.read(sys.argv[1])
resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
before, start = peak(), time.perf_counter()
try:
    parts = read_chunks(sys.argv[2]) if sys.argv[3:] else [fastloc.read(sys.argv[2])]
    scans = sum(map(len, parts))
except fastloc.SurveyError:
    scans = 0
print(scans, time.perf_counter() - start, peak() - before)
"""


def unpack(name):
    path = Path(name.replace("/", "-").removesuffix(".gz"))
    path.write_bytes(gzip.decompress((DATA / name).read_bytes()))
    return path


def half_heard(path):
    rng = np.random.default_rng(0)
    rss = np.where(rng.random((100_000, 100)) < 0.5, rng.integers(-95, -30, (100_000, 100)), np.nan)
    survey = fastloc.Survey(rss, position=rng.integers(0, 99, (100_000, 2)) / 2)
    fastloc.write(survey, path, unheard=100)
    return path


def converted(name, path):
    fastloc.write(fastloc.read(DATA / name), path)
    return Path(path)


def wide_tables():
    tables = {
        "UJIIndoorLoc": unpack(UJI),
        "UJIIndoorLoc, gzipped": DATA / UJI,
        "UJIIndoorLoc, empty cells": converted(UJI, "blank.csv"),
        "TUT3, 992 APs": unpack(SITES["TUT3"][1]),
        "simulated, 100 APs, half heard": half_heard(Path("dense.csv")),
        "Mannheim, 12 APs": converted(TRACE, "narrow.csv"),
        "Miskolc": DATA / SITES["Miskolc"][0],
    }
    for name, path in tables.items():
        readers = {
            "fastloc_s": partial(fastloc.read, path),
            "polars_s": partial(pl.read_csv, path, schema_overrides=column_types(path)),
        }
        wall = race({column: (read, 1) for column, read in readers.items()}, ROUNDS)
        cpu = race({column: (on_cpu(read), 1) for column, read in readers.items()}, ROUNDS)
        ratio = cpu["fastloc_s"] / cpu["polars_s"]
        yield {"file": name, "file_bytes": path.stat().st_size, **wall, "cpu_ratio": ratio}


def throughput():
    trace, table = unpack(TRACE), unpack(UJI)
    contenders = {
        "fastloc.read, Mannheim trace": (partial(fastloc.read, trace), trace.stat().st_size),
        "polars.read_csv, UJIIndoorLoc": (partial(pl.read_csv, table), table.stat().st_size),
    }
    for name, seconds in race(contenders, ROUNDS).items():
        yield {"reader": name, "bytes_per_second": round(1 / seconds)}


def column_types(path):
    """polars assumes integers from a column's first hundred rows, and fails on a later fraction."""
    names = pl.read_csv(path, n_rows=1).columns
    fractional = pl.read_csv(path, schema=dict.fromkeys(names, pl.Float64), ignore_errors=True)
    return {column.name: pl.Float64 for column in fractional if (column % 1).sum()}


def one_read(path, *in_chunks):
    command = [sys.executable, "-c", ONE_READ, DATA / "miskolc" / "test.csv", path, *in_chunks]
    scans, seconds, memory = subprocess.check_output(command).split()
    return int(scans), float(seconds), int(memory)


def growth():
    files = {
        "UJIIndoorLoc": unpack(UJI),
        "UJIIndoorLoc as JSON Lines": converted(UJI, "native.jsonl"),
        "Mannheim trace": unpack(TRACE),
    }
    for name, path in files.items():
        header, rest = path.read_bytes().split(b"\n", 1)
        longer = Path("longer")
        with longer.open("wb") as file:
            file.writelines([header, b"\n", *[rest] * 10])
        runs = np.median([[one_read(path), one_read(longer)] for _ in range(3)], axis=0)
        (scans, seconds, memory), tenfold = runs
        yield {
            "file": name,
            "scans": int(scans),
            "time_s": seconds,
            "memory_bytes": int(memory),
            "tenfold_time_ratio": tenfold[1] / seconds,
            "tenfold_memory_ratio": tenfold[2] / memory,
            "tenfold_chunked_bytes": one_read(longer, "in chunks")[2],
        }


def refusals():
    contents = {
        "300 million short rows, gzipped": gzip.compress(b"-50\n" * 3_000_000) * 100,
        "10 GB of long rows, gzipped": gzip.compress((b"-50," * 999 + b"-50\n") * 2500) * 1000,
        "one line of 10 GB, gzipped": gzip.compress(b"a" * 10_000_000) * 1000,
        "two million columns": b"ap," * 2_000_000,
    }
    for name, content in contents.items():
        Path("excess").write_bytes(content)
        scans, seconds, memory = one_read("excess")
        assert not scans
        yield {"input": name, "time_s": seconds, "memory_bytes": memory}
