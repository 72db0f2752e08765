"""Recognise a walked survey whose rows have lost their order, from each scan's neighbours."""

import numpy as np

from fastloc.base.arrays import Doubles, Floats, Indices, SparseRows

_MAX_COMPARED = 500
_NEIGHBOURS = 64

_MAX_GAP_METRES = 3.0  # between the points of a line
_STRAIGHT_COSINE = 0.8
_MIN_STRAIGHT_SHARE = 0.8
_MIN_LINE_RATIO = 1.5  # of the fourth neighbour's distance to the first's: 2 on a line, 1 on a grid

_CACHE_NEIGHBOURS = 32
_UNRELATED_RANK = 6  # a cache lasts for fewer scans than this
_MIN_CACHED_SHARE, _MIN_CACHED_READINGS = 0.25, 4

_FAR_NEIGHBOUR_METRES = 3.0
_NEAR_COPY_RATIO = 0.5


def is_shuffled_walk(readings: SparseRows, metres: Doubles) -> bool:
    """Check ten or more scans, each from its own point, for any of three signs of a walk."""
    from scipy.spatial import KDTree  # slow to import, and most surveys do not need it

    rows = np.arange(0, len(metres), len(metres) // _MAX_COMPARED + 1)
    gaps, nearest = KDTree(metres).query(metres[rows], min(len(metres), _NEIGHBOURS))
    if _lie_on_lines(metres, gaps, nearest):
        return True
    own = readings.take(rows).to_dense()
    return _share_cached_readings(readings, own, nearest) or _are_near_copies(
        readings, own, gaps, nearest
    )


def _lie_on_lines(metres: Doubles, gaps: Doubles, nearest: Indices) -> bool:
    """Check whether most points are in line with their two nearest neighbours, and on no grid."""
    first, second = (metres[nearest[:, rank]] - metres[nearest[:, 0]] for rank in (1, 2))
    is_straight = abs((first * second).sum(axis=1)) > _STRAIGHT_COSINE * gaps[:, 1] * gaps[:, 2]
    usual = np.median(gaps, axis=0)
    return bool(
        is_straight.mean() >= _MIN_STRAIGHT_SHARE
        and usual[1] <= min(_MAX_GAP_METRES, usual[4] / _MIN_LINE_RATIO)
    )


def _share_cached_readings(readings: SparseRows, own: Floats, nearest: Indices) -> bool:
    """Check whether scans have far more equal levels with one neighbour than chance gives."""
    neighbours = nearest.T[1 : _CACHE_NEIGHBOURS + 1]
    equal = np.sort([(own == readings.take(each).to_dense()).sum(axis=1) for each in neighbours], 0)
    needed = np.maximum(_MIN_CACHED_SHARE * np.isfinite(own).sum(axis=1), _MIN_CACHED_READINGS)
    return bool(np.mean(equal[-1] - equal[-_UNRELATED_RANK] >= needed) > 0.5)


def _are_near_copies(readings: SparseRows, own: Floats, gaps: Doubles, nearest: Indices) -> bool:
    """Check whether scans differ far less from a close neighbour than from any 3 m away."""
    if np.median(gaps[:, 1]) > _FAR_NEIGHBOUR_METRES / 3:
        return False
    far = np.take_along_axis(nearest, abs(gaps - _FAR_NEIGHBOUR_METRES).argsort(axis=1), axis=1)

    def least_difference(others: Indices) -> float:
        differences = abs(np.array([own - readings.take(each).to_dense() for each in others.T]))
        means = np.nansum(differences, axis=2) / np.maximum((differences >= 0).sum(axis=2), 1)
        return float(np.median(np.where(np.isnan(differences).all(axis=2), np.inf, means).min(0)))

    return least_difference(nearest[:, 1:5]) < _NEAR_COPY_RATIO * least_difference(far[:, :4])
