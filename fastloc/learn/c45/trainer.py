"""Training trees on one table, with large nodes shared out among threads."""

import math
import sys
import threading
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from fastloc.base.arrays import Array, Doubles, Ints
from fastloc.learn.c45.binning import bin_table
from fastloc.learn.c45.flattening import Trained, flatten
from fastloc.learn.c45.growing import grow
from fastloc.learn.c45.pruning import prune
from fastloc.learn.c45.state import NODE, NONE, GrowingTree, Node, Settings, Workspace
from fastloc.learn.c45.thread_pool import ThreadPool

# A thread takes a subtree whole if it has at most this share of the entries, within these bounds.
# The upper bound keeps an interrupt from waiting long.
TASK_SHARE, SMALLEST_TASK, LARGEST_TASK = 1 / 16, 20_000, 500_000


class _Task(NamedTuple):
    node: int
    bins: Array  # those that the node may occupy


class TreeTrainer:
    """Codes the given rows once, for any number of trees with different weights."""

    def __init__(
        self,
        X: Array,
        labels: Array,
        rows: Array,
        categories: Mapping[int, int | None],
        settings: Settings,
        pool: ThreadPool,
    ) -> None:
        self._rows = rows[labels[rows].argsort(kind="stable")]
        n_classes = int(labels.max()) + 1
        self._table = bin_table(X, self._rows, labels[self._rows], n_classes, categories, pool)
        self._settings, self._pool = settings, pool
        n_entries = len(self._table.entries)
        self._task_size = min(max(TASK_SHARE * n_entries, SMALLEST_TASK), LARGEST_TASK)
        self._entries = np.empty((2, n_entries), np.int64)
        self._nodes = np.empty(2 * len(rows), NODE)
        self._local = threading.local()

    def train(self, weights: Doubles) -> tuple[Trained, Ints]:
        """A tree for these weights, and its answer for each of the trainer's rows of X."""
        own_weights = weights.take(self._rows)
        while (tree := self._build(own_weights)).n_nodes[0] > len(self._nodes):
            self._nodes = np.empty(4 * tree.n_nodes[0], NODE)  # for nominal splits' empty leaves
        trained, own_answers = flatten(self._table, tree, own_weights)
        answers = np.zeros(len(weights), np.int32)
        answers[self._rows] = own_answers
        return trained, answers

    def _scratch(self) -> Workspace:
        if not hasattr(self._local, "work"):
            self._local.work = Workspace.for_table(self._table)
        work: Workspace = self._local.work
        return work

    def _plant(self, weights: Doubles) -> GrowingTree:
        # The finest power of two at which a sum over every entry still fits in 62 bits.
        bits = math.frexp(weights.sum())[1] + len(self._table.attributes).bit_length()
        unit = 2.0 ** max(bits - 62, sys.float_info.min_exp)
        multiples = np.maximum(np.rint(weights / unit), 1).astype(np.int64)
        root = self._nodes[0]
        root["first_row"], root["end_row"], root["home"] = 0, len(weights), NONE
        root["first_entry"], root["end_entry"] = 0, len(self._table.entries)
        rows, n_nodes = self._table.rows.copy(), np.ones(1, np.int64)
        return GrowingTree(
            self._settings, multiples, unit, self._nodes, n_nodes, rows, self._entries
        )

    def _build(self, weights: Doubles) -> GrowingTree:
        tree = self._plant(weights)
        every_bin = np.arange(len(self._table.bin_values), dtype=np.uint32)
        self._pool.run(_Task(0, every_bin), partial(self._grow, tree), partial(self._prune, tree))
        return tree

    def _grow(self, tree: GrowingTree, task: _Task) -> list[tuple[int, _Task]]:
        """Grow a small node's subtree, or split a large node and give its children as tasks."""
        work, node = self._scratch(), tree.nodes[task.node]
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
            prune(task.node, self._table, tree, self._scratch())


def _size(node: Node) -> int:
    return int(node["end_entry"] - node["first_entry"])
