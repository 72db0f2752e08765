"""Collapsing, pessimistic pruning and subtree raising, in one pass from the leaves up."""

import math

import numpy as np

from fastloc.base.arrays import Array
from fastloc.base.jit import inlined_subkernel, non_allocating_kernel, subkernel
from fastloc.learn.c45.arithmetic import TOLERANCE
from fastloc.learn.c45.binning import BinnedTable, Ranks
from fastloc.learn.c45.rows import branch_for, make_leaf, partition_rows, sum_weights
from fastloc.learn.c45.state import (
    NONE,
    PRUNED,
    STALE,
    WAITING,
    GrowingTree,
    Node,
    TreeSettings,
    Workspace,
)

ROWS_AT_ONCE = 256  # rows that descend together; their ranks stay in the first-level cache
COLLAPSE_SLACK = 1e-3
PRUNING_SLACK = 0.1 + TOLERANCE  # the simpler tree wins unless it is this much worse


@non_allocating_kernel
def prune(root: int, table: BinnedTable, tree: GrowingTree, work: Workspace) -> None:
    """Prune the subtree of `root`. Nodes that are already pruned are skipped."""
    nodes = tree.nodes
    nodes[root].next_on_stack = NONE
    top = root
    while top != NONE:
        node = nodes[top]
        if node.stage == PRUNED:
            top = node.next_on_stack
        elif node.stage == WAITING or node.branches == 1:
            _prune_node(top, table, tree, work)
        else:
            if node.stage == STALE:
                _repartition(node, table, tree, work)
            node.stage = WAITING
            for child in range(node.child, node.child + node.branches):
                nodes[child].next_on_stack, top = top, child


@subkernel
def pessimistic_errors(weight: float, errors: float, settings: TreeSettings) -> float:
    """Return the upper confidence limit of a leaf's errors, interpolated below one error."""
    if weight < TOLERANCE:
        return 0.0
    fraction, whole = min(errors, 1.0), max(errors, 1.0)
    extra = 0.0
    if fraction < 1:
        extra += (1 - fraction) * weight * (1 - math.exp(settings.log_confidence / weight))
    if whole + 0.5 >= weight:
        extra += fraction * max(weight - whole, 0.0)
    elif fraction > 0:
        z, corrected = settings.z, whole + 0.5
        spread = z * math.sqrt(corrected * (1 - corrected / weight) + z * z / 4)
        extra += fraction * ((corrected + z * z / 2 + spread) * weight / (weight + z * z) - whole)
    return errors + extra


@inlined_subkernel
def _prune_node(index: int, table: BinnedTable, tree: GrowingTree, work: Workspace) -> None:
    """Keep the node, make it a leaf or raise its heaviest child. Its children must be pruned."""
    node = tree.nodes[index]
    node.stage = PRUNED
    as_leaf = pessimistic_errors(node.weight, node.errors, tree.settings)
    as_tree = grown_errors = 0.0
    heaviest, top = node.child, tree.nodes[node.child]
    for i, child in enumerate(tree.nodes[node.child : node.child + node.branches]):
        as_tree += child.estimate
        grown_errors += child.grown_errors
        if top.weight - child.weight < TOLERANCE:
            heaviest, top = node.child + i, child
    if np.isnan(node.grown_errors):
        node.grown_errors = node.errors if node.branches == 1 else grown_errors
        if node.grown_errors >= node.errors - COLLAPSE_SLACK:
            make_leaf(node, index)
    node.estimate = as_leaf
    if node.branches == 1 or not tree.settings.prune:
        return
    raised = as_leaf
    if top.branches > 1:
        raised = _errors_if_raised(node, heaviest, as_tree + PRUNING_SLACK, table, tree, work)
    if as_leaf - min(as_tree, raised) < PRUNING_SLACK:
        make_leaf(node, index)
    elif raised - as_tree < PRUNING_SLACK:
        node.attribute, node.nominal, node.threshold = top.attribute, top.nominal, top.threshold
        node.branches, node.child, node.stage = top.branches, top.child, STALE
    else:
        node.estimate = as_tree


@subkernel
def _repartition(node: Node, table: BinnedTable, tree: GrowingTree, work: Workspace) -> None:
    """Partition a raised node's rows again. Its children must then be pruned again."""
    partition_rows(node, table, tree, work)
    for child in tree.nodes[node.child : node.child + node.branches]:
        rows = tree.rows[child.first_row : child.end_row]
        weight, errors, child.label = sum_weights(rows, tree.weights, work.class_weights)
        child.weight, child.errors = weight * tree.unit, errors * tree.unit
        child.stage = STALE


@inlined_subkernel
def _errors_if_raised(
    node: Node, heaviest: int, limit: float, table: BinnedTable, tree: GrowingTree, work: Workspace
) -> float:
    """Estimate the errors if the heaviest child also received its siblings' rows.

    Only the leaves that those rows reach change, and their errors never fall. So the sum stops
    early, and is not exact, once it reaches `limit`.
    """
    top = tree.nodes[heaviest]
    n_before, n_own = top.first_row - node.first_row, top.end_row - top.first_row
    moved_rows = work.row_lists[0][: node.end_row - node.first_row - n_own]
    reached, links, together = work.index_lists[0], work.index_lists[1], work.row_lists[1]
    for i in range(len(moved_rows)):
        moved_rows[i] = tree.rows[np.uint64(node.first_row + i + n_own * (i >= n_before))]
    for start in range(0, len(moved_rows), ROWS_AT_ONCE):
        batch = moved_rows[start : start + ROWS_AT_ONCE]
        _descend(heaviest, batch, reached[start:], links, tree.nodes, table.ranks)
    n_reached = 0
    for i in range(len(moved_rows)):
        leaf_index = reached[np.uint64(n_reached)] = reached[i]
        leaf = tree.nodes[leaf_index]
        n_reached += leaf.arrivals == NONE
        links[i], leaf.arrivals = leaf.arrivals, i
    estimate = float(top.estimate)
    for i in range(n_reached):
        leaf = tree.nodes[reached[i]]
        if estimate >= limit:
            leaf.arrivals = NONE
            continue
        own = tree.rows[leaf.first_row : leaf.end_row]
        count = len(own)
        for j in range(count):
            together[j] = own[j]
        while leaf.arrivals != NONE:
            together[count], leaf.arrivals = moved_rows[leaf.arrivals], links[leaf.arrivals]
            count += 1
        weight, errors, _ = sum_weights(together[:count], tree.weights, work.class_weights)
        estimate += pessimistic_errors(weight * tree.unit, errors * tree.unit, tree.settings)
        estimate -= leaf.estimate
    return estimate


@subkernel
def _descend(
    start: int, rows: Array, reached: Array, active: Array, nodes: Array, ranks: Ranks
) -> None:
    """Find each row's leaf. All rows take one step at a time, so their memory loads overlap."""
    count = len(rows)
    for i in range(count):
        active[i], reached[i] = i, start
    while count:
        still = 0
        for i in range(count):
            row = active[np.uint64(still)] = active[i]
            node = nodes[reached[row]]
            reached[row] = node.child + branch_for(node, rows[row], ranks)
            still += node.branches > 1
        count = still
