"""The state of training: the tree, which all threads share, and each thread's own workspace."""

from typing import Any, NamedTuple, Self

import numpy as np

from fastloc.base.arrays import Array, Doubles, Indices
from fastloc.learn.c45.arithmetic import PADDING
from fastloc.learn.c45.binning import BinnedTable

Node = Any  # one record of NODE; assigning to its fields changes the tree
NONE = -1
ANY_RANK = 2**32 - 1
BLOCK = 1024  # entries that are scored at a time, to stay in the first-level cache

# A node's stage in pruning. STALE means that subtree raising has changed the node's rows.
GROWN, STALE, WAITING, PRUNED = range(4)

NODE = np.dtype(
    [
        # A row goes to `child + rank * nominal + (rank > threshold)`. A leaf is its own child.
        ("attribute", np.uint32),
        ("nominal", np.uint32),
        ("threshold", np.uint32),  # a rank; ANY_RANK unless the test is numeric
        ("branches", np.int32),
        ("child", np.uint32),
        # The node's rows, its entries, and the bins that they may occupy.
        ("first_row", np.uint32),
        ("end_row", np.uint32),
        ("first_entry", np.int64),
        ("end_entry", np.int64),
        ("first_bin", np.int64),
        ("end_bin", np.int64),
        ("weight", np.float64),
        ("errors", np.float64),  # the misclassified weight, if the node were a leaf
        ("grown_errors", np.float64),  # of the subtree before any pruning; NaN until known
        ("estimate", np.float64),  # pessimistic errors of the pruned subtree
        ("next_on_stack", np.int32),  # stacks of nodes are linked lists
        ("arrivals", np.int32),  # in subtree raising, a linked list of the rows that move here
        ("label", np.int32),  # the class that it predicts as a leaf
        ("buffer", np.int16),  # the row of GrowingTree.entries with its entries; NONE at the root
        ("stage", np.int16),
    ],
    align=True,
)
BIN = np.dtype([("weight", np.int64), ("change", np.float64)])
# A possible numeric split, between two bins that the node's rows occupy.
BOUNDARY = np.dtype([("below", np.uint32), ("above", np.uint32), ("change", np.float64)])
# The best split on one attribute.
CANDIDATE = np.dtype(
    [
        ("attribute", np.uint32),
        ("boundary", np.uint32),  # the best one
        ("first_boundary", np.uint32),
        ("end_boundary", np.uint32),
        ("gain", np.float64),  # this and the split information are multiplied by the node's weight
        ("information", np.float64),
    ]
)


class TreeSettings(NamedTuple):
    """The validated settings, in the form that the kernels use."""

    min_weight: float
    prune: bool
    log_confidence: float = 0.0  # this and z are only for pruning
    z: float = 0.0  # the normal deviate of the confidence
    min_gain_share: float = 0.0  # a split needs this share of the best gain; 0 in C4.5 itself


class GrowingTree(NamedTuple):
    """A tree in training. Weights are multiples of `unit`, so sums are exact in any order."""

    settings: TreeSettings
    weights: Indices
    unit: float
    nodes: Array  # of NODE
    n_nodes: Indices  # (1,); greater than len(nodes) if that array was too small
    rows: Indices  # as in the table; every node's rows are adjacent
    entries: Indices  # (2, entries): a split moves its entries from one row to the other


class Workspace(NamedTuple):
    """One thread's temporary arrays. `class_weights` and `bins` are all zero between uses."""

    classes: Array  # the classes that are present at the node
    class_sums: Indices  # 0, and the running sum of their weights
    class_weights: Indices  # by class
    class_terms: Doubles  # x·log x of the class weights
    bins: Array  # of BIN
    bin_stack: Array  # lists of the bins that the nodes being grown occupy
    block_cells: Array
    block_sums: Indices
    terms: Doubles  # weights, which `apply_xlogx` then replaces with x·log x
    boundaries: Array  # of BOUNDARY
    candidates: Array  # of CANDIDATE
    branch_of: Array  # by row
    cursors: Indices  # by branch
    row_lists: Indices  # (2, rows)
    index_lists: Array  # (2, rows) uint32

    @classmethod
    def for_table(cls, table: BinnedTable) -> Self:
        """Allocate arrays that are large enough for any node of this table."""
        height, width = len(table.rows), len(table.attributes)
        n_bins = len(table.bin_values)
        # Each list on the stack belongs to a node with at most half the rows of the one below.
        stacked = sum(min(n_bins, 2 * width * height >> level) for level in range(64))
        return cls(
            classes=np.empty(table.n_classes, np.uint32),
            class_weights=np.zeros(table.n_classes + 1, np.int64),
            class_sums=np.zeros(table.n_classes + 1, np.int64),
            class_terms=np.zeros(table.n_classes + 1),
            bins=np.zeros(n_bins, BIN),
            bin_stack=np.empty(n_bins + stacked + 1, np.uint32),
            block_cells=np.empty(BLOCK, np.uint32),
            block_sums=np.empty(BLOCK, np.int64),
            terms=np.zeros(2 * max(BLOCK, n_bins + 1) + PADDING),
            boundaries=np.empty(n_bins + 1, BOUNDARY),
            candidates=np.empty(width, CANDIDATE),
            branch_of=np.empty(height, np.uint16),
            cursors=np.empty(n_bins + 2, np.int64),
            row_lists=np.empty((2, height), np.int64),
            index_lists=np.empty((2, height), np.uint32),
        )
