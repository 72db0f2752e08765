"""Small invented files, each of a kind that is easily misread, and the advice that they get."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest

import fastloc
from tests.cli.running import run
from tests.survey.readers.contents import contents, field

CASES = Path(__file__).parent / "cases"
ROOMS = {"attic", "pantry", "porch"}
ADVICE = re.compile(r"((?:--[a-z-]+ (?:'[^']*'|[^\s'(]+) )+)\(\w+=\)")


def summary(survey):
    zones = set() if survey.zone is None else set(survey.zone)
    points = set() if survey.position is None else set(map(tuple, survey.position[:, :2].tolist()))
    return {
        "scans": len(survey),
        "aps": len(survey.aps),
        "readings": len(survey.readings.values),
        "zones": zones,
        "points": points,
        "floors": field(survey, "floor"),
        "buildings": field(survey, "building"),
        "times": field(survey, "time"),
        "headings": None if survey.heading is None else set(survey.heading.round().tolist()),
    }


def follow_advice(source, tmp_path):
    """Add each message's advice to the command, until the survey is labelled or there is none."""
    options = []
    for _ in range(4):
        status, _, err = run("convert", source, tmp_path / "out.jsonl", "--force", *options)
        wanted = err.splitlines()[-1]
        if not (advice := ADVICE.search(wanted)) or not (status or "for training" in wanted):
            return wanted if status else fastloc.read(tmp_path / "out.jsonl")
        options += shlex.split(advice[1])
    pytest.fail(f"the advice goes round in a circle: {options}")


THREE_POINTS = {(0, 0), (6, 1), (3, 8)}
RIGHT = {
    "a1-stray-level.csv": {"readings": 35, "zones": ROOMS},
    "a3-sample-number.csv": {"scans": 4, "readings": 12, "zones": ROOMS},
    "a4-packets.csv": {"scans": 8, "aps": 4, "readings": 32},
    "a5-dotted-room.csv": {"zones": {"01.07.012", "01.07.014", "01.07.019"}, "times": None},
    "a5-dotted-room-00.csv": {"zones": {"00.07.012", "00.07.014", "00.07.019"}, "scans": 12},
    "a6-null-bssid.jsonl": {"aps": 3, "readings": 36},
    "a6-redacted-bssid.csv": {"aps": 3, "readings": 36},
    "b1-nested-pose.jsonl": {"scans": 12, "times": [1750000000 + 4 * at for at in range(12)]},
    "b2-unrecognised-label.csv": {"zones": ROOMS},
    "b3-place-in-file-name": {"scans": 6, "points": THREE_POINTS},
    "b4-file-per-room": {"scans": 12, "readings": 36, "zones": ROOMS},
    "b5-suffixed-pair": {"scans": 18, "points": {(3 * at, at % 2) for at in range(6)}},
    "b6-find3-bluetooth.jsonl": {"scans": 12, "aps": 3, "zones": ROOMS},
    "c1-filler-96.csv": {"readings": 36},
    "c2-direction-codes.csv": {"headings": {0, 90, 180, 270}},
    "units.csv": {"points": {(2.54, 5.08), (22.86, 10.16)}, "headings": {90, 180}},
    "d1-survey.db": {"readings": 36, "aps": 4, "zones": ROOMS},
    "d2-survey.mat": {"scans": 12, "aps": 4, "readings": 36, "points": THREE_POINTS},
    "d3-list-in-cell.csv": {"scans": 12, "aps": 4, "zones": ROOMS},
    "d4-serial-prompt.txt": {"scans": 12, "aps": 4, "readings": 36, "zones": ROOMS},
    "e1-hidden-ssid.csv": {"scans": 6, "aps": 4, "zones": ROOMS},
    "e2-renamed-network.csv": {"scans": 12, "aps": 3},
    "e3-near-marker.csv": {"readings": 36},
    "anyplace-building": {"scans": 4, "floors": [0, 0, 1, 1]},
    "microsoft-two-sites": {"buildings": ["mall1", "mall2"]},
    "ipin.txt": {"scans": 1},
    "arff-date.arff": {"times": [1706781600, 1706954400]},
    "termux.json": {"scans": 1, "readings": 2},
    "termux-twice.json": {"scans": 2, "readings": 4},
    "nmcli-two-scans.txt": {"scans": 2, "readings": 4},
    "wpa_cli.txt": {"scans": 1, "readings": 3},
    "iwlist.txt": {"scans": 1, "readings": 2},
}
REFUSED = {
    "a2-zero-to-one.csv": "fractions",
    "d5-sniffer.log": "layout is unknown",
    "d6-blocks.txt": "layout is unknown",
    "stray_corner.xlsx": "stray cells",
    "stray_bottom.xlsx": "stray cells",
}


