"""Smooth a finished walk. Each fix is estimated from the fixes before and after it."""

import numpy as np

from fastloc.base.arrays import Array, Doubles, Indices
from fastloc.model.fixes import Fixes

_BANDWIDTH_METRES = 5.6  # the kernel's standard deviation, as a distance walked
_SLOPE_PENALTY = 0.3  # ridge regression, so that a fix with few neighbours is not extrapolated
_LONGEST_GAP = 30.0  # seconds; a longer one starts a new walk
_NEIGHBOURS = np.array(sorted(range(-32, 33), key=abs))  # offsets, nearest first
_SCANS_AT_ONCE = 256  # so that the arrays stay in the cache


def smooth_walk(fixes: Fixes, intervals: Doubles, speed: float, degrees: bool) -> Fixes:
    """Vote on each fix's area, then fit a local line to the positions in that area's building.

    `intervals` has the seconds before each scan.
    """
    single = fixes._records
    smoothed = single.copy()
    is_gap = ~(intervals <= _LONGEST_GAP)
    walk = np.cumsum(is_gap)
    time = np.cumsum(np.where(is_gap, 0, intervals)) * speed / _BANDWIDTH_METRES
    has_fix = single["matched_aps"] > 0
    for start in range(0, len(single), _SCANS_AT_ONCE):
        rows = np.arange(start, min(start + _SCANS_AT_ONCE, len(single)))
        others = rows[:, None] + _NEIGHBOURS
        exists = others == (others := others.clip(0, len(single) - 1))
        lags = time[others] - time[rows, None]
        counts = exists & (walk[others] == walk[rows, None]) & has_fix[others]
        weights = np.exp(-(lags**2) / 2) * counts
        first = others.min()
        near = single[first : others.max() + 1]
        smoothed[rows] = _estimate(near, others - first, lags, weights, degrees)
    return Fixes(smoothed, fixes._fields, fixes._labels)


def _estimate(
    fixes: Array, others: Indices, lags: Doubles, weights: Doubles, degrees: bool
) -> Array:
    """`others` indexes `fixes`, with a row for each scan: first itself, and then its neighbours."""
    area = np.unique(fixes[["building", "floor", "zone"]], return_inverse=True)[1]
    rows = np.arange(len(others))
    ballots = rows[:, None] * (area.max() + 1) + area[others]
    votes = np.bincount(ballots.ravel(), weights.ravel())[ballots] * (weights > 0)
    own, fix = fixes[others[:, 0]], fixes[others[rows, votes.argmax(axis=1)]]

    offsets = np.stack([axis[others] for axis in fixes["position"].T[:2]])
    offsets -= fix["position"].T[:2, :, None]
    if degrees:
        offsets = (offsets + 180) % 360 - 180
    usable = (fixes["building"][others] == fix["building"][:, None]) & ~np.isnan(offsets[0])
    fix["position"][:, :2] += _intercept(lags, np.where(usable, offsets, 0), weights * usable)
    if degrees:
        x = fix["position"][:, 0]
        x -= 360 * np.sign(x) * (np.abs(x) > 180)

    # As in a live track, a scan that is not known keeps its own low confidence.
    for field in "known", "confidence":
        fix[field] = np.where(own["known"], fix[field], own[field])
    fix["matched_aps"], fix["unknown_aps"] = own["matched_aps"], own["unknown_aps"]
    result: Array = fix
    return result


def _intercept(lags: Doubles, values: Doubles, weights: Doubles) -> Doubles:
    """The value at lag 0 of each row's weighted least-squares line, or 0 if it has no weight."""
    weights = weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
    mean = (weights * lags).sum(axis=1, keepdims=True)
    variance = (weights * (lags - mean) ** 2).sum(axis=1, keepdims=True) + _SLOPE_PENALTY
    influence = weights * (1 - mean * (lags - mean) / variance)
    intercept: Doubles = np.einsum("ij,kij->ik", influence, values)
    return intercept
