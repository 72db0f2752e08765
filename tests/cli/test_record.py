"""Recording through stand-in programs that replay scanner output. No radio is used."""

import errno
import os
import sys

import pytest

import fastloc
from tests.cli.running import run
from tests.survey.readers.contents import field, scans
from tests.survey.readers.samples import A

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-ins are shell scripts")

LISTINGS = {
    "nmcli": lambda dbm: A.upper().replace(":", "\\:") + f":{round((dbm + 100) / 0.6)}",
    "iw": lambda dbm: f"BSS {A}(on wlan7)\n\tsignal: {dbm}.00 dBm",
    "netsh": lambda dbm: f"SSID 1 : x\r\n  BSSID 1 : {A}\r\n    Signal : {2 * (dbm + 100)}%\r",
}


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes a stand-in the only program on the PATH. A level is a scan, and text is a failure."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(tool, *replies):
        cases = [
            f"echo '{reply}' >&2; exit 1"
            if isinstance(reply, str)
            else f"printf '%s\\n' '{LISTINGS[tool](reply)}'"
            for reply in replies
        ]
        (tmp_path / "count").write_text("0\n")
        (tmp_path / tool).write_text(
            f'#!/bin/sh\n[ "$*" = dev ] && echo "Interface wlan7" && exit\n'
            f'echo "$*" > {tmp_path}/asked\n'
            f"read n < {tmp_path}/count; echo $((n + 1)) > {tmp_path}/count\ncase $n in\n"
            + "".join(f"{at}) {case};;\n" for at, case in enumerate(cases[:-1]))
            + f"*) {cases[-1]};;\nesac\n"
        )
        (tmp_path / tool).chmod(0o755)

    return install


def record(path, *options, count=2):
    return run("record", path, "--interval", 0, "--scans", count, *(options or ("--zone", "hall")))


def levels(path):
    return [scan[A] for scan in scans(fastloc.read(path))]


@pytest.mark.parametrize(
    ("tool", "asked"),
    [("nmcli", "--rescan yes"), ("iw", "dev wlan7 scan"), ("netsh", "mode=bssid")],
)
def test_cached_scans_and_a_busy_radio_are_skipped(install, tmp_path, tool, asked):
    install(tool, -70, -70, "Device or resource busy", -64, -64, -70)
    assert record(tmp_path / "home.jsonl", count=3).status == 0
    assert levels(tmp_path / "home.jsonl") == [-70, -64, -70]
    assert asked in (tmp_path / "asked").read_text()


@pytest.mark.parametrize("name", ["home.jsonl", "home.csv"])
def test_each_run_appends_and_skips_the_last_rooms_scan(install, tmp_path, name):
    install("iw", -50, -51, -51, -80, -81)
    record(tmp_path / name, "--zone", "=hall")
    record(tmp_path / name, "--at", "2.5,-4", "--floor", 1)
    survey = fastloc.read(tmp_path / name)
    assert levels(tmp_path / name) == [-50, -51, -80, -81]
    assert field(survey, "zone") == ["=hall", "=hall", None, None]
    assert (field(survey, "position")[2], survey.floor[2]) == ([2.5, -4], 1)


@pytest.mark.parametrize(
    ("failure", "status"), [(KeyboardInterrupt(), 130), (OSError(errno.ENOSPC, "No space left"), 2)]
)
def test_a_failure_loses_no_earlier_scan(install, tmp_path, monkeypatch, failure, status):
    install("iw", -50, -51, -52)
    record(tmp_path / "home.jsonl")
    before = (tmp_path / "home.jsonl").read_bytes()

    def fail(descriptor):
        raise failure

    monkeypatch.setattr(os, "fsync", fail)
    assert record(tmp_path / "home.jsonl").status == status
    assert (tmp_path / "home.jsonl").read_bytes() == before


def test_a_line_cut_short_by_a_power_cut_is_survived(install, tmp_path):
    install("iw", -50, -51, -52, -53)
    path = tmp_path / "home.jsonl"
    record(path)
    path.write_bytes(path.read_bytes()[:-9])
    assert levels(path) == [-50]
    record(path)
    assert levels(path) == [-50, -52, -53]


@pytest.mark.parametrize(
    ("replies", "message"),
    [
        (["command failed: Operation not permitted (-1)"], "needs root"),
        (["Network is down"], "check that Wi-Fi is on"),
        ([], "found no nmcli or iw or netsh"),
    ],
)
def test_a_scanner_that_cannot_scan_is_explained(install, tmp_path, replies, message):
    if replies:
        install("iw", *replies)
    result = record(tmp_path / "home.jsonl")
    assert (result.status, message in result.err) == (2, True)
    assert not (tmp_path / "home.jsonl").exists()


def test_a_stuck_cache_does_not_hang(install, tmp_path):
    install("iw", -50)
    assert "keeps repeating" in record(tmp_path / "home.jsonl").err
    assert levels(tmp_path / "home.jsonl") == [-50]


def test_another_programs_file_is_left_alone(install, tmp_path):
    install("iw", -50, -51)
    (tmp_path / "theirs.csv").write_text("zone,ap1\nhall,-50\n")
    assert record(tmp_path / "theirs.csv").status == 2
    assert (tmp_path / "theirs.csv").read_text() == "zone,ap1\nhall,-50\n"


@pytest.mark.parametrize("options", [("--floor", "1"), ("--at", "1"), ("--at", "nan,2")])
def test_the_place_is_checked_first(install, tmp_path, options):
    install("iw", -50, -51)
    assert record(tmp_path / "home.jsonl", *options).status == 2
    assert not (tmp_path / "asked").exists()


def test_live_fixes_follow_the_device(install, tmp_path):
    install("iw", -50, -51, -80, -81, -49, -49, -82, "Network is down")
    record(tmp_path / "home.jsonl", "--zone", "hall")
    record(tmp_path / "home.jsonl", "--zone", "bath")
    fastloc.train(fastloc.read(tmp_path / "home.jsonl"), "knn", k=1).save(tmp_path / "home.floc")
    fixes = run("locate", tmp_path / "home.floc", "--live", "--interval", 0).out.splitlines()[1:]
    assert ["hall" in fix for fix in fixes] == [True, False]
