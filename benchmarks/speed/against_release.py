"""`auto` against the one in release 1.0.0, side by side in two processes.

FASTLOC_RELEASE is a folder that has that release, from `pip install --no-deps --target FOLDER`.
"""

import os
import pickle
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np

import fastloc
from benchmarks import targets
from benchmarks.sites import SITES, read_site
from benchmarks.speed.everything import SIMULATED

SCANS, ROUNDS = 4000, 5
ALSO_FROM_C = "UJIIndoorLoc", "DSI1", "Mannheim", "UEXB1"
WORKER = Path(__file__).parents[1] / "peers" / "release_worker.py"
FIELDS = "aps", "position", "zone", "floor", "building", "heading", "time", "device"


class Version:
    """A process that has trained `auto` with the fastloc in `path`."""

    def __init__(self, path, job, stack):
        self.process = stack.enter_context(
            subprocess.Popen(
                [sys.executable, "-P", WORKER, job],
                cwd=stack.enter_context(tempfile.TemporaryDirectory()),
                env=os.environ | {"PYTHONPATH": str(path)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
        )
        self.measure("train_s")  # waits, so that the versions do not train at the same time

    def measure(self, name):
        print(name, file=self.process.stdin, flush=True)
        return float(self.process.stdout.readline())


def plain_fields(survey):
    """Both versions can unpickle these."""
    return {"readings": tuple(survey.readings)} | {name: getattr(survey, name) for name in FIELDS}


def surveys_of(site):
    if site in SIMULATED:
        return fastloc.simulate(**SIMULATED[site], test_points=SCANS, per_test_point=1)
    return read_site(site)


def every_site(sites=(*SITES, "campus")):
    paths = {"": Path(fastloc.__file__).parents[1], "release_": os.environ["FASTLOC_RELEASE"]}
    for site in sites:
        survey, test = surveys_of(site)
        test = test.with_aps(survey.aps)[np.random.default_rng(0).integers(len(test), size=SCANS)]
        job, with_c = Path("job.pickle").resolve(), site in ALSO_FROM_C
        parts = plain_fields(survey), plain_fields(test), targets.readings_of(test), with_c
        job.write_bytes(pickle.dumps(parts))
        row = {"site": site, "scans": len(survey), "aps": len(survey.aps)}
        with ExitStack() as stack:
            versions = {prefix: Version(path, job, stack) for prefix, path in paths.items()}
            names = ["model_bytes", "train_s", "batch_s", "dict_s", "dict_cold_s"]
            for name in names + ["c_s", "c_cold_s"] * with_c:
                rounds = range(1 if "cold" in name else ROUNDS)
                laps = [[each.measure(name) for each in versions.values()] for _ in rounds]
                medians = zip(versions, np.median(laps, axis=0), strict=True)
                row |= {prefix + name: median for prefix, median in medians}
        yield row
