"""scikit-learn's gradient boosting, and its categorical splits."""

import numpy as np
import pytest
from sklearn import ensemble, linear_model, tree
from sklearn.base import clone
from sklearn.multioutput import MultiOutputRegressor

import fastloc
from tests.trees.importers.sources import (
    BINARY,
    CATEGORICAL,
    FRAME,
    GAPPY,
    MULTI,
    POSITIVE,
    VALUE,
    X,
    assert_same_as_estimator,
    awkward_rows,
)

pytestmark = pytest.mark.filterwarnings("ignore:invalid value encountered in reduce")
FEW = {"n_estimators": 9, "random_state": 0}
SHORT = {"max_iter": 9, "min_samples_leaf": 3, "random_state": 0}
ODD_CATEGORIES = GAPPY * [1, 1, 1, 1, 0.1, -7]


@pytest.mark.parametrize(
    ("estimator", "target"),
    [
        (ensemble.GradientBoostingRegressor(subsample=0.5, **FEW), VALUE),
        (ensemble.GradientBoostingRegressor(loss="huber", max_depth=None, **FEW), VALUE),
        (ensemble.GradientBoostingRegressor(loss="quantile", init="zero", **FEW), VALUE),
        (ensemble.GradientBoostingClassifier(**FEW), MULTI == 0),
        (ensemble.GradientBoostingClassifier(learning_rate=0, **FEW), BINARY),  # all ties
        (ensemble.GradientBoostingClassifier(loss="exponential", **FEW), MULTI == 0),
        (ensemble.GradientBoostingClassifier(n_iter_no_change=1, tol=0.1, **FEW), MULTI),
        (MultiOutputRegressor(ensemble.GradientBoostingRegressor(**FEW)), X[:, :2]),
        (MultiOutputRegressor(ensemble.RandomForestRegressor(**FEW)), X[:, :2]),
    ],
)
def test_exact_boosting(estimator, target):
    estimator.fit(X, target)
    assert_same_as_estimator(estimator, awkward_rows(estimator, specials=()))


@pytest.mark.parametrize(
    ("table", "categorical"), [(X, None), (GAPPY, None), (ODD_CATEGORIES, CATEGORICAL)]
)
@pytest.mark.parametrize(
    ("estimator", "target"),
    [
        (ensemble.HistGradientBoostingRegressor(**SHORT), VALUE),
        (ensemble.HistGradientBoostingRegressor(loss="poisson", **SHORT), POSITIVE),
        (ensemble.HistGradientBoostingClassifier(early_stopping=True, **SHORT), BINARY),
        (ensemble.HistGradientBoostingClassifier(**SHORT), np.array([*"dcba"])[MULTI]),
    ],
)
def test_histogram_boosting(estimator, target, table, categorical):
    estimator.set_params(categorical_features=categorical).fit(table, target, np.ones(len(X)))
    rows = np.r_[table, awkward_rows(estimator, [np.nan] if categorical else [np.nan, np.inf])]
    assert_same_as_estimator(estimator, rows)


def test_a_frames_categories_are_matched_by_label():
    estimator = ensemble.HistGradientBoostingClassifier(**SHORT).fit(FRAME, MULTI)
    later = FRAME.assign(room=FRAME["room"].astype(str).replace("room 3", "attic"))
    assert_same_as_estimator(estimator, later)


@pytest.mark.filterwarnings("error")
def test_early_stopping_with_a_scorer():
    table = FRAME.select_dtypes("number")
    estimator = ensemble.HistGradientBoostingRegressor(early_stopping=True, scoring="r2", **SHORT)
    assert_same_as_estimator(estimator.fit(table, VALUE), table)
    estimator._raw_predict = clone(estimator).fit(table, -VALUE)._raw_predict
    with pytest.raises(fastloc.InputError, match="the attribute _raw_predict"):
        fastloc.compile(estimator)


@pytest.mark.skipif(
    "categorical_features" not in tree.DecisionTreeClassifier().get_params(),
    reason="scikit-learn's trees have categorical splits from 1.10",
)
@pytest.mark.parametrize(
    ("make", "target"),
    [
        (tree.DecisionTreeClassifier, BINARY),
        (lambda **given: ensemble.RandomForestClassifier(**FEW, **given), BINARY),
        (lambda **given: ensemble.RandomForestRegressor(**FEW, **given), VALUE),
        (lambda **given: ensemble.ExtraTreesClassifier(**FEW, **given), MULTI),
        (lambda **given: ensemble.BaggingRegressor(tree.ExtraTreeRegressor(**given)), VALUE),
        (
            lambda **given: ensemble.AdaBoostClassifier(
                tree.DecisionTreeClassifier(max_depth=2, **given)
            ),
            BINARY,
        ),
    ],
)
def test_categorical_splits_in_forests(make, target):
    table = np.nan_to_num(ODD_CATEGORIES)
    estimator = make(categorical_features=CATEGORICAL).fit(table, target)
    specials = [] if isinstance(estimator, ensemble.AdaBoostClassifier) else [np.nan]
    assert_same_as_estimator(estimator, np.r_[table, awkward_rows(estimator, specials)])
    if hasattr(estimator, "categorical_features"):
        assert_same_as_estimator(make(categorical_features="from_dtype").fit(FRAME, target), FRAME)


@pytest.mark.parametrize(
    ("estimator", "target", "reason"),
    [
        (ensemble.GradientBoostingRegressor(init=linear_model.Ridge(), **FEW), VALUE, "init=Ridge"),
        (ensemble.BaggingRegressor(linear_model.Ridge()), VALUE, "of Ridge"),
        (MultiOutputRegressor(linear_model.Ridge()), X[:, :2], "Ridge cannot"),
        (MultiOutputRegressor(ensemble.AdaBoostRegressor(**FEW)), X[:, :2], "of AdaBoostRegressor"),
    ],
)
def test_the_rest_is_refused_by_name(estimator, target, reason):
    with pytest.raises(fastloc.InputError, match=reason):
        fastloc.compile(estimator.fit(X, target))
