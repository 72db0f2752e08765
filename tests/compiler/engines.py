"""One harness for every way to run an ensemble, and a way to make ensembles at random."""

import numpy as np

import fastloc
from fastloc.compiler.compiled_forest import CompiledForest
from fastloc.trees.nodes import LEAF, Ensemble, Tree
from fastloc_ext.native import PATHS


def engines_for(trees):
    """The Numba kernel, then each CPU path on the reloaded image."""
    image = fastloc.compile(trees).to_bytes()
    engines = [CompiledForest(image, cpu_path=path) for path in PATHS]
    return [fastloc.compile(trees, backend="numba"), *engines]


def assert_engines_agree(trees, rows, expected):
    for engine in engines_for(trees):
        np.testing.assert_array_equal(engine.predict(rows), expected)
        np.testing.assert_array_equal([engine.predict_one(row) for row in rows[:40]], expected[:40])


def walk_by_hand(tree, row):
    node = 0
    while tree.feature[node] != LEAF:
        value = float(row[tree.feature[node]])
        right = tree.nan_goes_right[node] if np.isnan(value) else value > tree.threshold[node]
        node = tree.child[node] + right
    return tree.child[node]


def vote_by_hand(ensemble, rows):
    tallies = np.zeros((len(rows), len(ensemble.classes)))
    for tally, row in zip(tallies, rows, strict=True):
        for tree, weight in zip(ensemble.trees, ensemble.weights, strict=True):
            tally[walk_by_hand(tree, row)] += weight
    return ensemble.classes[tallies.argmax(axis=1)]


def tree_of(feature, threshold, child, nan_goes_right=False):
    nan_goes_right = np.broadcast_to(nan_goes_right, len(feature)).copy()
    feature, child = np.array([feature, child], np.int32)
    return Tree(feature, np.array(threshold, float), child, nan_goes_right)


def leaf(answer):
    return tree_of([LEAF], [0], [answer])


def staircase(features, thresholds, answers):
    """A chain of splits, each with a leaf on its left; `answers` has one more, for the end."""
    splits = len(features)
    feature, threshold = np.full(2 * splits + 1, LEAF), np.zeros(2 * splits + 1)
    child = np.zeros(2 * splits + 1)
    feature[:-1:2], threshold[:-1:2] = features, thresholds
    child[:-1:2], child[1::2], child[-1] = 2 * np.arange(splits) + 1, answers[:-1], answers[-1]
    return tree_of(feature, threshold, child)


def random_tree(rng, splits, features, classes, thresholds):
    size = 2 * splits + 1
    feature, child, leaves = np.full(size, LEAF), rng.integers(classes, size=size), [0]
    for first in range(1, size, 2):
        node = leaves.pop(rng.integers(len(leaves)))
        feature[node], child[node] = rng.integers(features), first
        leaves += [first, first + 1]
    return tree_of(feature, rng.choice(thresholds, size), child, rng.random(size) < 0.3)


def voters(trees, weights, features, classes):
    return Ensemble(tuple(trees), np.array(weights, float), features, classes=np.arange(classes))
