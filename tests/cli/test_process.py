"""What shows only in a process of its own: imports, pipes, signals and terminals."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from subprocess import PIPE

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals and pseudo-terminals")

HEAVY = {"numba", "sklearn", "scipy", "polars", "matplotlib", "rich"}


def start(*arguments, python=(), **streams):
    command = [sys.executable, *python, "-m", "fastloc", *map(str, arguments)]
    pipes = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE}
    return subprocess.Popen(command, text=True, **pipes | streams)


def imports(*arguments):
    process = start(*arguments, python=["-X", "importtime"])
    _, err = process.communicate(timeout=60)
    assert process.returncode == 0
    return {line.rpartition("|")[2].strip() for line in err.splitlines()}


def test_help_and_one_scan_load_nothing_heavy(site, tmp_path):
    (tmp_path / "scan.json").write_text(json.dumps(site.scans.scan(0)))
    assert not imports("--help") & {*HEAVY, "numpy"}
    assert not imports("locate", site.model_file, tmp_path / "scan.json") & HEAVY


@pytest.mark.parametrize("ending", ["interrupt", "closed pipe"])
def test_a_line_is_answered_at_once_and_the_end_is_quiet(site, ending):
    line = json.dumps(site.scans.scan(0))
    with start("locate", site.model_file, "-", "--json") as process:
        print(line, file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["zone"] == "room 1"
        if ending == "interrupt":
            process.send_signal(signal.SIGINT)
        else:
            process.stdout.close()
            print(line, file=process.stdin, flush=True)
        assert process.wait(60) == (130 if ending == "interrupt" else 1)
        assert process.stderr.read().strip() == ""


def test_progress_shows_on_a_terminal_and_stays_out_of_the_results(site):
    screen, terminal = os.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with start("inspect", site.train, "--json", stderr=terminal, env=environment) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # Linux's sign that the other end has closed
            while part := os.read(screen, 4096):  # a terminal that nobody reads stops the process
                shown += part
        assert json.load(process.stdout)["scans"] == 216
    os.close(screen)
    assert b"Checking places" in shown
