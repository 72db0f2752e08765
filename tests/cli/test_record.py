"""`record` and `locate --live`, through a stand-in for iw."""

import errno
import os

import pytest

import fastloc
from tests.cli.running import run
from tests.survey.live.programs import A, B, Failure, install, iw, needs_shell

pytestmark = needs_shell


@pytest.fixture
def hear(tmp_path, monkeypatch):
    """Each level is a scan, after which Wi-Fi goes down."""
    monkeypatch.setenv("PATH", str(tmp_path))
    return lambda *levels: install(
        tmp_path, "iw", *(iw({A: dbm, B: -125 - dbm}) for dbm in levels), Failure("Network is down")
    )


def record(path, *options):
    return run("record", path, "--interval", 0, "--scans", 2, *(options or ("--zone", "hall")))


@pytest.mark.parametrize("name", ["home.jsonl", "home.csv"])
def test_each_run_appends_and_skips_the_last_rooms_scan(hear, tmp_path, name):
    hear(-50, -51, -51, -80, -81)
    record(tmp_path / name, "--zone", "=hall")
    record(tmp_path / name, "--at", "2.5,-4", "--floor", 1, "--heading", 2)
    survey = fastloc.read(tmp_path / name)
    assert [survey.scan(index)[A] for index in range(len(survey))] == [-50, -51, -80, -81]
    assert survey.zone.tolist() == ["=hall", "=hall", None, None]
    assert (*survey.position[2], survey.floor[2], survey.heading[2]) == (2.5, -4, 1, 2)


@pytest.mark.parametrize("name", ["home.jsonl", "home.csv"])
@pytest.mark.parametrize(
    ("first", "second", "advice"), [("1,2", "3,2,1", "--at X,Y,"), ("3,2,1", "1,2", "--at X,Y,Z")]
)
def test_a_z_unlike_the_files_is_refused_first(hear, tmp_path, name, first, second, advice):
    hear(-50, -51, -52, -53)
    record(tmp_path / name, "--at", first)
    (tmp_path / "asked").unlink()
    result = record(tmp_path / name, "--at", second)
    assert (result.status, advice in result.err) == (2, True)
    assert not (tmp_path / "asked").exists()
    assert record(tmp_path / name, "--zone", "hall").status == 0
    assert len(fastloc.read(tmp_path / name)) == 4


@pytest.mark.parametrize(
    ("failure", "status"), [(KeyboardInterrupt(), 130), (OSError(errno.ENOSPC, "No space left"), 2)]
)
def test_a_failure_loses_no_earlier_scan(hear, tmp_path, monkeypatch, failure, status):
    hear(-50, -51, -52)
    record(tmp_path / "home.jsonl")
    before = (tmp_path / "home.jsonl").read_bytes()

    def fail(descriptor):
        raise failure

    monkeypatch.setattr(os, "fsync", fail)
    assert record(tmp_path / "home.jsonl").status == status
    assert (tmp_path / "home.jsonl").read_bytes() == before


def test_no_scan_makes_no_file(hear, tmp_path):
    hear()
    assert record(tmp_path / "home.jsonl").status == 2
    assert not (tmp_path / "home.jsonl").exists()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("home.jsonl", ("--floor", "1")),
        ("home.jsonl", ("--at", "1")),
        ("home.jsonl", ("--at", "nan,2")),
        ("home.csv", ("--zone", "a\nb")),
        ("home.db", ()),
        ("no/home.jsonl", ()),
    ],
)
def test_the_place_and_the_file_are_checked_first(hear, tmp_path, name, options):
    hear(-50, -51)
    assert record(tmp_path / name, *options).status == 2
    assert not (tmp_path / "asked").exists()


def test_live_fixes_follow_the_device(hear, tmp_path):
    hear(-50, -51, -80, -81, -49, -49, -82)
    record(tmp_path / "home.jsonl", "--zone", "hall")
    record(tmp_path / "home.jsonl", "--zone", "bath")
    fastloc.train(fastloc.read(tmp_path / "home.jsonl"), "knn", k=1).save(tmp_path / "home.floc")
    fixes = run("locate", tmp_path / "home.floc", "--live", "--interval", 0).out.splitlines()[1:]
    assert ["hall" in fix for fix in fixes] == [True, False]
