"""Convert a pruned tree, whose splits may have many branches, to binary node arrays."""

from typing import NamedTuple

import numpy as np

from fastloc.base.arrays import Array, Doubles, Indices, Ints, spans
from fastloc.base.jit import non_allocating_kernel
from fastloc.learn.c45.arithmetic import TOLERANCE
from fastloc.learn.c45.binning import TAG_SHIFT, BinnedTable
from fastloc.learn.c45.state import GrowingTree
from fastloc.trees.nodes import LEAF, Tree

# A binary node covers the branches `low` to `high - 1` of a C4.5 node. A leaf also has the range
# of training rows from which its class probabilities come.
PART = np.dtype([(name, np.int32) for name in ("node", "low", "high", "first_row", "end_row")])


class Trained(NamedTuple):
    """A finished tree, and each leaf's training rows, which give its class probabilities."""

    tree: Tree
    n_leaves: int
    first_rows: Ints  # by node
    end_rows: Ints
    rows: Indices  # tagged with their classes, leaf after leaf
    weights: Doubles  # by row

    def class_probabilities(self, leaves: Array, n_classes: int) -> Doubles:
        """Return the weighted class frequencies, of shape (len(leaves), n_classes)."""
        firsts = self.first_rows[leaves].astype(np.int64)
        sizes = self.end_rows[leaves] - firsts
        rows, owners = self.rows[spans(firsts, sizes)], np.repeat(np.arange(len(leaves)), sizes)
        totals = np.zeros((len(leaves), n_classes))
        np.add.at(totals, (owners, rows >> TAG_SHIFT), self.weights[rows.astype(np.uint32)])
        totals /= totals.sum(axis=1, keepdims=True)
        return totals


def to_binary_tree(table: BinnedTable, tree: GrowingTree, weights: Doubles) -> tuple[Trained, Ints]:
    """Return the finished tree, and its predicted class for each row of the table."""
    capacity = 2 * int(tree.n_nodes[0])
    flat = Tree._make(
        np.zeros(capacity, kind) for kind in (np.int32, np.float64, np.int32, np.bool_)
    )
    parts, predictions = np.zeros(capacity, PART), np.empty(len(weights), np.int32)
    count, n_leaves = _fill(table, tree, flat, parts, predictions)
    ranges = parts["first_row"][:count].copy(), parts["end_row"][:count].copy()
    flat = Tree._make(array[:count].copy() for array in flat)
    return Trained(flat, n_leaves, *ranges, tree.rows, weights), predictions


@non_allocating_kernel
def _fill(
    table: BinnedTable, tree: GrowingTree, flat: Tree, parts: Array, predictions: Ints
) -> tuple[int, int]:
    """Fill `flat`, breadth first, and `predictions`. Count the binary nodes and C4.5's leaves."""
    parts[0].node, parts[0].low, parts[0].high = 0, -1, 0
    done, count, n_leaves = 0, 1, 0
    while done < count:
        part = parts[done]
        parent = node = tree.nodes[part.node]
        low, high, index = part.low, part.high, part.node
        # An open-ended split has an extra branch for unseen categories. It predicts as the parent.
        if high - low == 1 and low < parent.branches:
            index = parent.child + low if done else 0
            node = tree.nodes[index]
            open_ended = node.branches > 1 and table.attributes[node.attribute].open_ended
            low, high = 0, node.branches + open_ended
            n_leaves += node.branches == 1
        if high - low > 1:
            middle = (low + high) >> 1
            last_left = middle - 1 if node.nominal else node.threshold
            first_bin = table.attributes[node.attribute].first_bin
            flat.feature[done], flat.child[done] = node.attribute, count
            flat.threshold[done] = table.bin_values[first_bin + last_left]
            left, right = parts[count], parts[count + 1]
            left.node, left.low, left.high = index, low, middle
            right.node, right.low, right.high = index, middle, high
            count += 2
        else:
            source = parent if node.weight < TOLERANCE else node
            part.first_row, part.end_row = source.first_row, source.end_row
            flat.feature[done], flat.child[done] = LEAF, source.label
            if node.branches == 1:
                for position in range(node.first_row, node.end_row):
                    predictions[np.uint32(tree.rows[position])] = source.label
        done += 1
    return count, n_leaves
