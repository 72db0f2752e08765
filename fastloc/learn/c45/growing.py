"""Growing a tree, depth first and without recursion."""

import numpy as np

from fastloc.base.arrays import Array, Indices
from fastloc.base.jit import kernel, subkernel
from fastloc.learn.c45.primitives import TOLERANCE, apply_xlogx, borrowing, fetch_and_add, xlogx
from fastloc.learn.c45.rows import add_classes, clear_classes, deal_rows, make_leaf
from fastloc.learn.c45.splitting import best_offer, fill_bins, make_offers, threshold_bin
from fastloc.learn.c45.state import GROWN, NONE, Node, Sapling, Scratch
from fastloc.learn.c45.table import Table


@borrowing
@kernel
def grow(root: int, whole: bool, table: Table, tree: Sapling, scratch: Scratch) -> None:
    """Grow the root's whole subtree, or only its children. Its bins are on the scratch's stack."""
    tree.nodes[root].below = NONE
    top = root
    while top != NONE:
        index, node = top, tree.nodes[top]
        top = node.below
        make_leaf(node, index)
        node.stage, node.grown_errors, node.arrivals = GROWN, np.nan, NONE
        entries = tree.entries[node.depth & 1] if node.depth else table.entries
        entries = entries[node.first_entry : node.end_entry]
        # Siblings share their parent's list of bins, and the last of them may overwrite it.
        shared = top != NONE and tree.nodes[top].first_bin == node.first_bin
        first_bin = node.end_bin if shared else node.first_bin
        n_bins = _choose_split(node, entries, scratch.bin_stack[first_bin:], table, tree, scratch)
        if node.branches == 1:
            continue
        first_child = fetch_and_add(tree.n_nodes, node.branches)
        if first_child + node.branches > len(tree.nodes):
            make_leaf(node, index)
            return
        node.child = first_child
        children = tree.nodes[first_child : first_child + node.branches]
        ranks = table.ranks[node.attribute]
        deal_rows(node, tree.nodes, tree.rows, ranks, scratch.branch_of, scratch.row_lists[0])
        _deal_entries(node, children, entries, tree.entries[~node.depth & 1], scratch.branch_of)
        for child in children:
            child.depth = node.depth + 1
            child.first_bin, child.end_bin = first_bin, first_bin + n_bins
        if whole:
            top = _push_largest_first(children, first_child, top)


@subkernel
def _choose_split(
    node: Node, entries: Indices, kept: Array, table: Table, tree: Sapling, scratch: Scratch
) -> int:
    """Weigh the node and set its test, if it earns one. Gives the count of bins kept."""
    rows, totals = tree.rows[node.first_row : node.end_row], scratch.class_weights
    weight, heaviest = add_classes(rows, table.labels, tree.weights, totals)
    node.weight, node.errors = weight * tree.unit, (weight - heaviest) * tree.unit
    n_kept = 0
    if node.errors >= TOLERANCE and 2 * tree.settings.min_weight - node.weight <= TOLERANCE:
        class_term, previous = 0.0, NONE
        for i in range(len(rows)):
            label = table.labels[rows[i]]
            if label != previous:
                scratch.class_terms[label] = xlogx(totals[label] * tree.unit)
                class_term += scratch.class_terms[label]
                previous = label
        fill_bins(entries, table.cells, tree, scratch)
        n_offers, n_cuts, n_kept = make_offers(node, weight, class_term, kept, table, tree, scratch)
        apply_xlogx(scratch.terms, 2 * n_cuts)
        offers = scratch.offers[:n_offers]
        winner = best_offer(offers, node.weight, table.attributes, scratch.cuts, scratch.terms)
        if winner != NONE:
            node.attribute = offers[winner].attribute
            attribute = table.attributes[node.attribute]
            if attribute.nominal:
                node.branches = attribute.end_bin - attribute.first_bin
            else:
                cut = scratch.cuts[offers[winner].cut]
                last_left = threshold_bin(table.bin_values, cut.below, cut.above)
                node.branches, node.cut = 2, last_left - attribute.first_bin
    clear_classes(rows, table.labels, totals)
    return n_kept


@subkernel
def _deal_entries(
    node: Node, children: Array, entries: Indices, target: Indices, branch_of: Array
) -> None:
    """Copy the entries to the same range of `target`, child by child and still in order."""
    for child in children:
        child.end_entry = 0
    for i in range(len(entries)):
        children[branch_of[np.uint32(entries[i])]].end_entry += 1
    start = node.first_entry
    for child in children:
        start, child.first_entry, child.end_entry = start + child.end_entry, start, start
    for i in range(len(entries)):
        child = children[branch_of[np.uint32(entries[i])]]
        target[child.end_entry] = entries[i]
        child.end_entry += 1


@subkernel
def _push_largest_first(children: Array, first_child: int, top: int) -> int:
    """The largest child is grown last, which keeps the stack of bins shallow."""
    largest = 0
    for i in range(len(children)):
        size = children[i].end_row - children[i].first_row
        if size > children[largest].end_row - children[largest].first_row:
            largest = i
    children[largest].below, top = top, first_child + largest
    for i in range(len(children)):
        if i != largest:
            children[i].below, top = top, first_child + i
    return top
