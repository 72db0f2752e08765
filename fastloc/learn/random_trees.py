"""Randomised trees on sparse rows, for classes that have positions.

Each node tests a few random splits on a sample of its rows, and keeps the split that most reduces
the variance of their positions. Splits are drawn from the present cells of those rows, so absent
features need no work.
"""

from typing import NamedTuple

import numpy as np

from fastloc.base.arrays import Array, Floats, Indices, Ints, SparseRows
from fastloc.base.jit import kernel, subkernel
from fastloc.trees.nodes import LEAF, Tree

_N_CANDIDATES, _SAMPLE_SIZE = 32, 64
_JITTER = 8  # a threshold lies at most this far below the value that it was drawn from
_BALANCE = 0.7  # 1 gives plain variance reduction; less favours even splits and shallow trees
_FEATURE, _THRESHOLD, _CHILD, _FIRST, _END = range(5)  # a node's columns


class _Samples(NamedTuple):
    starts: Indices
    columns: Ints
    bins: Array  # uint8: the values rounded up; absent is 0
    classes: Indices
    points: Floats
    shared: int


class _GrowthBuffers(NamedTuple):
    sample: Indices  # rows
    offsets: Floats  # (axes, sample): their positions minus the mean
    candidates: Indices  # (candidates, 2): a feature and a threshold
    slots: Ints  # for each feature, its row of `block`, or the last row if it is no candidate
    block: Array  # uint8 (candidates + 1, sample)
    state: Array  # uint64 (1,): the state of the random number generator


def grow_tree(
    table: SparseRows, classes: Indices, points: Array, *, shared: int, leaf: int, seed: int
) -> Tree:
    """Grow one tree. Each leaf holds the class that is nearest to its rows' mean position.

    Parameters
    ----------
    table : SparseRows of shape (n_samples, n_features)
        The training samples, with values from 1 to 255. Thresholds are whole numbers.
    classes : ndarray of shape (n_samples,)
        Their classes, numbered from 0.
    points : ndarray of shape (n_classes, n_axes)
        The position of each class.
    shared : int
        The first `shared` features are present in every row. Each row needs one more as well.
    leaf : int
        A node with this many rows or fewer is not split.
    seed : int
        Seeds the random splits.

    Returns
    -------
    Tree
        The node arrays.
    """
    bins = np.ceil(table.values).clip(1, 255).astype(np.uint8)
    points = np.ascontiguousarray(points, np.float32)
    work = _GrowthBuffers(
        np.zeros(_SAMPLE_SIZE, np.int64),
        np.zeros((points.shape[1], _SAMPLE_SIZE), np.float32),
        np.zeros((_N_CANDIDATES, 2), np.int64),
        np.full(table.width, _N_CANDIDATES, np.int32),
        np.zeros((_N_CANDIDATES + 1, _SAMPLE_SIZE), np.uint8),
        np.array([seed], np.uint64),
    )
    nodes = np.zeros((2 * table.height, 5), np.int32)
    samples = _Samples(table.starts, table.columns, bins, classes, points, shared)
    count = _grow(samples, np.arange(table.height), leaf, nodes, work)
    feature, threshold, child = nodes[:count, :3].T.copy()
    return Tree(feature, threshold.astype(float), child, np.zeros(count, bool))


@kernel
def _grow(table: _Samples, rows: Indices, leaf: int, nodes: Ints, work: _GrowthBuffers) -> int:
    nodes[0, _END] = len(rows)
    at, count = 0, 1
    while at < count:
        first, end = nodes[at, _FIRST], nodes[at, _END]
        size = min(end - first, _SAMPLE_SIZE)
        for i in range(size):
            work.sample[i] = rows[
                first + (i if size < _SAMPLE_SIZE else _random_below(end - first, work))
            ]
        central, is_pure = _centre_sample(table, size, work)
        best = -1 if is_pure or end - first <= leaf else _best_candidate(table, size, work)
        if best < 0:
            nodes[at, _FEATURE], nodes[at, _CHILD] = LEAF, central
        else:
            feature, threshold = work.candidates[best, 0], work.candidates[best, 1]
            middle = first + _partition(table, rows[first:end], feature, threshold)
            nodes[at, _FEATURE], nodes[at, _THRESHOLD] = feature, threshold
            nodes[at, _CHILD] = count
            nodes[count, _FIRST], nodes[count, _END] = first, middle
            nodes[count + 1, _FIRST], nodes[count + 1, _END] = middle, end
            count += 2
        at += 1
    return count


@subkernel
def _random_below(end: int, work: _GrowthBuffers) -> int:
    """Return a random integer below `end`, from Knuth's linear congruential generator."""
    work.state[0] = work.state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return int(np.int64(work.state[0] >> np.uint64(33)) * end >> 31)


@subkernel
def _centre_sample(table: _Samples, size: int, work: _GrowthBuffers) -> tuple[int, bool]:
    """Fill `work.offsets`. Return the class nearest the mean, and whether the sample is pure."""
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
def _draw_candidates(table: _Samples, size: int, work: _GrowthBuffers) -> None:
    """Draw random splits.

    The first lies between two rows' values of a shared feature. Each other one lies a little
    below the value of a random cell, and larger values are drawn more often.
    """
    for at in range(_N_CANDIDATES):
        row = work.sample[_random_below(size, work)]
        first, end = table.starts[row], table.starts[row + 1]
        if at == 0:
            cell = first + _random_below(table.shared, work)
            other = table.starts[work.sample[_random_below(size, work)]] + cell - first
            threshold = (np.int64(table.bins[cell]) + np.int64(table.bins[other])) // 2
        else:
            first += table.shared
            cell, other = (
                first + _random_below(end - first, work),
                first + _random_below(end - first, work),
            )
            cell = cell if table.bins[cell] >= table.bins[other] else other
            threshold = max(
                np.int64(table.bins[cell]) - 1 - _random_below(_JITTER, work), np.int64(0)
            )
        work.candidates[at, 0], work.candidates[at, 1] = table.columns[cell], threshold
        work.slots[table.columns[cell]] = at


@subkernel
def _best_candidate(table: _Samples, size: int, work: _GrowthBuffers) -> int:
    """Return the candidate that most reduces the variance, or -1 if none splits the sample."""
    _draw_candidates(table, size, work)
    for i in range(size):
        for slot in range(_N_CANDIDATES):
            work.block[slot, i] = 0
        for cell in range(table.starts[work.sample[i]], table.starts[work.sample[i] + 1]):
            work.block[work.slots[table.columns[cell]], i] = table.bins[cell]
    best, most = -1, np.float32(0)
    for at in range(_N_CANDIDATES):
        slot, threshold = work.slots[work.candidates[at, 0]], work.candidates[at, 1]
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
    for at in range(_N_CANDIDATES):
        work.slots[work.candidates[at, 0]] = _N_CANDIDATES
    return best


@subkernel
def _partition(table: _Samples, rows: Indices, feature: int, threshold: int) -> int:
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
        left += (table.columns[cell] != feature) | (table.bins[cell] <= threshold)
    return left
