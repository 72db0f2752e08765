import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, linear_model, tree

import fastloc
from fastloc.learn.bagging import BaggedC45Classifier
from tests.compiler.engines import assert_engines_agree, engines_for

RNG = np.random.default_rng(0)
X = np.c_[RNG.normal(size=(400, 3)), RNG.integers(-90, -30, (400, 3))]
LABELS = np.array(["hall", "lab", "café"])[
    (X[:, 0] + RNG.normal(size=400) > 0) + (X[:, 3] > -50) * 1
]
VALUES = X[:, :2] * X[:, 3:5]
GAPPY = np.where(RNG.random(X.shape) < 0.2, np.nan, X)
FEW = {"n_estimators": 12, "random_state": 0}

ESTIMATORS = [
    (tree.DecisionTreeClassifier(min_samples_leaf=4), LABELS),
    (tree.DecisionTreeRegressor(), VALUES),
    (tree.ExtraTreeClassifier(random_state=0), LABELS),
    (ensemble.RandomForestClassifier(**FEW), LABELS),
    (ensemble.RandomForestClassifier(max_depth=4, class_weight="balanced", **FEW), LABELS),
    (ensemble.RandomForestRegressor(**FEW), VALUES),
    (ensemble.ExtraTreesClassifier(min_samples_leaf=3, **FEW), X[:, 3] // 10),
    (ensemble.ExtraTreesRegressor(**FEW), VALUES[:, 0]),
    (ensemble.BaggingClassifier(max_samples=9, max_features=4, **FEW), X[:, 3] // 10),
    (ensemble.BaggingRegressor(max_features=4, bootstrap_features=True, **FEW), VALUES[:, 0]),
]


@pytest.fixture(scope="module")
def forest():
    return fastloc.compile(ensemble.RandomForestClassifier(**FEW).fit(X, LABELS))


def assert_same_probabilities(estimator, rows):
    for engine in engines_for(estimator) if hasattr(estimator, "predict_proba") else ():
        expected = estimator.predict_proba(rows)
        np.testing.assert_allclose(engine.predict_proba(rows), expected, rtol=1e-11)
        np.testing.assert_allclose(engine.predict_proba_one(rows[7]), expected[7], rtol=1e-11)


def on_thresholds(estimator):
    """Rows whose cells are all thresholds of their own column, or a float32 step from one."""
    members = getattr(estimator, "estimators_", [estimator])
    feature = np.concatenate([member.tree_.feature for member in members])
    threshold = np.concatenate([member.tree_.threshold for member in members])
    columns = [np.append(threshold[(feature == at) & np.isfinite(threshold)], 0) for at in range(6)]
    rows = np.stack([RNG.choice(column, 300) for column in columns], axis=1)
    return rows * RNG.choice([1, 1 - 1e-7, 1 + 1e-7, 1 + 1e-12], rows.shape)


@pytest.mark.parametrize("training", [X, GAPPY], ids=["complete", "with NaN"])
@pytest.mark.parametrize(("estimator", "target"), ESTIMATORS)
def test_imported_trees_predict_as_scikit_learn_does(estimator, target, training):
    estimator.fit(training, target)
    rows = np.r_[np.full((1, 6), np.nan), GAPPY[::-1] + 0.01, on_thresholds(estimator)]
    assert_engines_agree(estimator, rows, estimator.predict(rows))
    assert_same_probabilities(estimator, rows)


@pytest.mark.parametrize(
    ("estimator", "target"),
    [
        (ensemble.AdaBoostClassifier(tree.DecisionTreeClassifier(max_depth=3), **FEW), LABELS),
        (ensemble.AdaBoostClassifier(**FEW), X[:, 1] * X[:, 2] > 0),
        (ensemble.AdaBoostClassifier(**FEW), X[:, 1] > 0),  # stops after one tree
        (ensemble.AdaBoostRegressor(**FEW), VALUES[:, 0]),
        (fastloc.C45Classifier(), LABELS),
        (fastloc.BoostedC45Classifier(), LABELS),
        (fastloc.BoostedC45Classifier(1), LABELS),
        (BaggedC45Classifier(40), LABELS),
    ],
)
def test_boosted_and_c45_trees_predict_as_their_originals(estimator, target):
    rows = np.r_[X, X[::-1] * 0.9]
    assert_engines_agree(estimator.fit(X, target), rows, estimator.predict(rows))
    assert_same_probabilities(estimator, rows)


def test_a_lone_boosted_tree_of_no_weight_still_decides():
    boosted = ensemble.AdaBoostRegressor(n_estimators=1, random_state=0).fit(X, VALUES[:, 0])
    boosted.estimator_weights_[0] = 0  # as when its error is a half or more
    assert_engines_agree(boosted, X, boosted.predict(X))


def test_a_threshold_of_nan_sends_every_number_right():
    grown = tree.DecisionTreeRegressor(max_depth=3).fit(GAPPY, VALUES[:, 0])
    grown.tree_.threshold[0] = np.nan
    assert_engines_agree(grown, GAPPY, grown.predict(GAPPY))


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (ensemble.IsolationForest(), "IsolationForest cannot"),
        (ensemble.GradientBoostingClassifier(), "not fitted"),
        (ensemble.RandomForestClassifier(), "not fitted"),
        (fastloc.C45Classifier(), "not fitted"),
        ("trees", "trees cannot be read"),
        (ensemble.AdaBoostRegressor(linear_model.Ridge(), n_estimators=2).fit(X, X[:, 0]), "Ridge"),
        (tree.DecisionTreeClassifier().fit(X, X[:, :2] > 0), "several outputs"),
    ],
)
def test_anything_else_is_refused_by_name(estimator, message):
    with pytest.raises(fastloc.InputError, match=message):
        fastloc.compile(estimator)


