"""Supervised discretisation: find the thresholds of each feature that best separate the classes.

An absent cell counts as an extra value that is lower than all the others.
"""

import math
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from fastloc.base.arrays import Doubles, Floats, Indices, SparseRows
from fastloc.base.jit import kernel, subkernel

MAX_THRESHOLDS = 255


def find_thresholds(table: SparseRows, classes: Indices, weights: Doubles) -> list[Floats]:
    """Return each feature's sorted thresholds, by Fayyad and Irani's recursive entropy method.

    `classes` and `weights` have the shape (n_samples,). A threshold must pass the minimum
    description length (MDL) test. We make two changes for classes with few samples:

    - A feature's first threshold skips the test, which would otherwise reject all thresholds.
    - The mean class size limits the depth, or classes of one sample would be split without end.
    """
    rows_per_class = weights.sum() / np.count_nonzero(np.bincount(classes, weights))
    max_depth = max(math.ceil(math.log2(rows_per_class)), 2)
    return [
        candidates[_choose_thresholds(counts, max_depth)]
        for candidates, counts in _contingencies(table, classes, weights)
    ]


def bins_of(values: Floats, thresholds: Floats) -> Indices:
    """Return each value's bin, which is the number of thresholds below it."""
    return np.searchsorted(thresholds, values, side="left")


def transpose(table: SparseRows) -> SparseRows:
    """Swap the rows and columns of a sparse table."""
    shape = (table.height, table.width)
    by_column = csr_array((table.values, table.columns, table.starts), shape).tocsc()
    starts, rows = by_column.indptr.astype(np.int64), by_column.indices.astype(np.int32)
    return SparseRows(starts, rows, by_column.data, table.height)


def _contingencies(
    table: SparseRows, classes: Indices, weights: Doubles
) -> Iterator[tuple[Floats, Doubles]]:
    """Yield each feature's candidate thresholds, and class weights of shape (n_bins, n_classes)."""
    totals = np.bincount(classes, weights)
    by_feature = transpose(table)
    for feature in range(table.width):
        cells = slice(*by_feature.starts[feature : feature + 2])
        rows, values = by_feature.columns[cells], by_feature.values[cells]
        candidates = _candidate_thresholds(values)
        keys = bins_of(values, candidates) * len(totals) + classes[rows]
        counts = np.bincount(keys, weights[rows], (len(candidates) + 1) * len(totals))
        by_bin = counts.astype(np.float64, copy=False).reshape(-1, len(totals))
        absent = totals - by_bin.sum(axis=0)
        by_bin[0] = np.where(absent > 1e-9 * totals, absent, 0)  # else it is rounding error
        yield candidates, by_bin


def _candidate_thresholds(values: Floats) -> Floats:
    """Return -inf, which separates absent from present, then the midpoints between values."""
    distinct = np.unique(values)
    middles = distinct[:-1] / 2 + distinct[1:] / 2
    middles = np.where(middles < distinct[1:], middles, distinct[:-1])
    if len(middles) >= MAX_THRESHOLDS:
        middles = middles[np.linspace(0, len(middles) - 1, MAX_THRESHOLDS - 1).astype(int)]
    return np.concatenate(([-np.inf], middles), dtype=np.float32)


@kernel
def _choose_thresholds(counts: Doubles, max_depth: int) -> Indices:
    """Return the thresholds to keep. Threshold i lies between rows i and i + 1 of `counts`."""
    kept = np.zeros(len(counts), np.bool_)
    pending = [(0, len(counts), 1)]
    while pending:
        low, high, depth = pending.pop()
        last_left, gain, cost = _best_threshold(counts[low:high])
        if gain > 1e-6 and (gain > cost or depth == 1):
            kept[low + last_left] = True
            if depth < max_depth:
                pending.append((low, low + last_left + 1, depth + 1))
                pending.append((low + last_left + 1, high, depth + 1))
    return np.nonzero(kept)[0]


@subkernel
def _best_threshold(counts: Doubles) -> tuple[int, float, float]:
    """Return the last row left of the best threshold, the bits it saves and its MDL cost."""
    left, right = _running_entropy(counts, False), _running_entropy(counts, True)
    weight, bits, n_present = right[0]
    best, gain = 0, 0.0
    for row in range(len(counts) - 1):
        saved = bits - left[row, 1] - right[row + 1, 1]
        if saved > gain + 1e-9:
            best, gain = row, saved
    if gain == 0 or weight <= 1:
        return 0, 0.0, 0.0
    cost = math.log2(weight - 1) + n_present * math.log2(3) + math.log2(1 - 2 * 3.0**-n_present)
    cost -= n_present * bits / weight
    for side in (left[best], right[best + 1]):
        cost += side[2] * side[1] / side[0]
    return best, gain, cost


@subkernel
def _running_entropy(counts: Doubles, backwards: bool) -> Doubles:
    """For each prefix of the rows, return its weight, its entropy in bits and its class count."""
    rows, n_classes = counts.shape
    running = np.zeros((rows, 3))
    seen, term = np.zeros(n_classes), np.zeros(n_classes)
    weight = terms = n_present = 0.0
    for step in range(rows):
        row = rows - 1 - step if backwards else step
        for label in range(n_classes):
            if counts[row, label] > 0:
                n_present += seen[label] == 0
                weight += counts[row, label]
                seen[label] += counts[row, label]
                terms -= term[label]
                term[label] = seen[label] * math.log2(seen[label])
                terms += term[label]
        if weight > 0:
            running[row, 0] = weight
            running[row, 1] = weight * math.log2(weight) - terms
            running[row, 2] = n_present
    return running
