"""Files of each released format open whole, and answer as they did. Never rewrite these files."""

import json
from pathlib import Path

import numpy as np
import pytest

import fastloc
from fastloc.compiler.records import StepKind
from fastloc.methods import METHODS
from fastloc_ext.native import PATHS

GOLDEN = Path(__file__).parents[1] / "golden" / "models"
FORMAT_1, FORMAT_2 = (
    json.loads((GOLDEN / name).read_text("utf-8")) for name in ("answers.json", "answers-2.json")
)
RELEASES = {"1": "1.0.0", "2": "2.0.0"}  # that wrote each format's files


def recorded(kind):
    """Each file that has this kind of answer, with the record of its format."""
    records = FORMAT_1, FORMAT_2
    return [pytest.param(name, each, id=name) for each in records for name in each.get(kind, ())]


def values(fix):
    return list(fix.as_dict().values())


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize(("name", "record"), recorded("fixes"))
def test_a_model_gives_its_recorded_fixes(name, record, path):
    model = fastloc.load(GOLDEN / name, cpu_path=path)
    assert [values(model.locate(*window)) for window in record["windows"]] == record["fixes"][name]
    assert list(model.aps) == record.get("other aps", {}).get(name, record["aps"])
    assert model.note["fastloc"] == RELEASES[name[0]]


@pytest.mark.parametrize(("name", "record"), recorded("predictions"))
def test_a_forest_gives_its_recorded_predictions(name, record):
    predictions = fastloc.load_forest(GOLDEN / name).predict(np.array(record["rows"], float))
    assert predictions.tolist() == record["predictions"][name]


@pytest.mark.parametrize(("name", "record"), recorded("probabilities"))
def test_a_classifier_gives_its_recorded_probabilities(name, record):
    forest = fastloc.load_forest(GOLDEN / name)
    probabilities = forest.predict_proba(np.array(record["rows"], float))
    assert probabilities.tolist() == record["probabilities"][name]


def test_a_stored_track_goes_on():
    track = FORMAT_2["tracker"]
    model = fastloc.load(GOLDEN / track["model"])
    tracker = fastloc.Tracker(model, state=bytes.fromhex(track["state"]))
    assert values(tracker.update(track["scan"], track["time"])) == track["fix"]


def test_a_stored_area_map_shows_a_changed_ap():
    model, recent = fastloc.load(GOLDEN / "2-auto.floc"), FORMAT_2["recent"]
    assert model.check(recent).shifted_aps == {}
    ap = model.aps[1]
    louder = [scan | {ap: scan[ap] + 15} if ap in scan else scan for scan in recent]
    assert model.check(louder).shifted_aps == {ap: pytest.approx(15, abs=4)}


def test_every_method_and_step_has_a_file_of_the_newest_format():
    models = [fastloc.load(GOLDEN / name) for name in FORMAT_2["fixes"]]
    assert {model.note["method"] for model in models} >= {*METHODS}
    only_in_tables = {StepKind.LINK}
    assert set().union(*(model.step_kinds for model in models)) | only_in_tables == {*StepKind}
