"""Train trees on one table, and divide the work of each tree among threads."""

import math
import sys
import threading
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from fastloc.base.arrays import Array, Bools, Doubles, Ints
from fastloc.learn.c45.binning import bin_table
from fastloc.learn.c45.flattening import Trained, to_binary_tree
from fastloc.learn.c45.growing import grow
from fastloc.learn.c45.pruning import prune
from fastloc.learn.c45.state import NODE, NONE, GrowingTree, Node, TreeSettings, Workspace
from fastloc.learn.c45.thread_pool import ThreadPool

# One thread grows a whole subtree if it has at most this fraction of all entries. That size is
# clipped to these bounds. The upper bound keeps Ctrl-C responsive.
TASK_FRACTION, MIN_TASK_ENTRIES, MAX_TASK_ENTRIES = 1 / 16, 20_000, 500_000


class _Task(NamedTuple):
    node: int
    bins: Array  # the bins that the node's rows can occupy


class TreeTrainer:
    """Bins the given rows of X once, and then trains any number of trees on them."""

    def __init__(
        self,
        X: Array | csc_array,
        labels: Array,
        rows: Array,
        categories: Mapping[int, int | None],
        settings: TreeSettings,
        pool: ThreadPool,
    ) -> None:
        self._rows = rows[labels[rows].argsort(kind="stable")]
        n_classes = int(labels.max()) + 1
        self._whole = bin_table(X, self._rows, labels[self._rows], n_classes, categories, pool)
        self._table = self._whole  # what the current tree may use
        self._settings, self._pool = settings, pool
        n_entries = len(self._table.entries)
        self._task_size = min(max(TASK_FRACTION * n_entries, MIN_TASK_ENTRIES), MAX_TASK_ENTRIES)
        self._entries = np.empty((2, n_entries), np.int64)
        self._nodes = np.empty(2 * len(rows), NODE)
        self._local = threading.local()

    def train(self, weights: Doubles, attributes: Bools | None = None) -> tuple[Trained, Ints]:
        """Return a tree for these sample weights, and its predicted class for each row of X.

        With `attributes`, the tree tests only the columns that it marks.
        """
        self._table = self._whole if attributes is None else self._whole.only(attributes)
        own_weights = weights.take(self._rows)
        while (tree := self._build(own_weights)).n_nodes[0] > len(self._nodes):
            self._nodes = np.empty(4 * tree.n_nodes[0], NODE)  # for nominal splits' empty leaves
        trained, own_predictions = to_binary_tree(self._table, tree, own_weights)
        predictions = np.zeros(len(weights), np.int32)
        predictions[self._rows] = own_predictions
        return trained, predictions

    def _workspace(self) -> Workspace:
        if not hasattr(self._local, "work"):
            self._local.work = Workspace.for_table(self._table)
        work: Workspace = self._local.work
        return work

    def _new_tree(self, weights: Doubles) -> GrowingTree:
        # The smallest power of two for which a sum over every entry still fits in 62 bits.
        bits = math.frexp(weights.sum())[1] + len(self._table.attributes).bit_length()
        unit = 2.0 ** max(bits - 62, sys.float_info.min_exp)
        multiples = np.maximum(np.rint(weights / unit), 1).astype(np.int64)
        root = self._nodes[0]
        root["first_row"], root["end_row"], root["buffer"] = 0, len(weights), NONE
        root["first_entry"], root["end_entry"] = 0, len(self._table.entries)
        rows, n_nodes = self._table.rows.copy(), np.ones(1, np.int64)
        return GrowingTree(
            self._settings, multiples, unit, self._nodes, n_nodes, rows, self._entries
        )

    def _build(self, weights: Doubles) -> GrowingTree:
        tree = self._new_tree(weights)
        every_bin = np.arange(len(self._table.bin_values), dtype=np.uint32)
        self._pool.run(_Task(0, every_bin), partial(self._grow, tree), partial(self._prune, tree))
        return tree

    def _grow(self, tree: GrowingTree, task: _Task) -> list[tuple[int, _Task]]:
        """Grow a small node's whole subtree, or split a large node and return its children."""
        work, node = self._workspace(), tree.nodes[task.node]
        work.bin_stack[: len(task.bins)] = task.bins
        node["first_bin"], node["end_bin"] = 0, len(task.bins)
        small = _size(node) <= self._task_size
        grow(task.node, small, self._table, tree, work)
        if small or node["branches"] == 1:
            return []
        children = range(node["child"], node["child"] + node["branches"])
        bins = work.bin_stack[: tree.nodes[children[0]]["end_bin"]].copy()
        return [(_size(tree.nodes[child]), _Task(child, bins)) for child in children]

    def _prune(self, tree: GrowingTree, task: _Task) -> None:
        if tree.n_nodes[0] <= len(tree.nodes):
            prune(task.node, self._table, tree, self._workspace())


def _size(node: Node) -> int:
    return int(node["end_entry"] - node["first_entry"])
