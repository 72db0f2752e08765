"""Training trees on one table, with large nodes shared out among threads."""

import math
import threading
from collections.abc import Mapping
from concurrent.futures import Executor, Future
from queue import SimpleQueue
from typing import NamedTuple

import numpy as np

from fastloc.base.arrays import Array, Doubles, Ints
from fastloc.learn.c45.flattening import PART, flatten
from fastloc.learn.c45.growing import grow
from fastloc.learn.c45.pruning import prune
from fastloc.learn.c45.state import NODE, NONE, Sapling, Scratch, Settings
from fastloc.learn.c45.table import code_table
from fastloc.trees.nodes import Tree

# A thread takes a subtree whole if it has at most this share of the entries, within these bounds.
# The upper bound keeps an interrupt from waiting long.
TASK_SHARE, SMALLEST_TASK, LARGEST_TASK = 1 / 16, 20_000, 500_000


class Trained(NamedTuple):
    """A tree, and the training rows of each leaf, from which its probabilities come."""

    tree: Tree
    n_leaves: int
    first_rows: Ints  # by node
    end_rows: Ints
    labels: Array  # by row, leaf after leaf
    weights: Doubles


class _Task(NamedTuple):
    node: int
    bins: Array | None  # those that the node may occupy, or None if only pruning is left


class Trainer:
    """Codes the given rows once, for any number of trees with different weights."""

    def __init__(
        self,
        X: Array,
        labels: Array,
        rows: Array,
        categories: Mapping[int, int | None],
        settings: Settings,
        pool: Executor,
    ) -> None:
        self._rows = rows[labels[rows].argsort(kind="stable")]
        n_classes = int(labels.max()) + 1
        self._table = code_table(X, self._rows, labels[self._rows], n_classes, categories, pool)
        self._settings, self._pool = settings, pool
        n_entries = len(self._table.entries)
        self._task_size = min(max(TASK_SHARE * n_entries, SMALLEST_TASK), LARGEST_TASK)
        self._entries = np.empty((2, n_entries), np.int64)
        self._nodes = np.empty(2 * len(rows), NODE)
        self._local = threading.local()

    def train(self, weights: Doubles) -> tuple[Trained, Ints]:
        """A tree for these weights, and its answer for each of the trainer's rows of X."""
        own_weights = weights[self._rows]
        while (tree := self._build(own_weights)).n_nodes[0] > len(self._nodes):
            self._nodes = np.empty(4 * tree.n_nodes[0], NODE)  # for nominal splits' empty leaves
        room = 4 * int(tree.n_nodes[0])
        flat = Tree._make(
            np.zeros(room, kind) for kind in (np.int32, np.float64, np.int32, np.bool_)
        )
        parts, own_answers = np.zeros(room, PART), np.empty(len(self._rows), np.int32)
        count, n_leaves = flatten(self._table, tree, self._scratch(), flat, parts, own_answers)
        answers = np.zeros(len(weights), np.int32)
        answers[self._rows] = own_answers
        trained = Trained(
            Tree._make(array[:count].copy() for array in flat),
            n_leaves,
            parts["first_row"][:count].copy(),
            parts["end_row"][:count].copy(),
            self._table.labels.take(tree.rows),
            own_weights.take(tree.rows),
        )
        return trained, answers

    def _scratch(self) -> Scratch:
        if not hasattr(self._local, "scratch"):
            self._local.scratch = Scratch.for_table(self._table)
        scratch: Scratch = self._local.scratch
        return scratch

    def _plant(self, weights: Doubles) -> Sapling:
        # The finest power of two at which a sum over every entry still fits in 62 bits.
        unit = 2.0 ** max(
            math.frexp(weights.sum())[1] + len(self._table.ranks).bit_length() - 62, -99
        )
        multiples = np.maximum(np.rint(weights / unit), 1).astype(np.int64)
        self._nodes[0] = 0
        self._nodes[0]["end_row"] = len(weights)
        self._nodes[0]["end_entry"] = len(self._table.entries)
        rows, n_nodes = np.arange(len(weights), dtype=np.uint32), np.ones(1, np.int64)
        return Sapling(self._settings, multiples, unit, self._nodes, n_nodes, rows, self._entries)

    def _build(self, weights: Doubles) -> Sapling:
        """Grow and prune. A large node is pruned once the tasks for all its children are done."""
        tree = self._plant(weights)
        finished: SimpleQueue[Future[tuple[int, list[_Task]]]] = SimpleQueue()
        parents, unfinished = {0: NONE}, {}
        ready = [_Task(0, np.arange(len(self._table.bin_values), dtype=np.uint32))]
        while True:
            for task in ready:
                self._pool.submit(self._work, tree, task).add_done_callback(finished.put)
            node, ready = finished.get().result()
            if ready:
                unfinished[node] = len(ready)
                parents.update((task.node, node) for task in ready)
            elif (parent := parents[node]) == NONE:
                return tree
            else:
                unfinished[parent] -= 1
                ready = [] if unfinished[parent] else [_Task(parent, None)]

    def _work(self, tree: Sapling, task: _Task) -> tuple[int, list[_Task]]:
        """Finish a small node's subtree, or split a large node and give its children's tasks."""
        scratch, node = self._scratch(), tree.nodes[task.node]
        if task.bins is not None:
            scratch.bin_stack[: len(task.bins)] = task.bins
            node["first_bin"], node["end_bin"] = 0, len(task.bins)
            small = bool(node["end_entry"] - node["first_entry"] <= self._task_size)
            grow(task.node, small, self._table, tree, scratch)
            if not small and node["branches"] > 1:
                first = int(node["child"])
                bins = scratch.bin_stack[: tree.nodes[first]["end_bin"]].copy()
                return task.node, [_Task(first + i, bins) for i in range(node["branches"])]
        if tree.n_nodes[0] <= len(tree.nodes):
            prune(task.node, self._table, tree, scratch)
        return task.node, []
