"""A tree in training, which threads share, and the work memory that each keeps to itself."""

from typing import Any, NamedTuple, Self

import numpy as np

from fastloc.base.arrays import Array, Doubles, Indices
from fastloc.learn.c45.arithmetic import PADDING
from fastloc.learn.c45.binning import BinnedTable

Node = Any  # one record of NODE; assigning to its fields changes the tree
NONE = -1
ANY_RANK = 2**32 - 1
BLOCK = 1024  # entries that are scored at a time, to stay in the first-level cache

# How far pruning has come with a node.
GROWN, STALE, WAITING, PRUNED = range(4)

NODE = np.dtype(
    [
        # A row goes to `child + rank * nominal + (rank > cut)`. A leaf is its own child.
        ("attribute", np.uint32),
        ("nominal", np.uint32),
        ("cut", np.uint32),  # ANY_RANK unless the test is numeric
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
        ("errors", np.float64),  # as a leaf
        ("grown_errors", np.float64),  # of the subtree before any pruning; NaN until known
        ("estimate", np.float64),  # pessimistic errors of the pruned subtree
        ("below", np.int32),  # the next node on the stack that this one is on
        ("arrivals", np.int32),  # the last row to reach this leaf in a trial of subtree raising
        ("answer", np.int32),  # as a leaf
        ("home", np.int16),  # which of the sapling's two arrays has the entries; NONE at the root
        ("stage", np.int16),
    ],
    align=True,
)
BIN = np.dtype([("weight", np.int64), ("change", np.float64)])
CUT = np.dtype([("below", np.uint32), ("above", np.uint32), ("change", np.float64)])
OFFER = np.dtype(
    [
        ("attribute", np.uint32),
        ("cut", np.uint32),  # the best one
        ("first_cut", np.uint32),
        ("end_cut", np.uint32),
        ("gain", np.float64),  # this and the split information are multiplied by the node's weight
        ("information", np.float64),
    ]
)


class Settings(NamedTuple):
    min_weight: float
    prune: bool
    log_confidence: float
    z: float  # the normal deviate of the confidence


class GrowingTree(NamedTuple):
    """Weights are whole multiples of `unit`, so their sums are exact in any order."""

    settings: Settings
    weights: Indices
    unit: float
    nodes: Array  # of NODE
    n_nodes: Indices  # (1,); past len(nodes) if there was too little room
    rows: Indices  # as in the table; every node's rows are adjacent
    entries: Indices  # (2, entries): a node's are dealt from one array to the other


class Workspace(NamedTuple):
    """`class_weights` and `bins` are all zero between uses."""

    classes: Array  # those at the node
    class_sums: Indices  # 0, and the running sum of their weights
    class_weights: Indices  # by class
    class_terms: Doubles  # x·log x of the class weights
    bins: Array  # of BIN
    bin_stack: Array  # lists of the bins that the nodes being grown occupy
    block_cells: Array
    block_sums: Indices
    terms: Doubles  # weights on their way to becoming x·log x
    cuts: Array  # of CUT
    offers: Array  # of OFFER
    branch_of: Array  # by row
    cursors: Indices  # by branch
    row_lists: Indices  # (2, rows)
    index_lists: Array  # (2, rows) uint32

    @classmethod
    def for_table(cls, table: BinnedTable) -> Self:
        height, width = len(table.rows), len(table.attributes)
        n_bins = len(table.bin_values)
        # A list stays on the stack only under a child with at most half of its rows.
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
            cuts=np.empty(n_bins + 1, CUT),
            offers=np.empty(width, OFFER),
            branch_of=np.empty(height, np.uint16),
            cursors=np.empty(n_bins + 2, np.int64),
            row_lists=np.empty((2, height), np.int64),
            index_lists=np.empty((2, height), np.uint32),
        )
