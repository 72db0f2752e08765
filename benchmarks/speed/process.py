"""Costs of a whole process: starting up, the first training and threads."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np

import fastloc
from benchmarks.sites import read_site
from benchmarks.speed.command_line import run
from benchmarks.timing import race, seconds

FIRST_FIX = "import fastloc, sys; fastloc.load(sys.argv[1]).locate({'00:14:bf:b1:97:8a': -50}, 78)"
TRAINING = "import fastloc, sys; fastloc.train(fastloc.simulate(12, 6, rooms=3)[0], sys.argv[1])"


def python(script, *arguments):
    return [sys.executable, "-c", script, *arguments]


def whole_process(methods=("boosted-c45", "auto")):
    """The time to import, load a model and locate one scan; and the gain from a second thread."""
    survey, test = read_site("Mannheim")
    scans = test[np.random.default_rng(0).integers(len(test), size=400_000)]
    scripts = {
        "first_fix_s": python(FIRST_FIX, "site.floc"),
        "import_numpy_s": python("import numpy"),
    }
    for method in methods:
        model = fastloc.train(survey.sample(80), method)
        model.save("site.floc")
        times = race({name: (partial(run, *script), 1) for name, script in scripts.items()}, 15)
        batch = race({n: (partial(model.locate_many, scans, threads=n), 1) for n in (1, 2)})
        yield {"method": method, **times, "two_threads_speedup": batch[1] / batch[2]}


def first_training(methods=("auto", "forest", "boosted-c45", "bayes-net")):
    """How much longer training takes with an empty Numba cache than with a full one."""
    for method in methods:
        environment = os.environ | {"NUMBA_CACHE_DIR": str(Path.cwd() / method)}
        train = partial(subprocess.run, python(TRAINING, method), env=environment, check=True)
        yield {"method": method, "extra_s": max(seconds(train) - seconds(train), 0.0)}
