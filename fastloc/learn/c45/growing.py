"""Grow a tree, depth first and without recursion."""

import numpy as np

from fastloc.base.arrays import Array, Indices
from fastloc.base.jit import (
    fetch_and_add,
    inlined_subkernel,
    non_allocating_kernel,
    subkernel,
)
from fastloc.learn.c45.arithmetic import TOLERANCE
from fastloc.learn.c45.binning import BinnedTable
from fastloc.learn.c45.rows import class_of, make_leaf, partition, partition_rows, weight_to_tie
from fastloc.learn.c45.splitting import choose_split
from fastloc.learn.c45.state import GROWN, NONE, GrowingTree, Node, Workspace


@non_allocating_kernel
def grow(root: int, whole: bool, table: BinnedTable, tree: GrowingTree, work: Workspace) -> None:
    """Grow the subtree of `root` if `whole`, or else only split `root`.

    The list of the bins that its rows occupy must be in `work.bin_stack`.
    """
    tree.nodes[root].next_on_stack = NONE
    top = root
    while top != NONE:
        index, node = top, tree.nodes[top]
        top = node.next_on_stack
        make_leaf(node, index)
        node.stage, node.grown_errors, node.arrivals = GROWN, np.nan, NONE
        entries = table.entries if node.buffer == NONE else tree.entries[node.buffer]
        entries = entries[node.first_entry : node.end_entry]
        # Siblings share their parent's list of bins, and the last of them may overwrite it.
        shared = top != NONE and tree.nodes[top].first_bin == node.first_bin
        first_bin = node.end_bin if shared else node.first_bin
        n_classes, n_bins = _sum_class_weights(node, tree, work), 0
        if node.errors >= TOLERANCE and 2 * tree.settings.min_weight - node.weight <= TOLERANCE:
            kept = work.bin_stack[first_bin:]
            n_bins = choose_split(node, n_classes, entries, kept, table, tree, work)
        for i in range(n_classes):
            work.class_weights[work.classes[i]] = 0
        if node.branches == 1:
            continue
        first_child = fetch_and_add(tree.n_nodes, node.branches)
        if first_child + node.branches > len(tree.nodes):
            make_leaf(node, index)
            return
        node.child = first_child
        children = tree.nodes[first_child : first_child + node.branches]
        partition_rows(node, table, tree, work)
        _divide_entries(node, children, tree.rows, table.row_sizes, work.cursors)
        buffer, cursors = 1 - abs(node.buffer), work.cursors[: len(children)]
        partition(entries, tree.entries[buffer], work.branch_of, cursors)
        for child in children:
            child.buffer, child.first_bin, child.end_bin = buffer, first_bin, first_bin + n_bins
        if whole:
            top = _push_largest_first(children, first_child, top)


@inlined_subkernel
def _sum_class_weights(node: Node, tree: GrowingTree, work: Workspace) -> int:
    """Set the node's weight, errors and label, and return its number of classes.

    The rows are still sorted by class, so this is faster than `sum_weights`.
    """
    rows = tree.rows[node.first_row : node.end_row]
    classes, sums = work.classes, work.class_sums
    count, weight, previous = 0, 0, NONE
    for i in range(len(rows)):
        label = class_of(rows[i])
        count += label != previous
        weight += tree.weights[np.uint32(rows[i])]
        classes[np.uint64(count - 1)], sums[np.uint64(count)], previous = label, weight, label
    heaviest = 0
    for i in range(count):
        total = work.class_weights[classes[i]] = sums[i + 1] - sums[i]
        heaviest = max(heaviest, total)
    first = 0
    while sums[first + 1] - sums[first] < weight_to_tie(heaviest, weight):
        first += 1
    node.weight, node.errors = weight * tree.unit, (weight - heaviest) * tree.unit
    node.label = classes[first]
    return count


@subkernel
def _divide_entries(
    node: Node, children: Array, rows: Indices, row_sizes: Array, cursors: Indices
) -> None:
    """Give each child its range of entries, and a cursor at the start of it."""
    start = node.first_entry
    for branch in range(len(children) - 1):
        child = children[branch]
        child.first_entry = cursors[branch] = start
        own = rows[child.first_row : child.end_row]
        for i in range(len(own)):
            start += row_sizes[np.uint32(own[i])]
        child.end_entry = start
    children[-1].first_entry = cursors[len(children) - 1] = start
    children[-1].end_entry = node.end_entry


@subkernel
def _push_largest_first(children: Array, first_child: int, top: int) -> int:
    """Push the children so that the largest is grown last. This keeps `bin_stack` small."""
    largest = 0
    for i in range(len(children)):
        size = children[i].end_row - children[i].first_row
        if size > children[largest].end_row - children[largest].first_row:
            largest = i
    children[largest].next_on_stack, top = top, first_child + largest
    for i in range(len(children)):
        if i != largest:
            children[i].next_on_stack, top = top, first_child + i
    return top
