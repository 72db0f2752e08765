"""Position errors, the IPIN score and confidence intervals."""

from typing import NamedTuple, Self

import numpy as np

from fastloc.base.arrays import Array, Bools, Doubles, Indices
from fastloc.survey.survey import Survey

IPIN_METRES_A_FLOOR = 15.0
IPIN_METRES_A_BUILDING = 50.0
_RESAMPLES = 1000
_MOST_GROUPS = 250


def position_errors(truth: Survey, position: Array, *, horizontal: bool = False) -> Doubles:
    """Return the distance in metres between each true and estimated position.

    Parameters
    ----------
    truth : Survey
        The scans, with their true positions.
    position : ndarray of shape (n_scans, 2) or (n_scans, 3)
        The estimates, in the survey's units, which may be degrees.
    horizontal : bool, default False
        Ignore height. Otherwise it counts when both the truth and the estimates have it.

    Returns
    -------
    ndarray of shape (n_scans,)
        NaN where either position is unknown.
    """
    if truth.position is None:
        return np.full(len(truth), np.nan)
    axes = slice(2 if horizontal else min(truth.position.shape[1], position.shape[1]))
    given, true = (truth.frame.unwrap(each[:, axes]) for each in (position, truth.position))
    offsets = (given - true) * truth.frame.metres_per_unit[axes]
    errors: Doubles = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    return errors


def ipin_score(
    horizontal_errors: Doubles, floors_off: Doubles, wrong_building: Bools | bool = False
) -> float:
    """Return the IPIN competition's score: the 75th percentile of error plus penalties.

    Each argument has the shape (n_scans,). The penalty is 15 m for each floor of difference, and
    50 m for a wrong building.
    """
    penalties = IPIN_METRES_A_FLOOR * np.abs(floors_off) + IPIN_METRES_A_BUILDING * wrong_building
    return float(np.percentile(horizontal_errors + penalties, 75))


def mean_interval(values: Array, groups: Indices, seed: int = 0) -> tuple[float, float] | None:
    """Return a 95% bootstrap interval of the mean, or None if all values are from one group.

    `values` and their `groups` have the shape (n_scans,). The bootstrap resamples whole groups,
    because the scans of one place, walk, day or device are not independent.
    """
    random = np.random.default_rng(seed)
    distinct, group = np.unique(groups, return_inverse=True)
    if len(distinct) < 2:
        return None
    # Pooling many groups at random bounds the cost and keeps the variance.
    group = (random.permutation(len(distinct)) % _MOST_GROUPS)[group]
    totals, counts = np.bincount(group, values), np.bincount(group)
    drawn = random.integers(len(totals), size=(_RESAMPLES, len(totals)))
    means = totals.take(drawn).sum(axis=1) / counts.take(drawn).sum(axis=1)
    low, high = np.percentile(means, (2.5, 97.5))
    return float(low), float(high)


class ErrorSummary(NamedTuple):
    """Statistics of position errors, in metres."""

    mean: float
    std: float
    median: float
    p75: float
    p95: float
    max: float

    @classmethod
    def of(cls, errors: Doubles) -> Self:
        """Summarise errors of shape (n_scans,)."""
        percentiles = np.percentile(errors, (50, 75, 95, 100)).tolist()
        return cls(float(errors.mean()), float(errors.std()), *percentiles)
