"""The command's start-up time, and `locate` on long logs."""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import polars as pl

import fastloc
from benchmarks.timing import duration, print_table, race
from fastloc.base.text import byte_size

FASTLOC = [sys.executable, "-m", "fastloc"]
LOGS = (("csv", 1_000_000), ("csv", 10_000_000), ("jsonl", 1_000_000))

# A child starts with its parent's peak memory, so a small process has to start the command.
PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss << 10)
"""


def run(*command):
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # an install has its bytecode
    return subprocess.run(command, capture_output=True, check=True, env=environment).stdout


def write_log(path, test, scans):
    """The test scans, over and over."""
    if path.suffix == ".csv":
        table = pl.DataFrame(test.rss, schema=test.aps, nan_to_null=True).cast(pl.Int16)
        header, *lines = table.write_csv().splitlines(keepends=True)
    else:
        header, lines = "", [json.dumps(test.scan(row)) + "\n" for row in range(len(test))]
    with path.open("w") as log:
        log.write(header)
        for written in range(0, scans, len(lines)):
            log.writelines(lines[: scans - written])
    return path


def start_up(folder, model, test):
    commands = {
        "`import numpy`": [sys.executable, "-c", "import numpy"],
        "`fastloc --help`": [*FASTLOC, "--help"],
    }
    for name, suffix in (("JSON", "json"), ("CSV", "csv")):
        scan = write_log(folder / f"one.{suffix}", test, 1)
        commands[f"`fastloc locate`, one scan in {name}"] = [*FASTLOC, "locate", model, scan]
    times = race({name: (partial(run, *command), 1) for name, command in commands.items()})
    numpy = times["`import numpy`"]
    rows = [[name, duration(time), f"{time / numpy:.1f}×"] for name, time in times.items()]
    print_table(["command", "time", "against NumPy"], rows)


def streaming(folder, model, test):
    rows = []
    for suffix, scans in LOGS:
        log, start = write_log(folder / f"log.{suffix}", test, scans), time.perf_counter()
        peak = int(run(sys.executable, "-c", PEAK_MEMORY, *FASTLOC, "locate", model, log))
        rows.append([suffix, f"{scans:,}", duration(time.perf_counter() - start), byte_size(peak)])
    print_table(["log", "scans", "time", "peak memory"], rows)


def main():
    survey, test = fastloc.simulate(test_points=10_000, per_test_point=1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        fastloc.train(survey, "boosted-c45").save(folder / "site.floc")
        start_up(folder, folder / "site.floc", test)
        streaming(folder, folder / "site.floc", test)


if __name__ == "__main__":
    main()
