"""Calls from Cython, and into a reused fix."""

import importlib
import sys
import sysconfig
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

import fastloc
from benchmarks.targets import run, windows_of
from tests.export.tools import require


def test_a_users_cython_module_locates_without_the_gil(models, scans, tmp_path, monkeypatch):
    require("cc")
    source, code = Path(__file__).parent / "support/user.pyx", tmp_path / "user.c"
    home = Path(fastloc.__file__).parents[1]
    run(Path(sys.executable), "-m", "cython", "-I", home, source, "-o", code)
    includes = "-I", sysconfig.get_path("include"), "-I", fastloc.get_include()
    run("cc -shared -fPIC", *includes, code, "-o", tmp_path / "user.so")
    monkeypatch.syspath_prepend(tmp_path)
    user = importlib.import_module("user")

    model, rows = models["boosted-c45"], scans.rss.astype("f4")
    for row in rows:
        fix = model.locate(row, 90)
        assert user.locate_row(model, row, 90) == (fix.x, fix.y, fix.zone)
    assert user.locate_row(model, np.full_like(rows[0], 70), 0) is None
    ap = model.aps[1]
    assert user.locate_one_ap(model, ap.encode(), -50) == model.locate({ap: -50}).x
    forest = fastloc.compile(DecisionTreeRegressor().fit([[0], [1]], [3.5, 7.5]))
    assert user.predict(forest, np.ones(1)) == 7.5
    assert user.predict(model, np.ones(1)) is None


def test_a_reused_fix_holds_only_the_latest_answer(models, scans):
    out = fastloc.Fix()
    for model in models.values():
        for window in (*windows_of(scans, 2), ([{}], None)):
            assert model.locate(*window, out=out) is out
            assert out == model.locate(*window)


def test_a_refused_scan_leaves_the_fix_as_it_was(models, scans):
    model, out = models["knn"], fastloc.Fix()
    model.locate(scans.rss[0], out=out)
    with pytest.raises(fastloc.InputError):
        model.locate({model.aps[0]: 70}, out=out)
    assert out == model.locate(scans.rss[0])


def test_a_reused_fix_allocates_nothing(models, scans):
    model, out = models["knn"], fastloc.Fix()
    [scan], _ = windows_of(scans)[0]
    locate, inputs = model.locate, iter([scan, scans.rss[0]] * 50)
    locate(scan, out=out)
    tracemalloc.start()
    for each in inputs:
        locate(each, 90.0, out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak == 0


def test_a_call_within_a_call_does_not_share_memory(models):
    model, out = models["knn"], fastloc.Fix()

    class Level:
        def __float__(self):
            model.locate({model.aps[5]: -30}, out=out)
            return -60.0

    first, second = model.aps[:2]
    expected = model.locate({first: -40, second: -60})
    model.locate({}, out=out)
    assert model.locate({first: -40, second: Level()}, out=out) == expected
