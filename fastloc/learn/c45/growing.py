"""Growing a tree, depth first and without recursion."""

import numpy as np

from fastloc.base.arrays import Array, Indices
from fastloc.base.jit import kernel, subkernel
from fastloc.learn.c45.primitives import TOLERANCE, apply_xlogx, borrowing, fetch_and_add, xlogx
from fastloc.learn.c45.rows import class_of, deal, deal_rows, make_leaf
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
        deal_rows(node, table, tree, scratch)
        start = node.first_entry
        for branch, child in enumerate(children):
            child.first_entry = scratch.cursors[branch] = start
            child.end_entry = node.end_entry
            if branch < len(children) - 1:
                rows = tree.rows[child.first_row : child.end_row]
                for i in range(len(rows)):
                    start += table.row_sizes[np.uint32(rows[i])]
                child.end_entry = start
            child.depth = node.depth + 1
            child.first_bin, child.end_bin = first_bin, first_bin + n_bins
        cursors = scratch.cursors[: len(children)]
        deal(entries, tree.entries[~node.depth & 1], scratch.branch_of, cursors)
        if whole:
            top = _push_largest_first(children, first_child, top)


@subkernel
def _choose_split(
    node: Node, entries: Indices, kept: Array, table: Table, tree: Sapling, scratch: Scratch
) -> int:
    """Weigh the node and set its test, if it earns one. Gives the count of bins kept."""
    rows, totals = tree.rows[node.first_row : node.end_row], scratch.class_weights
    classes, sums = scratch.index_lists[0], scratch.class_sums
    count, weight, previous = 0, 0, NONE
    for i in range(len(rows)):
        label = class_of(rows[i])
        count += label != previous
        weight += tree.weights[np.uint32(rows[i])]
        classes[np.uint64(count - 1)], sums[np.uint64(count)], previous = label, weight, label
    heaviest, class_term = 0, 0.0
    for i in range(count):
        total = totals[classes[i]] = sums[i + 1] - sums[i]
        heaviest = max(heaviest, total)
        term = scratch.class_terms[classes[i]] = xlogx(total * tree.unit)
        class_term += term
    node.weight, node.errors = weight * tree.unit, (weight - heaviest) * tree.unit
    n_kept = 0
    if node.errors >= TOLERANCE and 2 * tree.settings.min_weight - node.weight <= TOLERANCE:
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
    for i in range(count):
        totals[classes[i]] = 0
    return n_kept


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
