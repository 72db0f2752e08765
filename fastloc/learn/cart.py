"""Random forests and regression trees, grown by scikit-learn's CART. Absent cells rank lowest."""

from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from fastloc.base.arrays import Array, Bools, Doubles, Floats, Indices, SparseRows
from fastloc.base.progress import with_progress
from fastloc.trees.importers.sklearn_parts import tree_of
from fastloc.trees.nodes import Ensemble, Tree

_MAX_BOOTSTRAP_SIZE = 20_000  # limits a tree's size; together the trees still see every row
_N_ALPHAS = 40


class RegressionTree(NamedTuple):
    """A fitted regression tree, and a typical training row for each of its leaves."""

    ensemble: Ensemble
    representatives: Indices  # (n_leaves,) each leaf's training row that is nearest its mean


def fit_random_forest(
    table: SparseRows,
    classes: Indices,
    *,
    trees: int,
    coordinates: Doubles | None = None,
    seed: int = 0,
) -> Ensemble:
    """Fit a random forest of voting trees.

    Parameters
    ----------
    table : SparseRows of shape (n_samples, n_features)
        The training samples.
    classes : ndarray of shape (n_samples,)
        Their classes, numbered from 0.
    trees : int
        The number of trees.
    coordinates : ndarray of shape (n_classes, n_axes), optional
        The position of each class. If given, splits minimise the variance of the positions, as
        in a regression tree. That works better for many classes with few samples each.
    seed : int, default 0
        Seeds the bootstrap samples and the choice of features.

    Returns
    -------
    Ensemble
        The trees. Each leaf holds a class.
    """
    rows, draws = _filled(table), min(table.height, _MAX_BOOTSTRAP_SIZE)

    def grow(rng: np.random.Generator) -> Tree:
        copies = np.bincount(rng.integers(table.height, size=draws), minlength=table.height)
        settings = {"max_features": "sqrt", "random_state": rng.integers(1 << 31)}
        if coordinates is None:
            grown = DecisionTreeClassifier(**settings)
            nodes = grown.fit(rows, classes, copies, check_input=False).tree_
            leaf_indices = grown.classes_[nodes.value[:, 0].argmax(axis=1)]
        else:
            nodes = _regress(rows, coordinates[classes], copies, **settings)
            drawn = np.flatnonzero(copies)
            leaves = nodes.apply(rows)[drawn]
            leaf_indices = classes[
                drawn[_representatives(nodes, leaves, coordinates[classes[drawn]])]
            ]
        return tree_of(nodes, nodes.children_left >= 0, leaf_indices)

    streams = np.random.default_rng(seed).spawn(trees)
    in_threads = Parallel(n_jobs=-1, prefer="threads")
    grown = in_threads(delayed(grow)(rng) for rng in with_progress(streams, "Growing the forest"))
    return Ensemble(tuple(grown), np.ones(trees), table.width, classes=np.arange(classes.max() + 1))


def fit_regression_tree(
    table: SparseRows, values: Doubles, held_out: Bools | None = None, seed: int = 0
) -> RegressionTree:
    """Fit one regression tree, with optional cost-complexity pruning.

    Parameters
    ----------
    table : SparseRows of shape (n_samples, n_features)
        The training samples.
    values : ndarray of shape (n_samples, n_outputs)
        Their targets.
    held_out : ndarray of bool of shape (n_samples,), optional
        The validation rows that choose the pruning strength, alpha. The final tree learns from
        all rows. Without validation rows, the tree is not pruned.
    seed : int, default 0
        Breaks ties between splits.

    Returns
    -------
    RegressionTree
        The tree, and a typical row for each leaf.
    """
    rows = _filled(table)
    nodes = _regress(rows, values, np.ones(table.height), random_state=seed)
    splits = nodes.children_left >= 0
    if held_out is not None and held_out.any():
        validation_tree = _regress(rows, values, ~held_out, random_state=seed)
        alpha = _best_alpha(validation_tree, rows[held_out], values[held_out])
        splits = _prune(nodes, np.array([alpha]))[:, 0]
    leaves = _pruned_leaves(nodes, splits)[nodes.apply(rows)]
    kept = np.unique(leaves)
    leaf_indices = np.searchsorted(kept, np.arange(nodes.node_count))
    tree, means = tree_of(nodes, splits, leaf_indices), nodes.value[kept, :, 0]
    ensemble = Ensemble((tree,), np.ones(1), table.width, "mean", values=means)
    return RegressionTree(ensemble, _representatives(nodes, leaves, values)[kept])


def _filled(table: SparseRows) -> Floats:
    """Make the table dense. Even with 3% of cells present, scikit-learn is then 3 times as fast."""
    return table.to_dense(fill=np.floor(table.values.min(initial=0)) - 1)


def _regress(rows: Floats, values: Doubles, weights: Array, **settings: Any) -> Any:
    grown = DecisionTreeRegressor(**settings)
    return grown.fit(rows, values, weights.astype(float), check_input=False).tree_


def _representatives(nodes: Any, leaves: Indices, values: Doubles) -> Indices:
    """For each leaf, find the training row whose value is nearest to the leaf's mean."""
    order = np.lexsort((np.linalg.norm(values - nodes.value[leaves, :, 0], axis=1), leaves))
    firsts = order[np.diff(leaves[order], prepend=-1) > 0]
    representatives = np.zeros(nodes.node_count, np.int64)
    representatives[leaves[firsts]] = firsts
    return representatives


def _nodes_by_depth(nodes: Any) -> list[tuple[Indices, Indices, Indices]]:
    """For each depth from the root down, return its splits and their two children."""
    left, right = nodes.children_left, nodes.children_right
    levels, level = [], np.zeros(1, np.int64)
    while len(level := level[left[level] >= 0]):
        levels.append((level, left[level], right[level]))
        level = np.append(left[level], right[level])
    return levels


def _prune(nodes: Any, alphas: Doubles) -> Bools:
    """Return the splits that minimise error + alpha × leaves, of shape (n_nodes, n_alphas)."""
    cost = (nodes.impurity * nodes.weighted_n_node_samples)[:, None] + alphas
    splits = np.zeros(cost.shape, bool)
    levels = _nodes_by_depth(nodes)
    for level, left, right in reversed(levels):
        below = cost[left] + cost[right]
        splits[level] = below < cost[level]
        cost[level] = np.minimum(below, cost[level])
    for level, left, right in levels:
        splits[left] &= splits[level]
        splits[right] &= splits[level]
    return splits


def _pruned_leaves(nodes: Any, splits: Bools) -> Indices:
    """Map each node to the leaf that replaces it when only `splits` remain, or to itself."""
    leaf_of = np.arange(nodes.node_count)
    for level, *sides in _nodes_by_depth(nodes):
        for side in sides:
            leaf_of[side] = np.where(splits[level], side, leaf_of[level])
    return leaf_of


def _best_alpha(nodes: Any, rows: Floats, values: Doubles) -> float:
    root_error = nodes.impurity[0] * nodes.weighted_n_node_samples[0]
    alphas = root_error * np.geomspace(1, 1e-8, _N_ALPHAS)
    leaves, means = nodes.apply(rows), nodes.value[:, :, 0]
    errors = [
        np.linalg.norm(means[_pruned_leaves(nodes, splits)[leaves]] - values, axis=1).sum()
        for splits in _prune(nodes, alphas).T
    ]
    return float(alphas[np.argmin(errors)])
