"""Randomised trees on sparse rows, for classes that lie at points: near misses cost little.

A node tries a few splits on a sample of its rows and keeps the one that best parts their points.
Each split is drawn from a cell of one of those rows, so absent features cost nothing.
"""

from typing import NamedTuple

import numpy as np

from fastloc.base.arrays import Array, Floats, Indices, Ints, SparseRows
from fastloc.base.jit import kernel, subkernel
from fastloc.trees.nodes import LEAF, Tree

_TRIES, _SAMPLE = 32, 64
_JITTER = 8  # how far under a value its threshold may lie
_BALANCE = 0.7  # at 1 the gain is the variance removed; less favours even splits and short walks
_FEATURE, _THRESHOLD, _CHILD, _FIRST, _END = range(5)  # a node's columns


class _Table(NamedTuple):
    starts: Indices
    columns: Ints
    codes: Array  # uint8: the values rounded up; absent is 0
    classes: Indices
    points: Floats
    shared: int


class _Work(NamedTuple):
    sample: Indices  # rows
    offsets: Floats  # (axes, sample): their points less the mean
    tries: Indices  # (tries, 2): a feature and a threshold
    slots: Ints  # for each feature, its row of `block`, or the last if it is not tried
    block: Array  # uint8 (tries + 1, sample)
    state: Array  # uint64 (1,), of the random numbers


def grow_tree(
    table: SparseRows, classes: Indices, points: Array, *, shared: int, leaf: int, seed: int
) -> Tree:
    """A tree whose leaves answer the class nearest the middle of their rows.

    Values lie from 1 to 255, and thresholds are whole. Every row has the first `shared`
    features and at least one more. A node of `leaf` rows or fewer is not split.
    """
    codes = np.ceil(table.values).clip(1, 255).astype(np.uint8)
    points = np.ascontiguousarray(points, np.float32)
    work = _Work(
        np.zeros(_SAMPLE, np.int64),
        np.zeros((points.shape[1], _SAMPLE), np.float32),
        np.zeros((_TRIES, 2), np.int64),
        np.full(table.width, _TRIES, np.int32),
        np.zeros((_TRIES + 1, _SAMPLE), np.uint8),
        np.array([seed], np.uint64),
    )
    nodes = np.zeros((2 * table.height, 5), np.int32)
    examples = _Table(table.starts, table.columns, codes, classes, points, shared)
    count = _grow(examples, np.arange(table.height), leaf, nodes, work)
    feature, threshold, child = nodes[:count, :3].T.copy()
    return Tree(feature, threshold.astype(float), child, np.zeros(count, bool))


@kernel
def _grow(table: _Table, rows: Indices, leaf: int, nodes: Ints, work: _Work) -> int:
    nodes[0, _END] = len(rows)
    at, count = 0, 1
    while at < count:
        first, end = nodes[at, _FIRST], nodes[at, _END]
        size = min(end - first, _SAMPLE)
        for i in range(size):
            work.sample[i] = rows[first + (i if size < _SAMPLE else _below(end - first, work))]
        central, is_pure = _centre_sample(table, size, work)
        best = -1 if is_pure or end - first <= leaf else _best_try(table, size, work)
        if best < 0:
            nodes[at, _FEATURE], nodes[at, _CHILD] = LEAF, central
        else:
            feature, threshold = work.tries[best, 0], work.tries[best, 1]
            middle = first + _partition(table, rows[first:end], feature, threshold)
            nodes[at, _FEATURE], nodes[at, _THRESHOLD] = feature, threshold
            nodes[at, _CHILD] = count
            nodes[count, _FIRST], nodes[count, _END] = first, middle
            nodes[count + 1, _FIRST], nodes[count + 1, _END] = middle, end
            count += 2
        at += 1
    return count


@subkernel
def _below(end: int, work: _Work) -> int:
    """A random number under `end`, from the high bits of Knuth's linear congruence."""
    work.state[0] = work.state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return int(np.int64(work.state[0] >> np.uint64(33)) * end >> 31)


@subkernel
def _centre_sample(table: _Table, size: int, work: _Work) -> tuple[int, bool]:
    """Fill the offsets. Returns the class nearest the mean, and whether it is the only one."""
    offsets = work.offsets
    for axis in range(len(offsets)):
        total = 0.0
        for i in range(size):
            offsets[axis, i] = table.points[table.classes[work.sample[i]], axis]
            total += offsets[axis, i]
        for i in range(size):
            offsets[axis, i] -= total / size
    central, least, is_pure = table.classes[work.sample[0]], np.inf, True
    for i in range(size):
        own, distance = table.classes[work.sample[i]], 0.0
        for axis in range(len(offsets)):
            distance += offsets[axis, i] * offsets[axis, i]
        is_pure &= own == central
        if distance < least:
            central, least = own, distance
    return central, is_pure


@subkernel
def _draw_tries(table: _Table, size: int, work: _Work) -> None:
    """One try parts two rows by a shared feature. The others cut a little under a cell's value,
    and larger values are drawn more often."""
    for at in range(_TRIES):
        row = work.sample[_below(size, work)]
        first, end = table.starts[row], table.starts[row + 1]
        if at == 0:
            cell = first + _below(table.shared, work)
            other = table.starts[work.sample[_below(size, work)]] + cell - first
            threshold = (np.int64(table.codes[cell]) + np.int64(table.codes[other])) // 2
        else:
            first += table.shared
            cell, other = first + _below(end - first, work), first + _below(end - first, work)
            cell = cell if table.codes[cell] >= table.codes[other] else other
            threshold = max(np.int64(table.codes[cell]) - 1 - _below(_JITTER, work), np.int64(0))
        work.tries[at, 0], work.tries[at, 1] = table.columns[cell], threshold
        work.slots[table.columns[cell]] = at


@subkernel
def _best_try(table: _Table, size: int, work: _Work) -> int:
    """The try that takes most from the sample's variance, or -1 if none divides it."""
    _draw_tries(table, size, work)
    for i in range(size):
        for slot in range(_TRIES):
            work.block[slot, i] = 0
        for cell in range(table.starts[work.sample[i]], table.starts[work.sample[i] + 1]):
            work.block[work.slots[table.columns[cell]], i] = table.codes[cell]
    best, most = -1, np.float32(0)
    for at in range(_TRIES):
        slot, threshold = work.slots[work.tries[at, 0]], work.tries[at, 1]
        above, gain = 0, np.float32(0)
        for i in range(size):
            above += work.block[slot, i] > threshold
        if above == 0 or above == size:
            continue
        for axis in range(len(work.offsets)):
            total = np.float32(0)
            for i in range(size):
                total += work.offsets[axis, i] * np.float32(work.block[slot, i] > threshold)
            gain += total * total
        gain /= np.float32(above * (size - above)) ** np.float32(_BALANCE)
        if gain > most:
            best, most = at, gain
    for at in range(_TRIES):
        work.slots[work.tries[at, 0]] = _TRIES
    return best


@subkernel
def _partition(table: _Table, rows: Indices, feature: int, threshold: int) -> int:
    """Move the rows that go left to the front, and count them."""
    left = 0
    for at in range(len(rows)):
        row = rows[at]
        cell = table.starts[row]
        span = table.starts[row + 1] - cell
        while span > 1:
            cell += span // 2 * (table.columns[cell + span // 2] <= feature)
            span -= span // 2
        rows[at], rows[left] = rows[left], row
        left += (table.columns[cell] != feature) | (table.codes[cell] <= threshold)
    return left
