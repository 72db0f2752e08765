"""Costs of a whole process: starting up, the first training and threads."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import fastloc
from benchmarks.speed.command_line import run
from benchmarks.timing import duration, print_table, race, read_site, seconds

FIRST_FIX = "import fastloc, sys; fastloc.load(sys.argv[1]).locate({'00:14:bf:b1:97:8a': -50}, 78)"
TRAINING = "import fastloc, sys; fastloc.train(fastloc.simulate(12, 6, rooms=3)[0], sys.argv[1])"


def python(script, *arguments):
    return [sys.executable, "-c", script, *arguments]


def first_fix(model, folder):
    model.save(folder / "site.floc")
    scripts = {"numpy": python("import numpy"), "fix": python(FIRST_FIX, folder / "site.floc")}
    times = race({name: (partial(run, *script), 1) for name, script in scripts.items()}, 15)
    return f"{duration(times['fix'])}, {times['fix'] / times['numpy']:.2f}× `import numpy`"


def first_training(method, folder):
    """How much longer it takes with an empty Numba cache than with a full one."""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / method)}
    train = partial(subprocess.run, python(TRAINING, method), env=environment, check=True)
    return f"{max(seconds(train) - seconds(train), 0):.1f} s"


def two_threads(model, test):
    scans = test[np.random.default_rng(0).integers(len(test), size=400_000)]
    times = race({n: (partial(model.locate_many, scans, threads=n), 1) for n in (1, 2)})
    return f"{times[1] / times[2]:.2f}×"


def rows(folder):
    survey, test = read_site("Mannheim")
    models = {name: fastloc.train(survey.sample(80), name) for name in ("boosted-c45", "auto")}
    for name, model in models.items():
        yield f"import, load and first fix, `{name}`", first_fix(model, folder)
        yield f"two threads against one, `{name}`", two_threads(model, test)
    for method in ("auto", "forest", "boosted-c45", "bayes-net"):
        yield f"extra time of the first training, `{method}`", first_training(method, folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["what", "measured"], rows(Path(scratch)))
