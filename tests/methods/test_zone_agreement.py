"""Compiled models against their Python originals: labels exactly, coordinates to a millimetre."""

import numpy as np
import pytest
from sklearn.cluster import KMeans

import fastloc
from fastloc.base.arrays import SparseRows
from fastloc.learn.bagging import MajorityBaggingClassifier
from fastloc.learn.bayes import BayesNetClassifier
from fastloc.learn.boosting import AdaBoostM1Classifier
from fastloc.learn.c45 import C45Classifier
from fastloc.learn.cart import fit_random_forest, fit_regression_tree
from fastloc.learn.mlp import fit_perceptron
from fastloc.methods.targets import validation_mask
from fastloc.trees import kernel

SURVEY, TEST = fastloc.simulate(120, 16, rooms=30, per_point=8, headings=0, test_points=150)
ZONES = SURVEY.replace(position=None)
# As wide as a campus and as far from the origin as a map projection, which both strain float32.
POINTS = SURVEY.replace(position=SURVEY.position * 10 + 4_864_745, zone=None)
METRES = POINTS.frame.to_metres(POINTS.position)


def net_inputs(survey):
    return SparseRows.from_dense(np.maximum(survey.rss + 105, 0) / 32)


def assert_same_zones(model, classes):
    assert (model.locate_many(TEST).zone == ZONES.places.zone[classes]).all()


def assert_same_positions(model, metres):
    gaps = model.locate_many(TEST).position - POINTS.frame.from_metres(metres)
    assert np.linalg.norm(gaps, axis=1).max() < 0.001


@pytest.mark.parametrize(
    ("method", "settings", "original"),
    [
        ("naive-bayes", {}, BayesNetClassifier(0)),
        ("bayes-net", {"parents": 2}, BayesNetClassifier(2)),
        ("bayes-net", {"ensemble": "bagged"}, MajorityBaggingClassifier(BayesNetClassifier())),
        ("bayes-net", {"ensemble": "boosted"}, AdaBoostM1Classifier(BayesNetClassifier())),
    ],
)
def test_bayesian_networks(method, settings, original):
    original.fit(ZONES.rss, ZONES.place_index)
    assert_same_zones(fastloc.train(ZONES, method, **settings), original.predict(TEST.rss))


def test_a_forest_of_zones():
    forest = fit_random_forest(ZONES.readings, ZONES.place_index, trees=20)
    model = fastloc.train(ZONES, "random-forest", trees=20)
    assert_same_zones(model, kernel.predict(forest, TEST.rss))


def test_a_forest_of_points():
    layout = POINTS.frame.to_metres(POINTS.places.position)
    forest = fit_random_forest(POINTS.readings, POINTS.place_index, trees=170, coordinates=layout)
    expected = layout[kernel.leaf_values(forest, TEST.rss)].mean(axis=0)
    assert_same_positions(fastloc.train(POINTS, "random-forest"), expected)


@pytest.mark.parametrize("pruned", [False, True])
def test_regression_trees(pruned):
    spared = validation_mask(POINTS, 0, whole_points=True) if pruned else None
    tree = fit_regression_tree(POINTS.readings, METRES, spared).ensemble
    model = fastloc.train(POINTS, "regression-tree", pruned=pruned)
    assert_same_positions(model, kernel.predict(tree, TEST.rss))


@pytest.mark.parametrize("hidden", [[20], [40, 9]])
def test_perceptrons(hidden):
    def original(survey, targets):
        spared = validation_mask(survey, 0, whole_points=survey is POINTS)
        return fit_perceptron(net_inputs(survey), targets, spared, hidden=hidden, epochs=300)

    points, zones = (fastloc.train(survey, "mlp", hidden=hidden) for survey in (POINTS, ZONES))
    assert_same_positions(points, original(POINTS, METRES).outputs(net_inputs(TEST)))
    assert_same_zones(zones, original(ZONES, ZONES.place_index).predict(net_inputs(TEST)))


@pytest.mark.parametrize(
    ("classifier", "original", "fill"),
    [
        ("c45", C45Classifier(categorical_features={16: 5}), -99),
        ("naive-bayes", BayesNetClassifier(0, nominal=[16]), np.nan),
    ],
)
def test_a_cascade_is_k_means_and_then_its_classifier(classifier, original, fill):
    model = fastloc.train(ZONES, "cascade", classifier=classifier, aps=12, clusters=5)
    best = [ZONES.aps.index(name) for name, _ in model.note["ap_ranking"]]

    def heights(survey):
        return np.nan_to_num(survey.rss[:, best] + 105).clip(min=0)

    def table(survey):
        levels = np.where(np.isin(range(16), best), survey.rss, np.nan)
        return np.c_[np.nan_to_num(levels, nan=fill), clusters.predict(heights(survey))]

    clusters = KMeans(5, n_init=1, random_state=0).fit(heights(ZONES))
    assert_same_zones(model, original.fit(table(ZONES), ZONES.place_index).predict(table(TEST)))
