import os
import shutil

import pytest

from benchmarks.targets import STRICT, run

QUICK = f"-std=c99 -O0 -DFLOC_WIDTH=4 {STRICT}"  # compiles in half a second
SANITIZERS = "-g -fsanitize=address,undefined -fno-sanitize-recover=all"


def require(*commands):
    """Skip a test whose programs are not installed. In CI they must be."""
    for program in (command.split()[0] for command in commands if command):
        if not shutil.which(program):
            stop = pytest.fail if os.environ.get("CI") else pytest.skip
            stop(f"{program} is not installed; run .ci/install-tools")


def make(folder, *targets, **variables):
    require("make", variables.get("CC", "cc"))
    settings = [f"{name}={value}" for name, value in ({"CFLAGS": QUICK} | variables).items()]
    return run("make -s -C", folder, *targets, *settings)
