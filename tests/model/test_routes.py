"""A scan gives the same fix by every route."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import fastloc
from fastloc.survey.readers.scan_lines import ScanParser, scans_of
from tests.cli.running import run


@pytest.fixture(scope="module", params=[-100, -110, -200, 0, 100])
def marked(request, tmp_path_factory):
    """A model whose survey had this marker, test scans that have it too, and their right fixes."""
    folder = tmp_path_factory.mktemp("marked")
    survey, test = fastloc.simulate(40, 30, per_point=3, headings=1)
    survey, test = (
        part.replace(rss=np.where(part.rss < -75, np.nan, part.rss)) for part in (survey, test[:12])
    )
    fastloc.write(survey, folder / "survey.csv", unheard=request.param)
    fastloc.write(test, folder / "test.csv", unheard=request.param)
    fastloc.write(fastloc.read(folder / "survey.csv"), folder / "survey.jsonl")
    fastloc.train(fastloc.read(folder / "survey.jsonl"), "knn").save(folder / "model")
    model = fastloc.load(folder / "model")
    return folder, model, list(model.locate_many(test))


def test_the_survey_s_marker_is_unheard_in_frames_arrays_and_dicts(marked):
    folder, model, right = marked
    frame = pd.read_csv(folder / "test.csv")
    levels = frame[list(model.aps)]
    records = levels.to_dict("records")
    for scans in (
        frame,
        pl.read_csv(folder / "test.csv"),
        levels.iloc[:, ::-1],
        levels.to_numpy(),
        records,
    ):
        assert list(model.locate_many(scans)) == right
    assert [model.locate(scan) for scan in records] == right
    assert [model.locate(row) for row in levels.to_numpy(float)] == right
    assert [model.locate_many(frame.iloc[[at]])[0] for at in range(12)] == right
    assert model.locate_many(levels.to_numpy(), window=2)[0] == model.locate(records[:2])


def test_and_in_files_and_on_standard_input(marked):
    folder, _, right = marked
    records = pd.read_csv(folder / "test.csv").to_dict("records")
    stdin = "".join(json.dumps(record) + "\n" for record in records).encode()
    for source in (folder / "test.csv", "-"):
        out = run("locate", folder / "model", source, "--json", stdin=stdin).out
        assert [json.loads(line)["x"] for line in out.splitlines()] == [fix.x for fix in right]


@pytest.mark.parametrize("bad", [370, -999.5, "loud"])
def test_a_bad_level_is_ignored_with_an_unknown_ap_and_named_with_a_known_one(tmp_path, bad):
    survey, test = fastloc.simulate(20, 6, per_point=2)
    model = fastloc.train(survey, "knn")
    model.save(tmp_path / "model")

    def by_command(source):
        def locate(scan):
            pd.DataFrame([scan]).to_csv(tmp_path / "scan.csv", index=False)
            status, out, err = run(
                "locate", tmp_path / "model", source, "--json", stdin=json.dumps(scan).encode()
            )
            if status:
                raise fastloc.InputError(err)
            return fastloc.Fix(x=json.loads(out)["x"])

        return locate

    for locate in (
        model.locate,
        lambda scan: model.locate_many([scan])[0],
        lambda scan: model.locate_many(pd.DataFrame([scan]))[0],
        by_command("-"),
        by_command(tmp_path / "scan.csv"),
    ):
        assert locate(test.scan(0) | {"0a:00:00:00:00:99": bad}).x == model.locate(test.scan(0)).x
        with pytest.raises(fastloc.InputError, match=model.aps[2]):
            locate(test.scan(0) | {model.aps[2]: bad})


@pytest.mark.parametrize(
    "labels",
    [
        {},
        {"heading": 90, "time": 1711029900000, "device": "phone", "room": "hall"},
        {"heading": "NE", "time": "2024-03-21T14:05:00Z", "device": "phone"},
        {"heading_rad": 1.5, "t": 5},
        {"pose": {"heading": 10.5, "x": 1, "y": 2}, "wall_time": 1711029900},
    ],
)
@pytest.mark.parametrize(
    "levels",
    [
        {"ap1": -50, "ap2": -60},
        {"rss": {"Home": -50.5, "ap2": -60}},
        {"Home": -50, "ap2": "-60 dBm"},
        {"aps": [{"bssid": "ap1", "rssi": -50}, {"bssid": "ap2", "rssi": -60}]},
        {"aps": [{"bssid": None, "ssid": "Home", "rssi": -50}]},
    ],
)
def test_a_line_is_parsed_as_a_file_of_that_line_is(tmp_path, labels, levels):
    line = json.dumps(labels | levels)
    (tmp_path / "scan").write_text(line)
    assert ScanParser({}).parse(line) == scans_of(fastloc.read(tmp_path / "scan"))[0]


def test_aps_can_be_chosen_with_an_array():
    survey = fastloc.Survey([[-50, -60]], ["birch", "maple"])
    assert survey.with_aps(np.array(survey.aps)[[True, False]]).aps == ("birch",)
