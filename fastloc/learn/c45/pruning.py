"""Collapsing, pessimistic pruning and subtree raising, in one pass from the leaves up."""

import math

import numpy as np

from fastloc.base.arrays import Array
from fastloc.base.jit import kernel, subkernel
from fastloc.learn.c45.primitives import TOLERANCE, borrowing
from fastloc.learn.c45.rows import add_classes, branch_for, clear_classes, deal_rows, make_leaf
from fastloc.learn.c45.state import NONE, PRUNED, STALE, WAITING, Node, Sapling, Scratch, Settings
from fastloc.learn.c45.table import Table

COLLAPSE_SLACK = 1e-3
PRUNING_SLACK = 0.1 + TOLERANCE  # the simpler tree wins unless it is this much worse


@borrowing
@kernel
def prune(root: int, table: Table, tree: Sapling, scratch: Scratch) -> None:
    """Prune what is not yet pruned of this subtree."""
    nodes = tree.nodes
    nodes[root].below = NONE
    top = root
    while top != NONE:
        node = nodes[top]
        if node.stage == PRUNED:
            top = node.below
        elif node.stage == WAITING or node.branches == 1:
            _settle(top, table, tree, scratch)
        else:
            if node.stage == STALE:
                _refill_children(node, table, tree, scratch)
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


@subkernel
def _settle(index: int, table: Table, tree: Sapling, scratch: Scratch) -> None:
    """With its children pruned: keep the node, make it a leaf, or raise its heaviest child."""
    node = tree.nodes[index]
    node.stage = PRUNED
    as_leaf = pessimistic_errors(node.weight, node.errors, tree.settings)
    as_tree = grown_errors = 0.0
    heaviest = tree.nodes[node.child]
    for child in tree.nodes[node.child : node.child + node.branches]:
        as_tree += child.estimate
        grown_errors += child.grown_errors
        if heaviest.weight - child.weight < TOLERANCE:
            heaviest = child
    if np.isnan(node.grown_errors):
        node.grown_errors = node.errors if node.branches == 1 else grown_errors
        if node.grown_errors >= node.errors - COLLAPSE_SLACK:
            make_leaf(node, index)
    node.estimate = as_leaf
    if node.branches == 1 or not tree.settings.prune:
        return
    raised = as_leaf
    if heaviest.branches > 1:
        raised = _errors_if_raised(node, heaviest, table, tree, scratch)
    if as_leaf - min(as_tree, raised) < PRUNING_SLACK:
        make_leaf(node, index)
    elif raised - as_tree < PRUNING_SLACK:
        node.attribute, node.cut = heaviest.attribute, heaviest.cut
        node.branches, node.child, node.stage = heaviest.branches, heaviest.child, STALE
    else:
        node.estimate = as_tree


@subkernel
def _refill_children(node: Node, table: Table, tree: Sapling, scratch: Scratch) -> None:
    """Deal a raised node's rows anew. Children that gained any need pruning again."""
    ranks, totals = table.ranks[node.attribute], scratch.class_weights
    deal_rows(node, tree.nodes, tree.rows, ranks, scratch.branch_of, scratch.row_lists[0])
    for child in tree.nodes[node.child : node.child + node.branches]:
        rows = tree.rows[child.first_row : child.end_row]
        weight, heaviest = add_classes(rows, table.labels, tree.weights, totals)
        clear_classes(rows, table.labels, totals)
        child.weight, child.errors = weight * tree.unit, (weight - heaviest) * tree.unit
        child.stage = STALE


@subkernel
def _errors_if_raised(
    node: Node, heaviest: Node, table: Table, tree: Sapling, scratch: Scratch
) -> float:
    """The estimate for the heaviest child's subtree, were it to take its siblings' rows too."""
    movers, places = scratch.row_lists[0], scratch.row_lists[1]
    links, arrived = scratch.row_lists[2], scratch.row_lists[3]
    count = 0
    for start, end in ((node.first_row, heaviest.first_row), (heaviest.end_row, node.end_row)):
        for position in range(start, end):
            row = movers[count] = tree.rows[position]
            rank = table.ranks[heaviest.attribute, row]
            places[count] = heaviest.child + branch_for(heaviest, rank)
            count += 1
    _descend(movers, places[:count], links, tree.nodes, table.ranks)
    for i in range(count):
        leaf = tree.nodes[places[i]]
        links[i], leaf.arrivals = leaf.arrivals, i
    estimate, totals = heaviest.estimate, scratch.class_weights
    for i in range(count):
        leaf = tree.nodes[places[i]]
        if leaf.arrivals == NONE:
            continue
        n_arrived = 0
        while leaf.arrivals != NONE:
            arrived[n_arrived], leaf.arrivals = movers[leaf.arrivals], links[leaf.arrivals]
            n_arrived += 1
        own = tree.rows[leaf.first_row : leaf.end_row]
        own_weight, own_top = add_classes(own, table.labels, tree.weights, totals)
        new_weight, new_top = add_classes(arrived[:n_arrived], table.labels, tree.weights, totals)
        clear_classes(own, table.labels, totals)
        clear_classes(arrived[:n_arrived], table.labels, totals)
        weight = own_weight + new_weight
        errors = (weight - max(own_top, new_top)) * tree.unit
        estimate += pessimistic_errors(weight * tree.unit, errors, tree.settings) - leaf.estimate
    return float(estimate)


@subkernel
def _descend(rows: Array, places: Array, walking: Array, nodes: Array, ranks: Array) -> None:
    """Move each row from its place to a leaf. All step together, so that their loads overlap."""
    count = len(places)
    for i in range(count):
        walking[i] = i
    while count:
        still = 0
        for i in range(count):
            walker = walking[np.uint64(still)] = walking[i]
            node = nodes[places[walker]]
            places[walker] = node.child + branch_for(node, ranks[node.attribute, rows[walker]])
            still += node.branches > 1
        count = still
