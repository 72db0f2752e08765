"""The command's start-up time, and `locate` on long logs."""

import json
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import polars as pl

import fastloc
from benchmarks.timing import race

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


def simulated_site():
    """Save a model as site.floc, and return test scans for it."""
    survey, test = fastloc.simulate(test_points=10_000, per_test_point=1)
    fastloc.train(survey, "boosted-c45").save("site.floc")
    return test


def start_up():
    test = simulated_site()
    commands = {
        "import numpy": [sys.executable, "-c", "import numpy"],
        "fastloc --help": [*FASTLOC, "--help"],
    }
    for suffix in "json", "csv":
        scan = write_log(Path(f"one.{suffix}"), test, 1)
        name = f"fastloc locate, one scan in {suffix.upper()}"
        commands[name] = [*FASTLOC, "locate", "site.floc", scan]
    times = race({name: (partial(run, *command), 1) for name, command in commands.items()})
    return ({"command": name, "time_s": seconds} for name, seconds in times.items())


def long_logs():
    test = simulated_site()
    for suffix, scans in LOGS:
        log, start = write_log(Path(f"log.{suffix}"), test, scans), time.perf_counter()
        peak = int(run(sys.executable, "-c", PEAK_MEMORY, *FASTLOC, "locate", "site.floc", log))
        elapsed = time.perf_counter() - start
        yield {"format": suffix, "scans": scans, "time_s": elapsed, "memory_bytes": peak}
