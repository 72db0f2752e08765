"""Files of each released format open whole, and answer as they did. Never rewrite these files."""

import json
from pathlib import Path

import pytest

import fastloc
from fastloc_ext.native import PATHS

GOLDEN = Path(__file__).parents[1] / "golden" / "models"
RECORD = json.loads((GOLDEN / "answers.json").read_text("utf-8"))


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("name", RECORD["fixes"])
def test_a_model_gives_its_recorded_fixes(name, path):
    model = fastloc.load(GOLDEN / name, cpu_path=path)
    fixes = [model.locate(scans, heading) for scans, heading in RECORD["windows"]]
    assert [list(fix.as_dict().values()) for fix in fixes] == RECORD["fixes"][name]
    assert list(model.aps) == RECORD["aps"]
    assert model.note["fastloc"] == "1.0.0"


@pytest.mark.parametrize("name", RECORD["predictions"])
def test_a_forest_gives_its_recorded_predictions(name):
    predictions = fastloc.load_forest(GOLDEN / name).predict(RECORD["rows"])
    assert predictions.tolist() == RECORD["predictions"][name]
