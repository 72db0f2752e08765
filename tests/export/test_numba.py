import gc
import importlib
import weakref

import numba
import numpy as np
import pytest
from sklearn.ensemble import (
    GradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)

import fastloc
from fastloc_ext.native import PATHS


@numba.njit(nogil=True)
def locate(model, scan, heading):
    return model.locate(scan, heading)


@numba.njit
def predict(forest, row):
    return forest.predict_one(row)


@numba.njit
def predict_proba(forest, row):
    return forest.predict_proba_one(row)


def as_fix(found, model):
    fields = found._asdict()
    for name in ("zone", "building"):
        index = fields.pop(f"{name}_index")
        fields[name] = None if index < 0 else model.labels[index]
    fields["floor"] = None if np.isnan(found.floor) else int(found.floor)
    return fastloc.Fix(**fields)


@pytest.mark.parametrize("path", PATHS)
def test_every_method_gives_pythons_fixes(models, scans, path):
    for model in models.values():
        model = fastloc.Model(model.to_bytes(), cpu_path=path)
        for row, heading in zip(scans.rss.astype("f4"), scans.heading, strict=True):
            assert as_fix(locate(model, row, heading), model) == model.locate(row, heading)


def test_windows_and_arrays_of_any_layout(models, scans):
    model, rows = models["horus"], scans.rss.astype(float)
    whole_numbers = np.nan_to_num(rows[0], nan=-99).astype(np.int16)
    for scan in (
        rows[:5],
        np.asfortranarray(rows[:5]),
        whole_numbers,
        np.full_like(rows[:1], np.nan),
    ):
        assert as_fix(locate(model, scan, None), model) == model.locate(scan)


@pytest.mark.filterwarnings("error")  # Numba warns of a loop that it left serial
def test_a_parallel_loop_of_calls_compiles(models):
    def easts(model, rows, out):
        for at in numba.prange(len(rows)):
            out[at] = model.locate(rows[at], heading=90).x

    signature = numba.typeof(models["knn"]), numba.float32[:, ::1], numba.float64[::1]
    assert "parfor" in numba.njit(signature, parallel=True)(easts).inspect_llvm(signature)


def test_bad_scans_raise(models, scans):
    model, row = models["knn"], scans.rss[0].astype("f4")
    with pytest.raises(fastloc.InputError, match="wrong length"):
        locate(model, row[1:], 0.0)
    with pytest.raises(fastloc.InputError, match="dBm"):
        locate(model, np.full_like(row, 70), 0.0)


def test_a_model_outlives_its_name_only_where_it_is_compiled_in(models, scans):
    row = scans.rss[0].astype("f4")
    passed, captured = (fastloc.Model(models["knn"].to_bytes()) for _ in range(2))
    expected = locate(passed, row, np.nan).x
    east = (lambda model: numba.njit(lambda scan: model.locate(scan).x))(captured)
    assert east(row) == expected
    references = weakref.ref(passed), weakref.ref(captured)
    del passed, captured
    gc.collect()
    assert [reference() is None for reference in references] == [True, False]
    assert east(row) == expected


def test_a_cached_function_serves_another_model(models, scans, tmp_path, monkeypatch):
    source, row = tmp_path / "user_code.py", scans.rss[0]
    source.write_text("def east(model, scan):\n    return model.locate(scan).x\n")
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("user_code")
    for hits, model in enumerate([models["knn"], models["c45"]]):
        east = numba.njit(cache=True)(module.east)
        assert east(model, row) == model.locate(row).x
        assert sum(east.stats.cache_hits.values()) == hits


def test_forests_on_a_table():
    rows = np.random.default_rng(0).normal(size=(60, 4))
    for trees, target in [
        (RandomForestClassifier(5), np.where(rows[:, 0] > 0, "hall", "lab").astype(object)),
        (RandomForestRegressor(5), rows[:, 0]),
        (RandomForestRegressor(5), rows[:, :2]),
    ]:
        forest = fastloc.compile(trees.set_params(random_state=0).fit(rows, target))
        np.testing.assert_array_equal([predict(forest, row) for row in rows], forest.predict(rows))
        with pytest.raises(fastloc.InputError, match="wrong length"):
            predict(forest, rows[0, 1:])


def test_probabilities():
    rows = np.random.default_rng(0).normal(size=(60, 4))
    for trees in (RandomForestClassifier(5), GradientBoostingClassifier(n_estimators=5)):
        forest = fastloc.compile(trees.fit(rows, rows[:, :3].argmax(axis=1)))
        found = [predict_proba(forest, row) for row in rows]
        np.testing.assert_array_equal(found, forest.predict_proba(rows))
