"""Sum the weights of a node's rows, and partition them. Growing and pruning both use this."""

from typing import Any

import numpy as np

from fastloc.base.arrays import Array, Indices
from fastloc.base.jit import inlined_subkernel, subkernel
from fastloc.learn.c45.arithmetic import TOLERANCE
from fastloc.learn.c45.binning import TAG_SHIFT, BinnedTable, Ranks
from fastloc.learn.c45.state import ANY_RANK, GrowingTree, Node, Workspace


@subkernel
def class_of(row: int) -> Any:
    """Return the class that a row is tagged with."""
    return np.uint32(row >> TAG_SHIFT)


@subkernel
def weight_to_tie(heaviest: int, weight: int) -> int:
    """Return the weight that ties with the heaviest class. The lowest tied class wins."""
    return heaviest - int(TOLERANCE * weight)


@subkernel
def sum_weights(rows: Indices, weights: Indices, totals: Indices) -> tuple[int, int, int]:
    """Return the rows' total weight, their misclassified weight, and their majority class."""
    weight = heaviest = 0
    for i in range(len(rows)):
        label, own = class_of(rows[i]), weights[np.uint32(rows[i])]
        total = totals[label] = totals[label] + own
        weight, heaviest = weight + own, max(heaviest, total)
    majority, enough = len(totals), weight_to_tie(heaviest, weight)
    for i in range(len(rows)):
        label = class_of(rows[i])
        majority = min(majority, label + len(totals) * (totals[label] < enough))
        totals[label] = 0
    return weight, weight - heaviest, majority


@subkernel
def _sparse_rank(ranks: Ranks, row: Any, attribute: int) -> Any:
    at, count = ranks.starts[row], ranks.starts[row + 1] - ranks.starts[row]
    while count > 1:
        at += count // 2 * (ranks.tagged[at + count // 2] >> TAG_SHIFT <= attribute)
        count -= count // 2
    is_present = count > 0 and ranks.tagged[at] >> TAG_SHIFT == attribute
    return np.uint32(ranks.tagged[at] if is_present else 0)


@subkernel
def branch_for(node: Node, row: int, ranks: Ranks) -> Any:
    """Return the branch of `node` that a row takes."""
    at = np.uint32(row), node.attribute
    if len(ranks.narrow):
        rank = np.uint32(ranks.narrow[at])
    else:
        rank = ranks.wide[at] if len(ranks.wide) else _sparse_rank(ranks, at[0], node.attribute)
    return np.uint32(rank * node.nominal + (rank > node.threshold))


@subkernel
def make_leaf(node: Node, index: int) -> None:
    """Turn the node at `index` into a leaf."""
    node.attribute, node.nominal, node.threshold = 0, 0, ANY_RANK
    node.branches, node.child = 1, index


@inlined_subkernel
def partition_rows(node: Node, table: BinnedTable, tree: GrowingTree, work: Workspace) -> None:
    """Sort the node's rows by branch. Fill `work.branch_of`, and set each child's row range."""
    children = tree.nodes[node.child : node.child + node.branches]
    own = tree.rows[node.first_row : node.end_row]
    spare, branch_of, cursors = work.row_lists[0][: len(own)], work.branch_of, work.cursors
    past_first = 0
    for i in range(len(own)):
        row = spare[i] = own[i]
        branch = branch_of[np.uint32(row)] = branch_for(node, row, table.ranks)
        past_first += branch
    cursors[0], cursors[1] = len(own) - past_first, past_first
    if len(children) > 2:
        for branch in range(len(children)):
            cursors[branch] = 0
        for i in range(len(own)):
            cursors[branch_of[np.uint32(own[i])]] += 1
    start = np.int64(node.first_row)
    for branch, child in enumerate(children):
        child.first_row, child.end_row = start, start + cursors[branch]
        cursors[branch], start = start, start + cursors[branch]
    partition(spare, tree.rows, branch_of, cursors[: len(children)])


@subkernel
def partition(items: Indices, target: Indices, branch_of: Array, cursors: Indices) -> None:
    """Copy each row or entry to the cursor of its branch in `target`. The order is kept."""
    if len(cursors) == 2:  # two cursors fit in registers
        left, right = cursors[0], cursors[1]
        for i in range(len(items)):
            branch = np.int64(branch_of[np.uint32(items[i])])
            target[np.uint64(right if branch else left)] = items[i]
            left, right = left + 1 - branch, right + branch
    else:
        for i in range(len(items)):
            branch = branch_of[np.uint32(items[i])]
            target[cursors[branch]] = items[i]
            cursors[branch] += 1
