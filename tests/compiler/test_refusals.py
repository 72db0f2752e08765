"""`compile` gives the original's answers or refuses, whatever a later scikit-learn adds."""

import numpy as np
import pytest
from sklearn import ensemble, tree

import fastloc
from fastloc.trees.importers import sklearn_checks

X = np.array([[a, b] for a in range(8) for b in range(5)] * 5, float)
Y = np.isin(X[:, 0], [1, 4, 6]).astype(int)


@pytest.fixture
def forest():
    return ensemble.RandomForestClassifier(5, random_state=0).fit(X, Y)


def assert_refused(estimator, reason):
    for backend in ("native", "numba"):
        with pytest.raises(fastloc.InputError, match=reason):
            fastloc.compile(estimator, backend)


@pytest.mark.parametrize("name", ["rotation_", "_encoder", "predict", "is_categorical_"])
@pytest.mark.parametrize("on_last_tree", [False, True])
def test_unknown_state_is_refused(forest, name, on_last_tree):
    setattr(forest.estimators_[-1] if on_last_tree else forest, name, np.ones(2))
    assert_refused(forest, name.removeprefix("is_").strip("_"))


def test_unused_state_and_a_users_notes_are_harmless(forest):
    forest.rotation_, forest.author = None, "me"
    np.testing.assert_array_equal(fastloc.compile(forest).predict(X), Y)


@pytest.mark.parametrize(
    ("known", "name"),
    [
        ("_KNOWN_NODE_FIELDS", "impurity"),
        ("_KNOWN_STATE", "max_depth"),
        ("_KNOWN_ATTRIBUTES", "n_estimators"),
    ],
)
def test_a_new_node_field_tree_state_or_setting_is_refused(forest, known, name, monkeypatch):
    monkeypatch.setattr(sklearn_checks, known, getattr(sklearn_checks, known) - {name})
    assert_refused(forest, name)


@pytest.mark.parametrize(
    "kind",
    [
        ensemble.RandomForestClassifier,
        ensemble.ExtraTreesRegressor,
        ensemble.GradientBoostingClassifier,
    ],
)
def test_known_fields_with_another_meaning_are_refused(kind, monkeypatch):
    method = "predict_proba" if hasattr(kind, "predict_proba") else "predict"
    estimator, usual = kind(n_estimators=5, random_state=0).fit(X, Y), getattr(kind, method)
    monkeypatch.setattr(kind, method, lambda self, rows: usual(self, rows + 1))
    assert_refused(estimator, "predictions that differ")


@pytest.mark.parametrize(
    "base", [tree.DecisionTreeClassifier, fastloc.C45Classifier, fastloc.BoostedC45Classifier]
)
def test_a_subclass_that_predicts_in_its_own_way_is_refused(base):
    class Contrary(base):
        def predict(self, X):
            return 1 - super().predict(X)

    assert_refused(Contrary().fit(X, Y), "Contrary.* cannot be compiled")


def test_a_subclass_among_the_members_is_refused(forest):
    class Odd(tree.DecisionTreeClassifier):
        pass

    forest.estimators_[-1] = Odd().fit(X, Y)
    assert_refused(forest, "of Odd")


def test_a_subclass_of_ours_that_only_fits_in_its_own_way_compiles():
    class Flipped(fastloc.C45Classifier):
        def fit(self, X, y):
            return super().fit(X, 1 - y)

    np.testing.assert_array_equal(fastloc.compile(Flipped().fit(X, Y)).predict(X), 1 - Y)
