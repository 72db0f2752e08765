"""The reference predictor. The learners use it, and the tests compare the C runtime with it."""

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from fastloc.base.arrays import Array, Doubles, Ints
from fastloc.base.errors import InputError
from fastloc.base.jit import kernel
from fastloc.trees.flat_sums import FlatSum
from fastloc.trees.nodes import LEAF, Ensemble, Tree
from fastloc.trees.sums import TreeSum


def leaves(tree: Tree, X: ArrayLike) -> Ints:
    """Return the leaf node that each row of `X` reaches, with shape (n_rows,)."""
    table = _as_table(X)
    if table.shape[1] <= tree.feature.max():
        raise InputError(f"the tree tests column {tree.feature.max()}, which X does not have")
    reached = np.empty(len(table), np.int32)
    _walk(tree, table, reached)
    return reached


def leaf_values(ensemble: Ensemble, X: ArrayLike) -> Ints:
    """Return the index of each tree's leaf value for each row, with shape (n_trees, n_rows)."""
    table = _as_table(X, ensemble.single_precision)
    if table.shape[1] != ensemble.n_features:
        raise InputError(f"X has {table.shape[1]} columns; the trees need {ensemble.n_features}")
    return np.array([tree.child[leaves(tree, table)] for tree in ensemble.trees])


def predict(ensemble: Ensemble, X: ArrayLike) -> Array:
    """Return a classifier's labels, (n_rows,), or a regressor's values, (n_rows, n_outputs)."""
    if ensemble.values is None:
        winners = weighted_vote(leaf_values(ensemble, X), ensemble.weights)
    elif ensemble.combine == "median":
        return _weighted_median(ensemble.values[leaf_values(ensemble, X), 0], ensemble.weights)
    else:
        mean = scores(ensemble, X) / len(ensemble.trees)
        if ensemble.combine == "mean":
            return mean
        winners = mean.argmax(axis=1)
    return winners if ensemble.classes is None else ensemble.classes[winners]


def scores(ensemble: Ensemble, X: ArrayLike) -> Doubles:
    """Return the sum of the votes or of the leaf values, with shape (n_rows, n_outputs)."""
    chosen = leaf_values(ensemble, X)
    if ensemble.values is not None:
        return np.asarray(sum(ensemble.values[rows] for rows in chosen))
    assert ensemble.classes is not None
    totals = np.zeros((chosen.shape[1], len(ensemble.classes)))
    for classes, weight in zip(chosen, ensemble.weights, strict=True):
        totals[np.arange(len(totals)), classes] += weight
    return totals


def sum_scores(model: TreeSum, flat: FlatSum, X: ArrayLike) -> Doubles:
    """Return the scores of a tree sum, with shape (n_rows, n_scores). `flat` is its flat form."""
    table = _as_table(X)
    columns = [np.where((model.missing[0] <= table) & (table <= model.missing[1]), np.nan, table)]
    for feature, edges, indicators in flat.categoricals:
        values = table[:, feature]
        columns.append(indicators[edges.searchsorted(values) + np.isnan(values)])
    table, totals = np.hstack(columns), np.tile(model.base, (len(table), 1))
    for (start, end), output in zip(pairwise(flat.starts), flat.outputs, strict=True):
        tree = Tree._make(array[start:end] for array in flat.nodes)
        reached = flat.values[tree.child[leaves(tree, table)]]
        totals[:, output : output + reached.shape[1]] += reached
    return totals


def weighted_vote(votes: Ints, weights: Doubles) -> Ints:
    """Return each row's winner among `votes`, (n_voters, n_rows). Ties go to the lowest class."""
    winners = np.empty(votes.shape[1], np.int32)
    _count_votes(votes, weights, np.zeros(votes.max(initial=0) + 1), winners)
    return winners


def _as_table(X: ArrayLike, single_precision: bool = False) -> Doubles:
    with np.errstate(over="ignore"):
        table: Array = np.asarray(X, np.float32 if single_precision else np.float64)
    if table.ndim != 2:
        raise InputError(f"X has the shape {table.shape}; give a table of rows and columns")
    table = np.require(table, np.float64, ["C", "A"]).view()
    table.flags.writeable = False  # so that Numba compiles one version, for read-only arrays
    return table


def _weighted_median(outputs: Doubles, weights: Doubles) -> Doubles:
    """The lower weighted median of each column of `outputs`, which is (n_trees, n_rows)."""
    order = outputs.argsort(axis=0, kind="stable")
    below = weights[order].cumsum(axis=0)
    middle = (below >= below[-1] / 2).argmax(axis=0)
    rows = np.arange(outputs.shape[1])
    medians: Doubles = outputs[order[middle, rows], rows]
    return medians[:, None]


@kernel
def _walk(tree: Tree, table: Doubles, reached: Ints) -> None:
    for row in range(len(table)):
        node = 0
        while tree.feature[node] != LEAF:
            value = table[row, tree.feature[node]]
            right = tree.nan_goes_right[node] if np.isnan(value) else value > tree.threshold[node]
            node = tree.child[node] + right
        reached[row] = node


@kernel
def _count_votes(votes: Ints, weights: Doubles, totals: Doubles, winners: Ints) -> None:
    voters, rows = votes.shape
    for row in range(rows):
        for voter in range(voters):
            totals[votes[voter, row]] += weights[voter]
        winner = 0
        for voter in range(voters):
            candidate = votes[voter, row]
            lead = totals[candidate] - totals[winner]
            if lead > 0 or (lead == 0 and candidate < winner):
                winner = candidate
        winners[row] = winner
        for voter in range(voters):
            totals[votes[voter, row]] = 0
