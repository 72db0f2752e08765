"""Random forests and regression trees, grown by scikit-learn's CART. Absent cells rank lowest."""

from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fastloc.base.arrays import Array, Bools, Doubles, Floats, Indices, SparseRows
from fastloc.base.progress import with_progress
from fastloc.trees.nodes import LEAF, Ensemble, Tree

_MOST_DRAWS = 20_000  # a tree's size grows with its sample, and many trees see every row anyway
_PRUNING_PRICES = 40


class RegressionTree(NamedTuple):
    ensemble: Ensemble
    examples: Indices  # for each row of the ensemble's values, the row of its leaf nearest to it


def fit_random_forest(
    table: SparseRows,
    classes: Indices,
    *,
    trees: int,
    coordinates: Doubles | None = None,
    seed: int = 0,
) -> Ensemble:
    """Trees that vote, each grown on a bootstrap sample with a random few features at each split.

    With `coordinates`, a row for each class, splits keep near classes together, as regression
    trees do. That suits classes that are many and have few rows each.
    """
    rows, draws = _filled(table), min(table.height, _MOST_DRAWS)

    def grow(rng: np.random.Generator) -> Tree:
        copies = np.bincount(rng.integers(table.height, size=draws), minlength=table.height)
        settings = {"max_features": "sqrt", "random_state": rng.integers(1 << 31)}
        if coordinates is None:
            grown = DecisionTreeClassifier(**settings)
            nodes = grown.fit(rows, classes, copies, check_input=False).tree_
            answers = grown.classes_[nodes.value[:, 0].argmax(axis=1)]
        else:
            nodes = _regress(rows, coordinates[classes], copies, **settings)
            drawn = np.flatnonzero(copies)
            leaves = nodes.apply(rows)[drawn]
            answers = classes[drawn[_examples(nodes, leaves, coordinates[classes[drawn]])]]
        return tree_of(nodes, nodes.children_left >= 0, answers)

    streams = np.random.default_rng(seed).spawn(trees)
    in_threads = Parallel(n_jobs=-1, prefer="threads")
    grown = in_threads(delayed(grow)(rng) for rng in with_progress(streams, "Growing the forest"))
    return Ensemble(tuple(grown), np.ones(trees), table.width, classes=np.arange(classes.max() + 1))


def fit_regression_tree(
    table: SparseRows, values: Doubles, held_out: Bools | None = None, seed: int = 0
) -> RegressionTree:
    """One tree for `values`, (rows, outputs), pruned by cost-complexity if rows are `held_out`.

    Those rows choose the price of a leaf. The final tree then learns from all rows.
    """
    rows = _filled(table)
    nodes = _regress(rows, values, np.ones(table.height), random_state=seed)
    splits = nodes.children_left >= 0
    if held_out is not None and held_out.any():
        trial = _regress(rows, values, ~held_out, random_state=seed)
        price = _best_price(trial, rows[held_out], values[held_out])
        splits = _prune(nodes, np.array([price]))[:, 0]
    leaves = _stops(nodes, splits)[nodes.apply(rows)]
    kept = np.unique(leaves)
    answers = np.searchsorted(kept, np.arange(nodes.node_count))
    tree, means = tree_of(nodes, splits, answers), nodes.value[kept, :, 0]
    ensemble = Ensemble((tree,), np.ones(1), table.width, "mean", values=means)
    return RegressionTree(ensemble, _examples(nodes, leaves, values)[kept])


def tree_of(
    nodes: Any, splits: Bools, answers: Array, nan_goes_right: Bools | bool = False
) -> Tree:
    """The tree that keeps these splits of a scikit-learn `tree_`, and ends in `answers[node]`.

    Siblings go side by side: the nth split's children become 2n+1 and 2n+2.
    """
    order = np.append(0, np.c_[nodes.children_left[splits], nodes.children_right[splits]])
    return Tree(
        np.where(splits, nodes.feature, LEAF)[order].astype(np.int32),
        nodes.threshold[order],
        np.where(splits, 2 * np.cumsum(splits) - 1, answers)[order].astype(np.int32),
        (splits & nan_goes_right)[order],
    )


def _filled(table: SparseRows) -> Floats:
    """scikit-learn's dense splitter is three times as fast as its sparse one, even at 3% full."""
    return table.to_dense(fill=np.floor(table.values.min(initial=0)) - 1)


def _regress(rows: Floats, values: Doubles, weights: Array, **settings: Any) -> Any:
    grown = DecisionTreeRegressor(**settings)
    return grown.fit(rows, values, weights.astype(float), check_input=False).tree_


def _examples(nodes: Any, leaves: Indices, values: Doubles) -> Indices:
    """For each node that is among `leaves`, its row whose value is nearest to the node's mean."""
    order = np.lexsort((np.linalg.norm(values - nodes.value[leaves, :, 0], axis=1), leaves))
    firsts = order[np.diff(leaves[order], prepend=-1) > 0]
    examples = np.zeros(nodes.node_count, np.int64)
    examples[leaves[firsts]] = firsts
    return examples


def _levels(nodes: Any) -> list[tuple[Indices, Indices, Indices]]:
    """From the root down, the splitting nodes of each depth, and their left and right children."""
    left, right = nodes.children_left, nodes.children_right
    levels, level = [], np.zeros(1, np.int64)
    while len(level := level[left[level] >= 0]):
        levels.append((level, left[level], right[level]))
        level = np.append(left[level], right[level])
    return levels


def _prune(nodes: Any, prices: Doubles) -> Bools:
    """(nodes, prices): the splits of the subtree with the least error plus price of its leaves."""
    cost = (nodes.impurity * nodes.weighted_n_node_samples)[:, None] + prices
    splits = np.zeros(cost.shape, bool)
    levels = _levels(nodes)
    for level, left, right in reversed(levels):
        below = cost[left] + cost[right]
        splits[level] = below < cost[level]
        cost[level] = np.minimum(below, cost[level])
    for level, left, right in levels:
        splits[left] &= splits[level]
        splits[right] &= splits[level]
    return splits


def _stops(nodes: Any, splits: Bools) -> Indices:
    """Where a row bound for each node ends its walk when only `splits` remain."""
    stops = np.arange(nodes.node_count)
    for level, *sides in _levels(nodes):
        for side in sides:
            stops[side] = np.where(splits[level], side, stops[level])
    return stops


def _best_price(nodes: Any, rows: Floats, values: Doubles) -> float:
    root_error = nodes.impurity[0] * nodes.weighted_n_node_samples[0]
    prices = root_error * np.geomspace(1, 1e-8, _PRUNING_PRICES)
    leaves, means = nodes.apply(rows), nodes.value[:, :, 0]
    errors = [
        np.linalg.norm(means[_stops(nodes, splits)[leaves]] - values, axis=1).sum()
        for splits in _prune(nodes, prices).T
    ]
    return float(prices[np.argmin(errors)])
