"""From a pruned tree to binary node arrays."""

import numpy as np

from fastloc.base.arrays import Array, Ints
from fastloc.base.jit import kernel
from fastloc.learn.c45.primitives import TOLERANCE, borrowing
from fastloc.learn.c45.rows import weigh
from fastloc.learn.c45.state import Sapling, Scratch
from fastloc.learn.c45.table import Table
from fastloc.trees.nodes import LEAF, Tree

# What a binary node stands for: branches `low` to `high - 1` of a node. A leaf keeps the range of
# the training rows whose classes it answers with.
PART = np.dtype([(name, np.int32) for name in ("node", "low", "high", "first_row", "end_row")])


@borrowing
@kernel
def flatten(
    table: Table, tree: Sapling, scratch: Scratch, flat: Tree, parts: Array, answers: Ints
) -> tuple[int, int]:
    """Fill `flat` breadth first, and each row's answer. Counts binary nodes and C4.5's leaves."""
    parts[0].node, parts[0].low, parts[0].high = 0, -1, 0
    done, count, n_leaves = 0, 1, 0
    while done < count:
        part = parts[done]
        parent = node = tree.nodes[part.node]
        low, high, index = part.low, part.high, part.node
        if high - low == 1 and low < parent.branches:
            index = parent.child + low if done else 0
            node = tree.nodes[index]
            open_ended = node.branches > 1 and table.attributes[node.attribute].open_ended
            low, high = 0, node.branches + open_ended
            n_leaves += node.branches == 1
        if high - low > 1:
            middle = (low + high) >> 1
            last_left = table.attributes[node.attribute].first_bin + node.cut + middle - 1
            flat.feature[done], flat.child[done] = node.attribute, count
            flat.threshold[done] = table.bin_values[last_left]
            left, right = parts[count], parts[count + 1]
            left.node, left.low, left.high = index, low, middle
            right.node, right.low, right.high = index, middle, high
            count += 2
        else:
            source = parent if node.weight < TOLERANCE else node
            part.first_row, part.end_row = source.first_row, source.end_row
            rows = tree.rows[source.first_row : source.end_row]
            label = weigh(rows, tree.weights, scratch.class_weights)[2]
            flat.feature[done], flat.child[done] = LEAF, label
            if node.branches == 1:
                for position in range(node.first_row, node.end_row):
                    answers[np.uint32(tree.rows[position])] = label
        done += 1
    return count, n_leaves
