import numpy as np
import pandas as pd
import pytest
from sklearn.multioutput import MultiOutputRegressor

import fastloc
from tests.export.tools import require_module
from tests.trees.importers.sources import (
    BINARY,
    CATEGORICAL,
    FRAME,
    GAPPY,
    MULTI,
    POSITIVE,
    VALUE,
    X,
    assert_same,
    assert_same_as_estimator,
    awkward_rows,
)

lightgbm = require_module("lightgbm")
pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")
SMALL = {"n_estimators": 11, "verbose": -1, "n_jobs": 1, "min_child_samples": 3}


def regressor(**settings):
    return lightgbm.LGBMRegressor(**SMALL | settings)


def classifier(**settings):
    return lightgbm.LGBMClassifier(**SMALL | settings)


@pytest.mark.parametrize(
    ("estimator", "target"),
    [
        *(
            (regressor(objective=name), VALUE)
            for name in ("l1", "huber", "fair", "quantile", "mape")
        ),
        *((regressor(objective=name), POSITIVE) for name in ("poisson", "gamma", "tweedie")),
        (regressor(reg_sqrt=True), VALUE),
        (regressor(objective="cross_entropy"), BINARY * 0.7),
        (regressor(objective="binary"), BINARY),
        (regressor(objective=lambda y, score: (score - y, np.ones(len(y)))), VALUE),
        (regressor(boosting_type="dart"), VALUE),
        (regressor(num_leaves=400, min_child_samples=1, min_data_in_bin=1, max_bin=500), VALUE),
        (regressor(), VALUE * 0 + 3),
        (classifier(sigmoid=0.7), np.array(["no", "yes"])[BINARY]),
        (classifier(), MULTI * 10),
        (classifier(objective="multiclassova", sigmoid=2), MULTI),
        (classifier(objective="multiclass", num_class=2), BINARY),
        (classifier(boosting_type="rf", subsample=0.5, subsample_freq=1), MULTI),
    ],
)
def test_objectives_and_boosters(estimator, target):
    estimator.fit(X, target)
    if estimator.get_params().get("num_class") == 2:
        assert_same(estimator, X, estimator.predict, estimator.booster_.predict)
    else:
        assert_same_as_estimator(estimator, awkward_rows(estimator))


@pytest.mark.parametrize("table", [X, GAPPY], ids=["complete", "with NaN"])
@pytest.mark.parametrize("categorical", [[], CATEGORICAL])
@pytest.mark.parametrize("rule", [{}, {"zero_as_missing": True}, {"use_missing": False}])
def test_missing_values_and_categories_give_the_same_bits(table, categorical, rule):
    estimator = regressor(min_data_per_group=2, cat_smooth=1, **rule)
    estimator.fit(table, VALUE, categorical_feature=categorical)
    assert_same(estimator, awkward_rows(estimator), estimator.predict, tolerance=0)


def test_early_stopping_holds_for_estimator_booster_and_file(tmp_path):
    noise = np.random.default_rng(0).permutation(BINARY)
    stop = lightgbm.early_stopping(5, verbose=False)
    sets = lightgbm.Dataset(X, BINARY), [lightgbm.Dataset(X, np.where(X[:, 1] > 0, noise, BINARY))]
    settings = {"objective": "binary", "verbose": -1, "num_threads": 1}
    booster = lightgbm.train(
        settings, sets[0], 99, sets[1], callbacks=[stop], keep_training_booster=True
    )
    assert booster.best_iteration < booster.num_trees()
    booster.save_model(tmp_path / "model.txt")
    text = (tmp_path / "model.txt").read_text()
    (tmp_path / "windows.txt").write_text(text, "utf-8-sig", newline="\r\n")
    expected = booster.predict(X)
    for source in (booster, tmp_path / "model.txt", str(tmp_path / "windows.txt")):
        forest = fastloc.compile(source)
        np.testing.assert_allclose(forest.predict_proba(X)[:, 1], expected, rtol=1e-12)
        np.testing.assert_array_equal(forest.predict(X), expected > 0.5)


def test_a_frames_categories_are_matched_by_label():
    estimator = classifier(min_data_per_group=2).fit(FRAME, MULTI)
    rooms = FRAME["room"].astype(str).replace("room 3", "attic")
    later = FRAME.assign(room=pd.Categorical(rooms, rooms.unique()))
    assert_same_as_estimator(estimator, later)
    reordered = later[later.columns[::-1]]
    np.testing.assert_array_equal(
        fastloc.compile(estimator).predict(reordered), estimator.predict(later)
    )


def test_ordered_categories_are_coded_too():
    frame = FRAME.assign(channel=FRAME["channel"].cat.as_ordered())
    estimator = regressor().fit(frame, VALUE)
    np.testing.assert_array_equal(
        fastloc.compile(estimator).predict(frame), estimator.predict(frame)
    )


def test_one_regressor_for_each_target():
    estimator = MultiOutputRegressor(regressor()).fit(GAPPY, np.c_[VALUE, POSITIVE])
    assert_same(estimator, awkward_rows(estimator), estimator.predict, tolerance=0)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: regressor(linear_tree=True).fit(X, VALUE), "linear_tree"),
        (lambda: regressor(objective="xentlambda").fit(X, BINARY), "cross_entropy_lambda"),
        (lambda: classifier(objective="l2").fit(X, BINARY), "no probabilities"),
        (lambda: classifier(pred_early_stop=True).fit(X, BINARY), "pred_early_stop"),
        (regressor, "not fitted"),
        (lambda: lightgbm.Dataset(X), "Dataset cannot"),
    ],
)
def test_the_rest_is_refused_by_name(make, reason):
    with pytest.raises(fastloc.InputError, match=reason):
        fastloc.compile(make())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("end of trees", ""),
        ("left_child=", "left_child=0 "),
        ("left_child=1 ", "left_child=0 "),
        ("left_child=1 ", "left_child=999 "),
        ("max_feature_idx=5", "max_feature_idx=1"),
        ("num_tree_per_iteration=1", "num_tree_per_iteration=0"),
        ("leaf_value=", "leaf_value=x"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, old, new):
    text = regressor().fit(X, VALUE).booster_.model_to_string()
    assert old in text
    (tmp_path / "model.txt").write_text(text.replace(old, new))
    with pytest.raises(fastloc.InputError, match="damaged"):
        fastloc.compile(tmp_path / "model.txt")
