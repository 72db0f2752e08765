"""What an export writes, refuses and leaves alone."""

import errno
import json
import os
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

import fastloc
from fastloc.export import literals
from fastloc.export.folder import MANIFEST
from fastloc.export.vectors import synthetic_windows
from tests.cli.running import run

SKETCH = "examples/ScanAndLocate/ScanAndLocate.ino"


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_exporting_again_replaces_the_old_export_and_nothing_else(models, tmp_path):
    fastloc.export_c(models["c45"], tmp_path / "used", name="old")
    (tmp_path / "used/src/mine.c").write_text("mine")
    for folder in ("used", "fresh"):
        fastloc.export_c(models["knn"], tmp_path / folder, name="site")
    assert contents(tmp_path / "used") == contents(tmp_path / "fresh") | {"src/mine.c": b"mine"}


@pytest.mark.parametrize("file", ["Makefile", "src/runtime/core/floc_aps.h"])
def test_a_file_in_the_way_stops_the_whole_export(file, models, tmp_path):
    if file != "Makefile":
        fastloc.export_c(models["c45"], tmp_path)
    (tmp_path / file).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(fastloc.InputError, match=f"{file}.*--force"):
        fastloc.export_c(models["knn"], tmp_path)
    assert contents(tmp_path) == before
    fastloc.export_c(models["knn"], tmp_path, force=True)
    assert (tmp_path / file).read_text() != "mine"


def test_an_edited_sketch_survives_new_models(models, tmp_path):
    fastloc.export_c(models["c45"], tmp_path)
    (tmp_path / SKETCH).write_text("mine")
    for method in ("knn", "horus"):
        assert fastloc.export_c(models[method], tmp_path).kept == [SKETCH]
    assert (tmp_path / SKETCH).read_text() == "mine"


def test_only_untouched_files_inside_the_folder_are_ever_removed(models, tmp_path):
    folder = tmp_path / "site"
    fastloc.export_c(models["c45"], folder)
    (folder / "src/runtime/steps/floc_forest.h").write_text("mine")
    listed = json.loads((folder / MANIFEST).read_text())
    (tmp_path / "Makefile").write_bytes((folder / "Makefile").read_bytes())
    (folder / MANIFEST).write_text(json.dumps(listed | {"../Makefile": listed["Makefile"]}))
    fastloc.export_c(models["knn"], folder)
    assert (tmp_path / "Makefile").exists()
    assert (folder / "src/runtime/steps/floc_forest.h").read_text() == "mine"


def test_a_full_disk_leaves_the_old_export(models, tmp_path, monkeypatch):
    fastloc.export_c(models["c45"], tmp_path)
    before = contents(tmp_path)

    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(fastloc.InputError, match="No space"):
        fastloc.export_c(models["knn"], tmp_path)
    assert contents(tmp_path) == before


def test_refusals_write_nothing(models, tmp_path):
    cut_short = fastloc.Survey([[-40], [-80]], aps=["door"], zone=["a\0b", "c"])
    for model, options, message in [
        (models["knn"], {"max_kb": 2}, r"takes \d+\.\d KB, over its budget of 2 KB; train with"),
        (models["knn"], {"max_kb": np.nan}, "positive"),
        (models["knn"], {"name": "a; b"}, "cannot start C names"),
        (models["knn"], {"name": "floc"}, "cannot start C names"),
        ("site.floc", {}, "cannot be exported"),
        (fastloc.train(cut_short, "c45"), {}, "zero byte"),
    ]:
        with pytest.raises(fastloc.InputError, match=message):
            fastloc.export_c(model, tmp_path / "site", **options)
    assert not (tmp_path / "site").exists()


def test_the_vectors_are_varied_and_hold_no_survey_scan(models, site):
    windows = synthetic_windows(models["knn"])
    survey = {frozenset(row[~np.isnan(row)].tolist()) for row in site[0].rss}
    assert not survey & {frozenset(level for _, level in each.readings) for each in windows}
    assert len({each.fix.x for each in windows}) > 20


@given(st.text())
def test_text_stays_text(text):
    literal = literals.text(text)
    assert not re.search(r'[*/?%"\n]', literal[1:-1])
    assert literal[1:-1].encode().decode("unicode_escape").encode("latin-1").decode() == text


@given(st.text())
def test_any_folder_gives_a_valid_name(folder):
    name = literals.identifier_like(folder)
    assert literals.identifier(name).isidentifier()


def test_the_command_prints_sizes(models, tmp_path):
    models["knn"].save(tmp_path / "model.floc")
    command = "export", tmp_path / "model.floc", "-o", tmp_path / "3rd floor"
    status, out, _ = run(*command)
    assert status == 0
    assert re.match(r"Flash .*KB.*\nRAM .*\nScratch .*MODEL_3RD_FLOOR_SCRATCH_BYTES", out)
    assert json.loads(run(*command, "--json")[1])["image"] == models["knn"].size
    status, _, err = run(*command, "--max-kb", "1")
    assert (status, err.count("\n")) == (2, 1)


def test_the_command_takes_a_saved_forest_but_no_other_file(tmp_path):
    fastloc.compile(DecisionTreeClassifier().fit([[0], [1]], [0, 1])).save(tmp_path / "trees.floc")
    assert "one row" in run("export", tmp_path / "trees.floc", "-o", tmp_path)[1]
    assert "not a fastloc model" in run("export", tmp_path / "Makefile", "-o", tmp_path)[2]
