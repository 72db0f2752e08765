"""Reading against polars alone, growth with size, and refusals."""

import gzip
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import fastloc
from benchmarks.timing import DATA, Lap, print_table, race
from fastloc.base.text import byte_size, duration

ROUNDS = 5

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


def unpack(name, folder):
    path = folder / name.replace("/", "-").removesuffix(".gz")
    path.write_bytes(gzip.decompress((DATA / name).read_bytes()))
    return path


def half_heard(path):
    rng = np.random.default_rng(0)
    rss = np.where(rng.random((100_000, 100)) < 0.5, rng.integers(-95, -30, (100_000, 100)), np.nan)
    survey = fastloc.Survey(rss, position=rng.integers(0, 99, (100_000, 2)) / 2)
    fastloc.write(survey, path, unheard=100)
    return path


def cpu_time(work):
    start = time.process_time()
    work()
    return Lap(time.process_time() - start)


def against_polars(tables, trace):
    rows = []
    for name, path in tables.items():
        alone = partial(pl.read_csv, path, schema_overrides=column_types(path))
        works = (partial(fastloc.read, path), alone)
        wall = race({work: (work, 1) for work in works}, ROUNDS).values()
        cpu = race({work: (partial(cpu_time, work), 1) for work in works}, ROUNDS).values()
        ratios = (f"{ours / peer:.2f}×" for ours, peer in (wall, cpu))
        rows.append([name, byte_size(path.stat().st_size), *map(duration, wall), *ratios])
    readers = ["`fastloc.read`", "`polars.read_csv`"]
    print_table(["wide CSV", "size", *readers, "ratio", "ratio of CPU time"], rows)

    table = tables["UJIIndoorLoc"]
    contenders = {
        "`fastloc.read`, Mannheim trace": (partial(fastloc.read, trace), trace.stat().st_size),
        "`polars.read_csv`, UJIIndoorLoc": (partial(pl.read_csv, table), table.stat().st_size),
    }
    times = race(contenders, ROUNDS)
    peer = list(times.values())[-1]
    rows = [[name, f"{byte_size(1 / lap)}/s", f"{peer / lap:.2f}"] for name, lap in times.items()]
    print_table(["reader", "speed", "share of polars'"], rows)


def column_types(path):
    """polars takes a column for whole numbers if its first hundred are, and then fails."""
    names = pl.read_csv(path, n_rows=1).columns
    fractional = pl.read_csv(path, schema=dict.fromkeys(names, pl.Float64), ignore_errors=True)
    return {column.name: pl.Float64 for column in fractional if (column % 1).sum()}


def one_read(path, *in_chunks):
    command = [sys.executable, "-c", ONE_READ, DATA / "miskolc" / "test.csv", path, *in_chunks]
    scans, seconds, memory = subprocess.check_output(command).split()
    return int(scans), float(seconds), int(memory)


def growth(files, folder):
    rows = []
    for name, path in files.items():
        header, rest = path.read_bytes().split(b"\n", 1)
        longer = folder / "longer"
        with longer.open("wb") as file:
            file.writelines([header, b"\n", *[rest] * 10])
        runs = np.median([[one_read(path), one_read(longer)] for _ in range(3)], axis=0)
        (scans, seconds, memory), tenfold = runs
        ratios = (f"{tenfold[1] / seconds:.1f}×", f"{tenfold[2] / memory:.1f}×")
        streamed = byte_size(one_read(longer, "in chunks")[2])
        rows.append(
            [name, f"{scans:,.0f}", duration(seconds), byte_size(memory), *ratios, streamed]
        )
    tenfold = ["time, 10× the rows", "memory, 10× the rows", "memory, 10× in chunks"]
    print_table(["file", "scans", "time", "memory", *tenfold], rows)


def refusals(folder):
    contents = {
        "300 million short rows, gzipped": gzip.compress(b"-50\n" * 3_000_000) * 100,
        "10 GB of long rows, gzipped": gzip.compress((b"-50," * 999 + b"-50\n") * 2500) * 1000,
        "one line of 10 GB, gzipped": gzip.compress(b"a" * 10_000_000) * 1000,
        "two million columns": b"ap," * 2_000_000,
    }
    rows = []
    for name, content in contents.items():
        (folder / "excess").write_bytes(content)
        scans, seconds, memory = one_read(folder / "excess")
        assert not scans
        rows.append([name, duration(seconds), byte_size(memory)])
    print_table(["input past a limit", "refused in", "memory"], rows)


def main(folder):
    uji = unpack("ujiindoorloc/trainingData.csv.gz", folder)
    trace = unpack("mannheim/offline.final.trace.txt.gz", folder)
    blank, narrow, native = folder / "blank.csv", folder / "narrow.csv", folder / "native.jsonl"
    fastloc.write(fastloc.read(uji), blank)
    fastloc.write(fastloc.read(uji), native)
    fastloc.write(fastloc.read(trace), narrow)
    tables = {
        "UJIIndoorLoc": uji,
        "UJIIndoorLoc, gzipped": DATA / "ujiindoorloc" / "trainingData.csv.gz",
        "UJIIndoorLoc, blank for unheard": blank,
        "TUT3 test, 992 APs": unpack("tut3/test.csv.gz", folder),
        "simulated, 100 APs, half heard": half_heard(folder / "dense.csv"),
        "Mannheim as a table, 12 APs": narrow,
        "Miskolc": DATA / "miskolc" / "train.csv",
    }
    against_polars(tables, trace)
    growth({"UJIIndoorLoc": uji, "the same as JSON Lines": native, "Mannheim trace": trace}, folder)
    refusals(folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