@pytest.mark.parametrize("case", RIGHT)
def test_following_the_advice_gives_the_right_survey(case, tmp_path):
    found = summary(follow_advice(CASES / case, tmp_path))
    assert {key: found[key] for key in RIGHT[case]} == RIGHT[case]


@pytest.mark.parametrize("case", REFUSED)
def test_what_cannot_be_read_gets_its_cause_and_no_false_advice(case, tmp_path):
    assert REFUSED[case] in follow_advice(CASES / case, tmp_path)


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("zone,ap1,ap2\na,-50,x\nb,370,-60\nb,-61,-500\n", {"readings": 3}),
        ("time,zone,ap1\nlunch,a,-50\ntea,b,-60\n", {"times": None, "scans": 2}),
        ("floor,zone,ap1\nattic,a,-50\n", {"floors": None}),
        ("x,zone,ap1\n1,a,-50\n", {"points": set()}),
        ("zone,Zone,ap1\na,b,-50\n", {"zones": {"a"}}),
        ("zone,ap1,AP1\na,-50,-60\n", {"readings": 1}),
        ("x,y,heading,ap1\n0,0,0.1,-50\n0,0,3.14,-60\n", {"headings": {6, 180}}),
        ("wo,wer,ap1\n4,a,-50\n4,b,-51\n7,c,-60\n7,d,-61\n", {"zones": {"4", "7"}}),
        ("est_x,est_y,ap1\n0,0,-50\n6,1,-60\n", {"points": {(0, 0), (6, 1)}}),
    ],
)
def test_other_advice_works_too(text, right, tmp_path):
    (tmp_path / "in.csv").write_text(text)
    found = summary(follow_advice(tmp_path / "in.csv", tmp_path))
    assert {key: found[key] for key in right} == right


def test_fractions_are_refused_whatever_the_scale():
    with pytest.raises(fastloc.SurveyError, match="fractions"):
        fastloc.read(CASES / "a2-zero-to-one.csv", scale="nmcli")


def test_scans_keep_their_numbers_without_their_times():
    assert len(fastloc.read(CASES / "a3-sample-number.csv", columns={"time": None})) == 4


@pytest.mark.parametrize("unit", ["cm", 0.01])
def test_the_position_unit_can_be_stated(unit):
    survey = fastloc.read(CASES / "c3-centimetres.csv", position_unit=unit)
    assert np.ptp(survey.position, axis=0).tolist() == [3, 3]


def test_pixels_need_a_size(read):
    with pytest.raises(fastloc.SurveyError, match="--position-unit"):
        read("x_px,y_px,ap1\n10,20,-50\n")
    assert read("x_px,y_px,ap1\n10,20,-50\n", position_unit=0.5).position.tolist() == [[5, 10]]


def test_a_prompt_changes_nothing():
    clean, prompted = (fastloc.read(CASES / f"d4-serial-{n}.txt") for n in ("clean", "prompt"))
    assert contents(prompted) == contents(clean)


def test_what_is_dropped_is_named():
    assert "name no AP: 6" in " ".join(fastloc.read(CASES / "e1-hidden-ssid.csv").notes)
    assert "'readings.ssid'" in " ".join(fastloc.read(CASES / "termux.json").notes)


def test_training_without_labels_repeats_the_advice():
    with pytest.raises(fastloc.UnsuitableError, match=r"--file-labels '\{zone\}'"):
        fastloc.train(fastloc.read(CASES / "b4-file-per-room"))
