"""A process that is ended from outside leaves no temporary file and no worker."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from subprocess import PIPE

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals")

WRITER = """
import select, sys
from fastloc.base.files import atomic_writer

with atomic_writer("survey.csv") as file:
    file.write(b"new")
    print(flush=True)
    # Python misses a signal that comes just before a call blocks, so no wait may be endless.
    while not select.select([sys.stdin], [], [], 0.05)[0]:
        pass
"""
SWEEP = """
import time
import fastloc
from sklearn.dummy import DummyRegressor

class Slow(DummyRegressor):
    def fit(self, X, y):
        print(flush=True)
        time.sleep(600)

fastloc.compare(*fastloc.simulate(2000, 30), Slow(), jobs=2)
"""


@contextmanager
def started(script, folder, *before):
    """The script's process, once it has printed a line."""
    command = [*before, sys.executable, "-c", script]
    settings = {"cwd": folder, "env": os.environ | {"JOBLIB_TEMP_FOLDER": str(folder)}}
    pipes = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE}
    with subprocess.Popen(command, start_new_session=True, **pipes, **settings) as process:
        try:
            assert process.stdout.readline()
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_write_leaves_only_the_old_file(name, tmp_path):
    (tmp_path / "survey.csv").write_text("old")
    with started(WRITER, tmp_path) as process:
        process.send_signal(signal.Signals[name])
        assert process.wait(60) == -signal.Signals[name]
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_under_nohup_the_write_goes_on(tmp_path):
    with started(WRITER, tmp_path, "nohup") as process:
        process.send_signal(signal.SIGHUP)
        process.communicate(b"\n", timeout=60)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["new"]


@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_workers_end_with_their_parent(name, tmp_path):
    with started(SWEEP, tmp_path) as process:
        process.send_signal(signal.Signals[name])
        process.communicate(timeout=60)  # the pipes stay open for as long as any worker lives
        assert process.returncode == -signal.Signals[name]
    assert not list(tmp_path.iterdir())
