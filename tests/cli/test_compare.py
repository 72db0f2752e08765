"""Users' methods, named data sets and study files on the command line."""

import json
import sys

import pytest

from tests.cli.running import run

METHOD = """
class Middle:
    def __init__(self, shift=0):
        self.shift = shift

    def fit(self, survey):
        print("epoch 1")
        self.middle = survey.position.mean(axis=0) + self.shift

    def locate(self, scan, heading=None):
        return self.middle

ready = Middle(1)
print("imported")
"""
STUDY = """
seeds = [1, 2]
seconds = 0.001
per-point = 4
baseline = "near"
save = ["table.tex", "table.md", "study.json"]

[sites]
office = ["{train}", "{test}"]
flat = "{train}"

[methods]
near = "knn:k=1"
mine = {{ method = "fastloc_test_middle:Middle", shift = 2 }}
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "study").mkdir()
    (tmp_path / "study" / "fastloc_test_middle.py").write_text(METHOD)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.chdir(tmp_path)
    yield tmp_path / "study"
    sys.modules.pop("fastloc_test_middle", None)


def rows_of(*arguments):
    status, out, err = run("compare", *arguments, "--json")
    assert status == 0, err
    return json.loads(out)["rows"]


def test_a_method_is_imported_from_a_module_or_a_file(site, folder, monkeypatch):
    monkeypatch.chdir(folder)
    forms = ":Middle", ":ready", ":Middle:shift=1", ".py:Middle"
    methods = [word for form in forms for word in ("-m", f"fastloc_test_middle{form}")]
    rows = rows_of(site.train, site.test, *methods, "-m", site.model_file, "--seconds", 0.001)
    names = [row["method"] for row in rows]
    assert names == ["Middle", "Middle (2)", "Middle:shift=1", "Middle (3)", "site.floc"]
    means = [row["accuracy"]["mean"] for row in rows]
    assert means[0] == means[3] != means[1] == means[2]
    assert "No module named" in run("compare", site.train, "-m", "absent:Middle").err
    assert (
        "no attribute 'Midle'" in run("compare", site.train, "-m", "fastloc_test_middle:Midle").err
    )


def test_a_study_file_reruns_a_study_from_any_folder(site, folder):
    file = folder / "study.toml"
    file.write_text(STUDY.format(**vars(site)), "utf-8-sig", newline="\r\n")
    first, again = rows_of("--config", file), rows_of("--config", file, "--seed", 2)
    assert [(row["site"], row["seed"], row["method"]) for row in first[:3]] == [
        ("office", 1, "near"),
        ("office", 1, "mine"),
        ("office", 2, "near"),
    ]
    assert first[1]["settings"] == {"shift": 2}
    assert [row["accuracy"] for row in again] == [r["accuracy"] for r in first if r["seed"] == 2]
    assert "relative to near" in (folder / "table.tex").read_text("utf-8")

    (folder / "table.tex").write_text(r"\section{My paper}")
    assert "exists and is not" in run("compare", "--config", file).err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("secnds = 1", "did you mean seconds"),
        ("seconds = ", "is not TOML"),
        ('seconds = "long"', "--seconds"),
        ("window = 2.5", "--window"),
        ("window = [1, 2]", "single value"),
        ("sites = [3]", "is not a site"),
        ('sites = ["tut9"]', "no data set 'tut9'"),
        ('sites = ["tut2"]\nmethods = [3]', "is not a method"),
        ('sites = ["tut2"]\nsave = "study.doc"', "saved as"),
    ],
)
def test_a_mistake_in_a_study_file_is_named(folder, text, cause):
    (folder / "study.toml").write_text(text)
    status, _, err = run("compare", "--config", folder / "study.toml")
    assert (status, cause in err) == (2, True), err


def test_a_named_site_brings_its_split_and_its_citation(data):
    out = run("compare", "--site", "DSI1", "-m", "radar", "--seconds", 0.001).out
    assert "dsi1, seed 0; a separate test survey of 348 scans" in out
    assert "Moreira" in out
