"""Every command, with a standard stream that is closed or on a full disk."""

import os
import shlex
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux")  # noqa: PTH110

COMMANDS = [
    "--help",
    "demo -m knn",
    "convert {train} out.csv",
    "train {train} -m knn -o out.floc",
    "locate {model_file} {test}",
    "evaluate {model_file} {test}",
    "compare {train} {test} -m knn --seconds 0.001",
    "inspect {model_file}",
    "export {model_file} -o out",
]
FULL = 2, "fastloc: standard output: cannot be written (No space left on device)"
CLOSED = 1, "fastloc: standard output is closed; redirect it to a file"


@pytest.fixture
def shell(site, tmp_path):
    def run(command, before=""):
        line = f"{before} {shlex.quote(sys.executable)} -m fastloc {command.format(**vars(site))}"
        done = subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True, text=True)
        assert "Traceback" not in done.stderr
        return done

    return run


def ending(done):
    return done.returncode, done.stderr.splitlines()[-1]


@pytest.mark.parametrize("command", COMMANDS)
def test_results_on_a_full_disk_give_one_line(shell, command):
    assert ending(shell(f"{command} >/dev/full")) == FULL


@pytest.mark.parametrize("command", ["--version", "locate {model_file} {test}"])
def test_results_with_nowhere_to_go_give_one_line(shell, command):
    assert ending(shell(f"{command} >&-")) == CLOSED


@pytest.mark.parametrize("notes", ["2>&-", "2>/dev/full"])
def test_lost_notes_change_no_result(shell, notes):
    done, usual = (shell(f"locate {{model_file}} {{test}} {each}") for each in (notes, ""))
    assert usual.stderr
    assert (done.returncode, done.stdout) == (0, usual.stdout)


def test_a_closed_input_is_named(shell):
    status, line = ending(shell("locate {model_file} <&-"))
    assert status == 2
    assert "standard input is closed" in line


def test_workers_run_and_files_are_written_with_every_stream_closed(shell, tmp_path):
    command = "compare {train} {test} -m knn --seconds 0.001 --jobs 2 --csv out.csv <&- >&- 2>&-"
    assert shell(command).returncode == 1
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 2


@pytest.mark.parametrize("command", [each for each in COMMANDS if " out" in each])
def test_a_file_that_does_not_fit_leaves_nothing(shell, command, tmp_path):
    status, line = ending(shell(command, before="ulimit -f 1;"))
    assert status == 2
    assert line.endswith("cannot be written (File too large)")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