def unaligned(table):
    return np.frombuffer(b"\0" + table.tobytes(), table.dtype, offset=1).reshape(table.shape)


@pytest.mark.parametrize(
    "view",
    [
        np.asfortranarray,
        unaligned,
        lambda table: table[::3],
        lambda table: table[::-1, ::-1],
        lambda table: np.broadcast_to(table[0], table.shape),
        lambda table: table.astype(">f8"),
        lambda table: table.astype(">f4"),
        lambda table: table.astype(np.int16),
        lambda table: table[:0],
        lambda table: table.tolist(),
    ],
)
def test_any_memory_layout_matches_a_plain_copy(forest, view):
    rows = view(X)
    expected = forest.predict(np.array(rows, float, order="C"))
    np.testing.assert_array_equal(forest.predict(rows), expected)
    assert [forest.predict_one(row) for row in rows[:20]] == expected[:20].tolist()


def test_read_only_tables_are_fitted_and_predicted():
    table, weights = GAPPY.copy(), np.ones(len(X))
    table.flags.writeable = weights.flags.writeable = False
    boosted = fastloc.BoostedC45Classifier(3).fit(table, LABELS, weights)
    assert_engines_agree(boosted, table, boosted.predict(GAPPY))
    np.testing.assert_array_equal(table, GAPPY)


def test_masked_cells_count_as_nan(forest):
    masked = np.ma.array(X, mask=np.isnan(GAPPY))
    np.testing.assert_array_equal(forest.predict(masked), forest.predict(GAPPY))


@pytest.mark.parametrize("threads", [0, 1.5, None])
def test_a_wrong_count_of_threads_is_refused(forest, threads):
    with pytest.raises(fastloc.InputError, match="threads"):
        forest.predict(X, threads=threads)


@pytest.mark.parametrize("rows", [X[:, :5], X[0], X[None], [["a"] * 6], None, X * 1j])
def test_a_table_of_the_wrong_shape_or_kind_is_refused(forest, rows):
    with pytest.raises(fastloc.InputError):
        forest.predict(rows)


@pytest.mark.parametrize("row", [X[0, :5], X[:2], "row", None])
def test_a_wrong_row_is_refused(forest, row):
    with pytest.raises(fastloc.InputError):
        forest.predict_one(row)


def test_named_columns_are_matched_by_name():
    frame = pd.DataFrame(X, columns=list("abcdef"))
    forest = fastloc.compile(tree.DecisionTreeClassifier().fit(frame, LABELS))
    shuffled = frame[list("fedcba")]
    np.testing.assert_array_equal(forest.predict(shuffled), LABELS)
    assert forest.predict_one(shuffled.iloc[3]) == LABELS[3]
    with pytest.raises(fastloc.InputError, match="columns must be"):
        forest.predict(frame.rename(columns={"a": "z"}))


def test_threads_share_a_forest(forest):
    tables = [RNG.permutation(np.tile(X, (12, 1))) for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda table: forest.predict(table, threads=3), tables))
    np.testing.assert_array_equal(together, [forest.predict(table) for table in tables])


def test_a_forest_survives_a_file_and_a_pickle(forest, tmp_path):
    forest.save(tmp_path / "forest.floc")
    for copy in (fastloc.load_forest(tmp_path / "forest.floc"), pickle.loads(pickle.dumps(forest))):
        np.testing.assert_array_equal(copy.predict(X), forest.predict(X), strict=True)
    with pytest.raises(fastloc.ModelError, match="load_forest"):
        fastloc.load(tmp_path / "forest.floc")
