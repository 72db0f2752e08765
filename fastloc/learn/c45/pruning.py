"""Collapsing, pessimistic pruning and subtree raising, in one pass from the leaves up."""

import math

import numpy as np

from fastloc.base.arrays import Array
from fastloc.base.jit import inlined_subkernel, non_allocating_kernel, subkernel
from fastloc.learn.c45.arithmetic import TOLERANCE
from fastloc.learn.c45.binning import BinnedTable, Ranks
from fastloc.learn.c45.rows import branch_for, deal_rows, make_leaf, weigh
from fastloc.learn.c45.state import (
    NONE,
    PRUNED,
    STALE,
    WAITING,
    GrowingTree,
    Node,
    Settings,
    Workspace,
)

WALKERS = 256  # rows that descend together; their ranks stay in the first-level cache
COLLAPSE_SLACK = 1e-3
PRUNING_SLACK = 0.1 + TOLERANCE  # the simpler tree wins unless it is this much worse


@non_allocating_kernel
def prune(root: int, table: BinnedTable, tree: GrowingTree, work: Workspace) -> None:
    """Prune what is not yet pruned of this subtree."""
    nodes = tree.nodes
    nodes[root].below = NONE
    top = root
    while top != NONE:
        node = nodes[top]
        if node.stage == PRUNED:
            top = node.below
        elif node.stage == WAITING or node.branches == 1:
            _settle(top, table, tree, work)
        else:
            if node.stage == STALE:
                _refill_children(node, table, tree, work)
            node.stage = WAITING
            for child in range(node.child, node.child + node.branches):
                nodes[child].below, top = top, child


@subkernel
def pessimistic_errors(weight: float, errors: float, settings: Settings) -> float:
    """The upper confidence limit of a leaf's errors. Below one error it is interpolated."""
    if weight < TOLERANCE:
        return 0.0
    share, whole = min(errors, 1.0), max(errors, 1.0)
    extra = 0.0
    if share < 1:
        extra += (1 - share) * weight * (1 - math.exp(settings.log_confidence / weight))
    if whole + 0.5 >= weight:
        extra += share * max(weight - whole, 0.0)
    elif share > 0:
        z, corrected = settings.z, whole + 0.5
        spread = z * math.sqrt(corrected * (1 - corrected / weight) + z * z / 4)
        extra += share * ((corrected + z * z / 2 + spread) * weight / (weight + z * z) - whole)
    return errors + extra


@inlined_subkernel
def _settle(index: int, table: BinnedTable, tree: GrowingTree, work: Workspace) -> None:
    """With its children pruned: keep the node, make it a leaf, or raise its heaviest child."""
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
        node.attribute, node.nominal, node.cut = top.attribute, top.nominal, top.cut
        node.branches, node.child, node.stage = top.branches, top.child, STALE
    else:
        node.estimate = as_tree


@subkernel
def _refill_children(node: Node, table: BinnedTable, tree: GrowingTree, work: Workspace) -> None:
    """Deal a raised node's rows anew. Its children then need pruning again."""
    deal_rows(node, table, tree, work)
    for child in tree.nodes[node.child : node.child + node.branches]:
        rows = tree.rows[child.first_row : child.end_row]
        weight, errors, child.answer = weigh(rows, tree.weights, work.class_weights)
        child.weight, child.errors = weight * tree.unit, errors * tree.unit
        child.stage = STALE


@inlined_subkernel
def _errors_if_raised(
    node: Node, heaviest: int, limit: float, table: BinnedTable, tree: GrowingTree, work: Workspace
) -> float:
    """The estimate for the heaviest child with its siblings' rows, or some figure past the limit.

    Only the leaves that those rows reach change, and none for the better.
    """
    top = tree.nodes[heaviest]
    n_before, n_own = top.first_row - node.first_row, top.end_row - top.first_row
    movers = work.row_lists[0][: node.end_row - node.first_row - n_own]
    places, links, together = work.index_lists[0], work.index_lists[1], work.row_lists[1]
    for i in range(len(movers)):
        movers[i] = tree.rows[np.uint64(node.first_row + i + n_own * (i >= n_before))]
    for start in range(0, len(movers), WALKERS):
        walkers = movers[start : start + WALKERS]
        _descend(heaviest, walkers, places[start:], links, tree.nodes, table.ranks)
    n_reached = 0
    for i in range(len(movers)):
        place = places[np.uint64(n_reached)] = places[i]
        leaf = tree.nodes[place]
        n_reached += leaf.arrivals == NONE
        links[i], leaf.arrivals = leaf.arrivals, i
    estimate = float(top.estimate)
    for i in range(n_reached):
        leaf = tree.nodes[places[i]]
        if estimate >= limit:
            leaf.arrivals = NONE
            continue
        own = tree.rows[leaf.first_row : leaf.end_row]
        count = len(own)
        for j in range(count):
            together[j] = own[j]
        while leaf.arrivals != NONE:
            together[count], leaf.arrivals = movers[leaf.arrivals], links[leaf.arrivals]
            count += 1
        weight, errors, _ = weigh(together[:count], tree.weights, work.class_weights)
        estimate += pessimistic_errors(weight * tree.unit, errors * tree.unit, tree.settings)
        estimate -= leaf.estimate
    return estimate


@subkernel
def _descend(
    start: int, rows: Array, places: Array, walking: Array, nodes: Array, ranks: Ranks
) -> None:
    """Move each row from the start to its leaf. All step together, so that their loads overlap."""
    count = len(rows)
    for i in range(count):
        walking[i], places[i] = i, start
    while count:
        still = 0
        for i in range(count):
            walker = walking[np.uint64(still)] = walking[i]
            node = nodes[places[walker]]
            places[walker] = node.child + branch_for(node, rows[walker], ranks)
            still += node.branches > 1
        count = still
