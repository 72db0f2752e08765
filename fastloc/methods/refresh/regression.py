"""Predict the levels of new APs from those of the APs that have not changed.

This is kernel ridge regression on the recent scans, so it needs no positions. Applied to a surveyed
scan, it carries that scan's own noise over, so held-out scans stay as hard as real ones.
"""

import numpy as np

from fastloc.base.arrays import Array, Floats, Indices, SparseRows
from fastloc.survey.areas import level_of, mismatch, strength

_RIDGE = 0.1
_FOLDS = 5
_WEAKEST_PERCENT = 5
_BLOCK_SCANS = 2000


def predict_levels(known: Floats, new: Floats, surveyed: SparseRows, floor: float) -> SparseRows:
    """Learn `new` from `known`, and predict it for surveyed scans with the columns of `known`."""
    if not np.isfinite(new).any():
        return SparseRows.from_dense(np.full((surveyed.height, new.shape[1]), np.nan))
    inputs, weakest = strength(known, floor), np.nanpercentile(new, _WEAKEST_PERCENT)
    coefficients = _solve(_kernel(inputs, inputs), strength(new, floor))
    cells = []
    for start in range(0, surveyed.height, _BLOCK_SCANS):
        block = surveyed.take(np.arange(start, min(start + _BLOCK_SCANS, surveyed.height)))
        levels = level_of(_kernel(strength(block.to_dense(), floor), inputs) @ coefficients, floor)
        rows, columns = np.nonzero((levels >= weakest) & (block.lengths > 0)[:, None])
        cells.append((start + rows, columns, levels[rows, columns].round()))
    rows, columns, levels = map(np.concatenate, zip(*cells, strict=True))
    return SparseRows.from_cells(rows, columns, levels, (surveyed.height, new.shape[1]))


def regress(inputs: Floats, targets: Floats, queries: Floats) -> Array:
    """Learn targets from inputs, and predict them for the queries. All are strengths."""
    return np.asarray(_kernel(queries, inputs) @ _solve(_kernel(inputs, inputs), targets)).clip(0)


def held_out_errors(inputs: Floats, targets: Floats, area: Indices) -> Array:
    """Each target's summed squared error with whole areas held out, or its mean's if that is less.

    The mean wins where the scans come from too few areas to learn from.
    """
    errors, kernel = np.zeros(targets.shape[1]), _kernel(inputs, inputs)
    for test in area % _FOLDS == np.arange(_FOLDS)[:, None]:
        coefficients = _solve(kernel[~test][:, ~test], targets[~test])
        predicted = (kernel[test][:, ~test] @ coefficients).clip(0)
        errors += np.square(predicted - targets[test]).sum(axis=0)
    return np.asarray(np.minimum(errors, len(targets) * targets.var(axis=0)))


def _kernel(first: Floats, second: Floats) -> Array:
    return np.exp(-mismatch(first, second))


def _solve(kernel: Array, targets: Floats) -> Array:
    return np.linalg.solve(kernel + _RIDGE * np.eye(len(kernel)), targets).astype(np.float32)
