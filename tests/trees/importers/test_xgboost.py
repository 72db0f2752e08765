import json

import numpy as np
import pandas as pd
import pytest

import fastloc
from tests.export.tools import require_module
from tests.trees.importers.sources import (
    BINARY,
    FRAME,
    GAPPY,
    MULTI,
    POSITIVE,
    VALUE,
    X,
    assert_same_as_estimator,
    awkward_rows,
)

xgboost = require_module("xgboost")
SMALL = {"n_estimators": 9, "n_jobs": 1}
FLOAT32 = 3e-6
TYPES = {"feature_types": [*"qqqqcc"], "enable_categorical": True}


def regressor(**settings):
    return xgboost.XGBRegressor(**SMALL | settings)


def classifier(**settings):
    return xgboost.XGBClassifier(**SMALL | settings)


@pytest.mark.parametrize(
    ("estimator", "target"),
    [
        *((regressor(objective=f"reg:{x}error"), POSITIVE) for x in ("absolute", "squaredlog")),
        *(
            (regressor(objective=x), POSITIVE)
            for x in ("count:poisson", "reg:gamma", "reg:tweedie")
        ),
        (regressor(objective="survival:cox"), POSITIVE),
        (regressor(objective="reg:logistic"), BINARY * 0.7),
        (regressor(objective="reg:quantileerror", quantile_alpha=[0.1, 0.9]), VALUE),
        (regressor(), np.c_[VALUE, POSITIVE]),
        (regressor(multi_strategy="multi_output_tree"), np.c_[VALUE, POSITIVE]),
        (regressor(booster="dart", rate_drop=0.5), VALUE),
        (regressor(tree_method="exact", gamma=2), VALUE),  # pruning leaves unused nodes
        (regressor(max_depth=30, reg_lambda=0, max_bin=600), VALUE),
        (regressor(n_estimators=0, base_score=2), VALUE),
        (xgboost.XGBRFRegressor(**SMALL), VALUE),
        (classifier(), (MULTI == 0) * 1),
        (classifier(base_score=0.2), BINARY),
        (classifier(objective="binary:hinge"), BINARY),
        (classifier(objective="binary:logitraw"), (MULTI == 0) * 1),
        (classifier(), MULTI),
        (classifier(objective="multi:softmax", num_parallel_tree=2, subsample=0.5), MULTI),
        (classifier(multi_strategy="multi_output_tree"), MULTI),
    ],
)
def test_objectives_and_boosters(estimator, target):
    estimator.fit(X, target)
    assert_same_as_estimator(estimator, awkward_rows(estimator, [np.nan]), FLOAT32)


@pytest.mark.parametrize("table", [X, GAPPY], ids=["complete", "with NaN"])
@pytest.mark.parametrize("types", [{}, TYPES], ids=["numbers", "categories"])
@pytest.mark.parametrize("missing", [np.nan, 0, 0.7])
def test_missing_values_and_categories(table, types, missing):
    estimator = regressor(missing=missing, **types).fit(table, VALUE)
    assert_same_as_estimator(estimator, awkward_rows(estimator), FLOAT32)


@pytest.mark.parametrize("suffix", ["json", "ubj"])
def test_early_stopping_holds_for_an_estimator_and_not_for_its_booster(tmp_path, suffix):
    noisy = np.where(X[:, 1] > 0, np.random.default_rng(0).permutation(MULTI), MULTI)
    estimator = classifier(n_estimators=50, early_stopping_rounds=4)
    estimator.fit(X, MULTI, eval_set=[(X, noisy)], verbose=False)
    booster, path = estimator.get_booster(), tmp_path / f"model.{suffix}"
    best, last = estimator.predict_proba(X), booster.inplace_predict(X)
    assert abs(best - last).max() > 0.01
    for source, expected in [(estimator, best), (booster, last)]:
        source.save_model(path)
        for given in (source, path):
            np.testing.assert_allclose(fastloc.compile(given).predict_proba(X), expected, FLOAT32)


def test_a_frames_categories_are_matched_by_label():
    estimator = classifier(enable_categorical=True).fit(FRAME, MULTI)
    rooms = FRAME["room"].astype(str)
    later = FRAME.assign(room=pd.Categorical(rooms, rooms.unique()))
    assert_same_as_estimator(estimator, later, FLOAT32)


def test_categories_whose_labels_are_not_stored_need_codes():
    frame = FRAME.assign(room=FRAME["room"].cat.rename_categories(lambda room: f"é{room}"))
    estimator = regressor(enable_categorical=True).fit(frame, VALUE)
    forest = fastloc.compile(estimator)
    with pytest.raises(fastloc.InputError, match="code of each category"):
        forest.predict(frame)
    codes = frame.assign(room=frame["room"].cat.codes, channel=frame["channel"].cat.codes)
    rows = codes.to_numpy()
    np.testing.assert_allclose(forest.predict(rows), estimator.predict(rows), 0, 1e-5)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: regressor(booster="gblinear").fit(X, VALUE), "gblinear"),
        (lambda: classifier().fit(X, np.c_[BINARY, MULTI == 0]), "several outputs"),
        (classifier, "not fitted"),
        (lambda: type("Mine", (xgboost.XGBRegressor,), {})().fit(X, VALUE), "Mine cannot"),
    ],
)
def test_the_rest_is_refused_by_name(make, reason):
    with pytest.raises(fastloc.InputError, match=reason):
        fastloc.compile(make())


def test_a_file_may_have_darts_weights_in_its_model_but_no_unknown_field(tmp_path):
    dart = regressor(booster="dart", rate_drop=0.5).fit(X, VALUE)
    saved, file = json.loads(dart.get_booster().save_raw("json")), tmp_path / "model.json"
    booster = saved["learner"]["gradient_booster"]
    if booster["name"] == "dart":  # as before XGBoost 3.4
        booster["gbtree"]["model"]["weight_drop"] = booster["weight_drop"]
        booster = saved["learner"]["gradient_booster"] = booster["gbtree"]
    file.write_text(json.dumps(saved))
    np.testing.assert_allclose(fastloc.compile(file).predict(X), dart.predict(X), atol=1e-4)

    booster["model"]["tree_scales"] = [2.0] * 9
    file.write_text(json.dumps(saved))
    with pytest.raises(fastloc.InputError, match="tree_scales"):
        fastloc.compile(file)


@pytest.mark.parametrize("content", [b"", b"{}", b"{L\0\0", b'{"learner": 1', b"\x80\x04pickle"])
def test_other_files_are_refused(tmp_path, content):
    (tmp_path / "model").write_bytes(content)
    with pytest.raises(fastloc.InputError, match="save_model"):
        fastloc.compile(tmp_path / "model")
