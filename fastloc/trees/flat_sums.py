"""A tree sum as one set of node arrays, which the compiler and the reference kernel read.

Each distinct split on categories becomes an indicator: an extra feature that is 1 if a row goes
right. So every node compares one feature with a threshold.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastloc.base.arrays import Array, Bools, Doubles, Indices, starts_of
from fastloc.base.errors import InputError
from fastloc.trees.nodes import LEAF, Tree
from fastloc.trees.sums import CategorySplit, LinkedTree, TreeSum


class Categorical(NamedTuple):
    """The indicators of one feature.

    Attributes
    ----------
    feature : int
        The feature's column in a row.
    edges : ndarray of shape (n_edges,)
        In ascending order. A number's interval is the count of edges below it.
    indicators : ndarray of shape (n_edges + 2, n_indicators)
        A row for each interval, then one for NaN.
    """

    feature: int
    edges: Doubles
    indicators: Bools


class FlatSum(NamedTuple):
    """The trees, sorted by the score that they add to. Each tree's nodes are breadth-first.

    Attributes
    ----------
    nodes : Tree
        All nodes. A split's `child` counts from its tree's root. A leaf's is its row of `values`.
    starts : ndarray of shape (n_trees + 1,)
        The root of each tree, and the end.
    depth : ndarray of shape (n_nodes,)
        The number of splits above each node.
    values : ndarray of shape (n_leaves, width)
        The leaf values, in the order of the nodes.
    outputs : ndarray of shape (n_trees,)
        The first score that each tree adds to.
    categoricals : list of Categorical
        Their indicators are numbered in this order, after the model's own features.
    """

    nodes: Tree
    starts: Indices
    depth: Indices
    values: Doubles
    outputs: Indices
    categoricals: list[Categorical]


def flatten(model: TreeSum) -> FlatSum:
    """Check the trees' links, drop the nodes that no row reaches, and order the rest."""
    trees = sorted(model.trees, key=lambda tree: tree.output)
    sizes = np.array([len(tree.feature) for tree in trees])
    feature, threshold, left, right, nan_goes_right, values = (
        np.concatenate([tree[field] for tree in trees]) for field in range(6)
    )
    if ((feature < LEAF) | (feature >= model.n_features)).any():
        raise InputError("the model is damaged: a split tests a feature that does not exist")
    order, tree_of, depth = _breadth_first(sizes, feature == LEAF, np.stack([left, right], axis=1))

    categoricals, nodes, indicators = _indicators(trees, starts_of(sizes))
    feature[nodes], threshold[nodes] = model.n_features + indicators, 0.5

    starts, is_leaf = starts_of(np.bincount(tree_of)), feature[order] == LEAF
    splits_before = starts_of(~is_leaf)
    first_child = 2 * (splits_before[:-1] - splits_before[starts[tree_of]]) + 1
    child = np.where(is_leaf, np.cumsum(is_leaf) - 1, first_child)
    flat = Tree(
        feature[order].astype(np.int32),
        np.where(np.isnan(threshold), -np.inf, threshold)[order],
        child.astype(np.int32),
        nan_goes_right[order],
    )
    outputs = np.array([tree.output for tree in trees])
    return FlatSum(flat, starts, depth, values[order[is_leaf]], outputs, categoricals)


def _breadth_first(
    sizes: Indices, is_leaf: Bools, children: Array
) -> tuple[Indices, Indices, Indices]:
    """Visit all trees together, level by level. Return the nodes, their trees and their depths."""
    roots = starts_of(sizes)[:-1]
    node, tree = roots, np.arange(len(sizes))
    levels: list[tuple[Array, Array, Array]] = []
    visited = 0
    while len(node):
        levels.append((node, tree, np.full(len(node), len(levels))))
        visited += len(node)
        is_split = ~is_leaf[node]
        local, tree = children[node[is_split]].ravel(), tree[is_split].repeat(2)
        if visited > len(is_leaf) or ((local <= 0) | (local >= sizes[tree])).any():
            raise InputError("the model is damaged: its nodes do not form trees")
        node = roots[tree] + local
    node, tree, depth = map(np.concatenate, zip(*levels, strict=True))
    order = tree.argsort(kind="stable")
    return node[order], tree[order], depth[order]


def _indicators(
    trees: Sequence[LinkedTree], starts: Indices
) -> tuple[list[Categorical], list[int], Indices]:
    """Return the categorical features, the nodes that test them, and each node's indicator."""
    by_feature = defaultdict(list)
    for tree, start in zip(trees, starts, strict=False):
        for node, split in tree.category_splits.items():
            by_feature[int(tree.feature[node])].append(
                (start + node, split, tree.nan_goes_right[node])
            )
    categoricals, all_nodes, numbers, count = [], list[int](), list[int](), 0
    for feature in sorted(by_feature):
        nodes, splits, nan_goes_right = zip(*by_feature[feature], strict=True)
        lows = np.concatenate([(*split.low, split.missing[0]) for split in splits])
        highs = np.concatenate([(*split.high, split.missing[1]) for split in splits])
        is_used = lows <= highs
        edges = np.union1d(np.nextafter(lows[is_used], -np.inf), highs[is_used])
        samples = np.append(edges, [np.inf, np.nan])  # one value from each interval
        distinct: dict[bytes, int] = {}
        for split, nan_side in zip(splits, nan_goes_right, strict=True):
            sides = _goes_right(split, nan_side, samples).tobytes()
            numbers.append(count + distinct.setdefault(sides, len(distinct)))
        table = np.frombuffer(b"".join(distinct), bool).reshape(len(distinct), -1)
        categoricals.append(Categorical(feature, edges, table.T))
        all_nodes += nodes
        count += len(distinct)
    return categoricals, all_nodes, np.array(numbers, np.int64)


def _goes_right(split: CategorySplit, nan_goes_right: bool, values: Doubles) -> Bools:
    is_member = split.low.searchsorted(values, "right") > split.high.searchsorted(values)
    is_missing = np.isnan(values) | ((split.missing[0] <= values) & (values <= split.missing[1]))
    return np.where(is_missing, nan_goes_right, is_member == split.go_right)
