"""Weighing a node's rows and dealing them to its children, for growing and pruning alike."""

import numpy as np

from fastloc.base.arrays import Array, Indices
from fastloc.base.jit import subkernel
from fastloc.learn.c45.state import Node


@subkernel
def add_classes(rows: Array, labels: Array, weights: Indices, totals: Indices) -> tuple[int, int]:
    """Add the rows to their classes' totals. Gives their weight, and the largest total touched."""
    weight = heaviest = 0
    for i in range(len(rows)):
        row = rows[i]
        weight += weights[row]
        totals[labels[row]] += weights[row]
        heaviest = max(heaviest, totals[labels[row]])
    return weight, heaviest


@subkernel
def clear_classes(rows: Array, labels: Array, totals: Indices) -> None:
    for i in range(len(rows)):
        totals[labels[rows[i]]] = 0


@subkernel
def branch_for(node: Node, rank: int) -> int:
    return int(min(max(rank - node.cut, 0), node.branches - 1))


@subkernel
def make_leaf(node: Node, index: int) -> None:
    node.attribute, node.cut, node.branches, node.child = 0, 0, 1, index


@subkernel
def deal_rows(
    node: Node, nodes: Array, rows: Array, ranks: Array, branch_of: Array, spare: Array
) -> None:
    """Order the node's rows by branch, note each row's branch, and give each child its range."""
    children = nodes[node.child : node.child + node.branches]
    own = rows[node.first_row : node.end_row]
    for child in children:
        child.end_row = 0
    for i in range(len(own)):
        row = spare[i] = own[i]
        branch = branch_of[row] = branch_for(node, ranks[row])
        children[np.uint32(branch)].end_row += 1
    start = node.first_row
    for child in children:
        start, child.first_row, child.end_row = start + child.end_row, start, start
    for i in range(len(own)):
        child = children[branch_of[spare[i]]]
        rows[child.end_row] = spare[i]
        child.end_row += 1
