"""Smooth a finished walk. Each fix is estimated from the fixes before and after it."""

import numpy as np

from fastloc.base.arrays import Array, Doubles
from fastloc.model.fixes import Fixes

_BANDWIDTH_METRES = 5.6  # the kernel's standard deviation, as a distance walked
_SLOPE_PENALTY = 0.3  # ridge regression, so that a fix with few neighbours is not extrapolated
_LONGEST_GAP = 30.0  # seconds; a longer one starts a new walk
_NEIGHBOURS = np.array(sorted(range(-32, 33), key=abs))  # offsets, nearest first
_SCANS_AT_ONCE = 1024


def smooth_walk(fixes: Fixes, intervals: Doubles, speed: float, degrees: bool) -> Fixes:
    """Vote on each fix's area, then fit a local line to the positions in that area's building.

    `intervals` has the seconds before each scan.
    """
    single = fixes._records
    smoothed = single.copy()
    is_gap = ~(intervals <= _LONGEST_GAP)
    walk = np.cumsum(is_gap)
    time = np.cumsum(np.where(is_gap, 0, intervals)) * speed / _BANDWIDTH_METRES
    for start in range(0, len(single), _SCANS_AT_ONCE):
        rows = np.arange(start, min(start + _SCANS_AT_ONCE, len(single)))
        others = rows[:, None] + _NEIGHBOURS
        exists = others == (others := others.clip(0, len(single) - 1))
        lags, near = time[others] - time[rows, None], single[others]
        counts = exists & (walk[others] == walk[rows, None]) & (near["matched_aps"] > 0)
        weights = np.exp(-(lags**2) / 2) * counts
        smoothed[rows] = _estimate(near, lags, weights, degrees)
    return Fixes(smoothed, fixes._fields, fixes._labels)


def _estimate(near: Array, lags: Doubles, weights: Doubles, degrees: bool) -> Array:
    """Each array has a row for each scan, and a column for each neighbour. Column 0 is itself."""
    agrees = np.ones((*near.shape, near.shape[1]), bool)
    for label in "building", "floor", "zone":
        agrees &= near[label][:, :, None] == near[label][:, None, :]
    votes = np.einsum("ijk,ik->ij", agrees, weights) * (weights > 0)
    own, fix = near[:, 0], near[np.arange(len(near)), votes.argmax(axis=1)]

    offsets = near["position"][..., :2] - fix["position"][:, None, :2]
    if degrees:
        offsets = (offsets + 180) % 360 - 180
    weights = weights * (near["building"] == fix["building"][:, None]) * ~np.isnan(offsets[..., 0])
    fix["position"][:, :2] += _intercept(lags, np.nan_to_num(offsets), weights)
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
    intercept: Doubles = np.einsum("ij,ijk->ik", influence, values)
    return intercept
