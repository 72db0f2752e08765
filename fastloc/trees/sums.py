"""Tree sums: ensembles that add their leaf values, as gradient boosting does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastloc.base.arrays import Array, Bools, Doubles
from fastloc.trees.links import Link
from fastloc.trees.nodes import LEAF, Ensemble

Range = tuple[float, float]  # both ends are included
NO_RANGE: Range = (np.inf, -np.inf)


class CategorySplit(NamedTuple):
    """A split that sends some categories one way, and all other numbers the other way.

    Attributes
    ----------
    low, high : ndarray of shape (n_categories,)
        The range of numbers that each category covers, in ascending order.
    go_right : bool
        Where these categories go.
    missing : tuple of float
        The range of numbers that go where NaN goes.
    """

    low: Doubles
    high: Doubles
    go_right: bool
    missing: Range = NO_RANGE


class LinkedTree(NamedTuple):
    """A tree as other libraries store it: node 0 is the root, and the rest are in any order.

    Attributes
    ----------
    feature : ndarray of shape (n_nodes,)
        The feature that a split tests, or LEAF.
    threshold : ndarray of shape (n_nodes,)
        A row goes left if its value, as a double, is at most this.
    left, right : ndarray of shape (n_nodes,)
        A split's children.
    nan_goes_right : ndarray of shape (n_nodes,)
        Where a split sends a missing value.
    values : ndarray of shape (n_nodes, width)
        What a leaf adds to the scores `output` to `output + width - 1`.
    output : int
        The first score that the tree adds to. It is a multiple of `width`.
    category_splits : mapping of int to CategorySplit
        The nodes that test categories instead of a threshold.
    """

    feature: Array
    threshold: Doubles
    left: Array
    right: Array
    nan_goes_right: Bools
    values: Doubles
    output: int = 0
    category_splits: Mapping[int, CategorySplit] = MappingProxyType({})


@dataclass(frozen=True)
class TreeSum:
    """Trees whose leaf values are added, in order and in double precision, to give scores.

    Parameters
    ----------
    trees : sequence of LinkedTree
        The trees. There is at least one, and their leaf values have the same width.
    base : ndarray of shape (n_scores,)
        The scores before the first tree.
    n_features : int
        The number of columns in a row.
    link : Link
        Turns the scores into values or probabilities.
    classes : ndarray of shape (n_classes,), optional
        A classifier's labels.
    missing : tuple of float
        The range of numbers that threshold splits treat as NaN.
    """

    trees: Sequence[LinkedTree]
    base: Doubles
    n_features: int
    link: Link
    classes: Array | None = None
    missing: Range = NO_RANGE


def for_single_precision(thresholds: ArrayLike) -> Doubles:
    """Move thresholds so that `x <= result` exactly when `float32(x) <= threshold`."""
    given = np.asarray(thresholds, np.float64)
    with np.errstate(over="ignore"):
        nearest = given.astype(np.float32)
        below = np.where(nearest > given, np.nextafter(nearest, -np.inf), nearest)
        neighbours = np.array([below, np.nextafter(below, np.inf)], np.float64)
        middle = neighbours.clip(-(2.0**128), 2.0**128).mean(axis=0)  # infinity rounds like 2^128
        moved = np.where(middle.astype(np.float32) > below, np.nextafter(middle, -np.inf), middle)
    return np.where(given == np.inf, np.inf, moved)


def sum_of(ensemble: Ensemble) -> TreeSum:
    """Write a forest as a sum that gives the same predictions. A median has no such form."""
    assert ensemble.combine != "median"
    trees = []
    for tree, weight in zip(ensemble.trees, ensemble.weights, strict=True):
        leaf_value = np.where(tree.feature == LEAF, tree.child, 0)
        if ensemble.values is None:
            assert ensemble.classes is not None
            values = weight * (leaf_value[:, None] == np.arange(len(ensemble.classes)))
        else:
            values = ensemble.values[leaf_value]
        threshold = tree.threshold
        if ensemble.single_precision:
            threshold = for_single_precision(threshold)
        children = tree.child, tree.child + 1
        trees.append(LinkedTree(tree.feature, threshold, *children, tree.nan_goes_right, values))
    base = np.zeros(values.shape[1])
    return TreeSum(trees, base, ensemble.n_features, ensemble.link, ensemble.classes)


def side_by_side(regressors: Sequence[TreeSum]) -> TreeSum:
    """Join regressors of one target each. They must have the same link and missing values."""
    trees = [
        tree._replace(output=at)
        for at, regressor in enumerate(regressors)
        for tree in regressor.trees
    ]
    base = np.concatenate([regressor.base for regressor in regressors])
    return replace(regressors[0], trees=trees, base=base)
