import os
import shutil
import tempfile
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import fastloc
from benchmarks.targets import STRICT, Target, execute, run

QUICK = f"-std=c99 -O0 -DFLOC_WIDTH=4 {STRICT}"  # compiles in half a second
SANITIZERS = "-g -fsanitize=address,undefined -fno-sanitize-recover=all"
PROGRAM = "#include <math.h>\n#include <stdio.h>\nint main(void) { return 0; }\n"


def missing(what):
    """Skip a test whose tools are absent or only half installed. In CI they must work."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what}; run .ci/install-tools")


def require(*commands):
    for program in (command.split()[0] for command in commands if command):
        if not shutil.which(program):
            missing(f"{program} is not installed")


def require_module(name):
    """Import an optional package, which CI must have."""
    return import_module(name) if os.environ.get("CI") else pytest.importorskip(name)


def require_working(target, source=PROGRAM):
    """A compiler may be there without its headers, libraries or linker, so try a tiny program."""
    require(target.compiler, target.emulator)
    if failure := _try_out(target, source):
        missing(f"{target.compiler} cannot build and run a trivial program: {failure}")


@cache
def _try_out(target, source):
    with tempfile.TemporaryDirectory() as folder:
        code, program = Path(folder, "trivial.c"), Path(folder, "trivial")
        code.write_text(source)
        try:
            run(target.compiler, code, *target.board, "-o", program)
            execute(target, program)
        except (RuntimeError, OSError) as error:
            return str(error)[-500:]
    return None


def make(folder, *targets, **variables):
    variables = {"CC": "cc", "CFLAGS": QUICK} | variables
    sanitizers = SANITIZERS if SANITIZERS in variables["CFLAGS"] else ""
    require("make")
    require_working(Target(f"{variables['CC']} {sanitizers}", variables.get("RUN", "")))
    return run("make -s -C", folder, *targets, *(f"{name}={to}" for name, to in variables.items()))


def times_of(windows):
    """Mostly steady times, with some that repeat, jump ahead, go back or are missing."""
    steps = np.resize([2, 1.5, 2, 0, 2, 0.25, 2, 2, 2, 45, 2, 2, 2, 2, 2, 2, -9], len(windows))
    return np.where(np.arange(len(windows)) % 7 == 6, np.nan, steps.cumsum()).tolist()


def track(model, windows, times):
    tracker, pairs = fastloc.Tracker(model), zip(windows, times, strict=True)
    return [tracker.update(scans, time, heading) for (scans, heading), time in pairs]
