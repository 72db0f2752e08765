"""The public names as a user's type checker sees them."""

import os
import subprocess
import sys
from pathlib import Path

import fastloc

# Each `type: ignore` marks a mistake that mypy must find: --strict reports an unused one.
PROGRAM = """
from typing import assert_type

import fastloc
from fastloc import Fix, Fixes, Model, Survey, load

survey = assert_type(fastloc.read("survey.csv", unheard=-100), Survey)
model = assert_type(fastloc.train(survey, "knn", k=3), Model)
assert_type(load("site.floc"), Model)
assert_type(model.locate({"02:00:00:00:00:01": -50.0}), Fix)
assert_type(model.locate(survey.scan(0)).x, float | None)
assert_type(model.locate_many(survey), Fixes)
assert_type(fastloc.Tracker(model).update(survey.scan(0)), Fix)
assert_type(fastloc.simulate().test, Survey)
assert_type(fastloc.evaluate(model, survey).mean, float | None)
assert_type(fastloc.compare(survey)["knn"].model_bytes, int | None)

fastloc.train("survey.csv")  # type: ignore[arg-type]
fastloc.read("survey.csv", shet="a")  # type: ignore[call-arg]
fastloc.trian  # type: ignore[attr-defined]
"""


def test_every_public_name_has_a_type(tmp_path):
    reveals = "".join(f"reveal_type(fastloc.{name})\n" for name in fastloc.__all__)
    (tmp_path / "program.py").write_text(PROGRAM + reveals)
    # mypy treats a folder on PYTHONPATH as installed packages, and so requires py.typed.
    environment = os.environ | {"PYTHONPATH": str(Path(fastloc.__file__).parents[1])}
    command = [sys.executable, "-m", "mypy", "--strict", "program.py"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("Revealed type is") == len(fastloc.__all__)
    assert 'Revealed type is "Any"' not in done.stdout


def test_every_public_name_can_be_imported():
    names = [getattr(fastloc, name).__name__ for name in fastloc.__all__]
    assert [name.removeprefix("fastloc.") for name in names] == dir(fastloc)
