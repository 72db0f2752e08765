"""Split a survey into training and test scans without leakage.

Scans taken seconds apart at one position are near copies, so a shuffled split makes every method
look too accurate. Each scheme here gives every scan a rank from 0 to 1, with one rank for scans
that must stay together. A split then divides the scans by rank.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastloc.base.arrays import Array, Bools, Doubles, Indices, starts_of
from fastloc.base.checks import check_choice, check_integer
from fastloc.base.errors import InputError, UnsuitableError
from fastloc.survey.places import group_rows
from fastloc.survey.survey import Survey

SCHEMES = {
    "days": "whole days",
    "devices": "whole devices",
    "points": "whole points",
    "stretches": "stretches of time",
    "shuffled": "shuffled scans (these leak, so every method looks too accurate)",
}

_SECONDS_A_DAY = 86_400
_WALK_STRETCH_SECONDS = 30
_AREA_METRES = 5.0
_MIN_COVERAGE = 0.9
_MIN_POINTS = 10


class Split(NamedTuple):
    """The indices of the training and test scans, in their original order.

    Use them as `survey[split.train]` and `survey[split.test]`.
    """

    train: Indices
    test: Indices
    by: str  # a key of SCHEMES

    def __str__(self) -> str:
        scans = len(self.train) + len(self.test)
        return f"held out {SCHEMES[self.by]}: {len(self.test):,} of {scans:,} scans"


def hold_out(survey: Survey, share: float = 0.2, by: str = "auto", seed: int = 0) -> Split:
    """Split a survey once, into training and test scans.

    Parameters
    ----------
    survey : Survey
        The scans to split.
    share : float, default 0.2
        The approximate fraction of the scans to hold out for testing.
    by : {"auto", "days", "devices", "points", "stretches", "shuffled"}, default "auto"
        What to hold out: the last days, random devices, random points, the last scans of each
        place (or random half-minutes of a walk), or random scans. "auto" uses the first of the
        first four schemes for which the training scans cover the tested areas.
    seed : int, default 0
        Seeds the random choices.

    Returns
    -------
    Split
        The indices of both parts, and the scheme that was used.
    """
    if not 0 < share < 1:
        raise InputError(f"the share to hold out is {share}; it must lie between 0 and 1")
    return _split(survey, by, seed, lambda rank: [rank >= min(1 - share, rank.max())])[0]


def folds(survey: Survey, count: int = 5, by: str = "auto", seed: int = 0) -> list[Split]:
    """Return splits for cross-validation, in which every scan is tested once.

    There are `count` splits, or fewer if the survey has fewer groups. `by` and `seed` are as in
    `hold_out`.
    """
    check_integer("the number of folds", count, least=2)

    def test_masks(rank: Doubles) -> list[Bools]:
        fold = (rank * count).astype(np.int64)
        return [fold == number for number in np.unique(fold)]

    return _split(survey, by, seed, test_masks)


def _split(
    survey: Survey, by: str, seed: int, test_masks: Callable[[Doubles], list[Bools]]
) -> list[Split]:
    check_choice("the split", by, ("auto", *SCHEMES))
    for scheme in ("days", "devices", "points", "stretches") if by == "auto" else (by,):
        rank = _ranks(survey, scheme, np.random.default_rng(seed)) if len(survey) else None
        if rank is None or (tests := test_masks(rank))[0].all():
            continue
        if by != "auto" or _is_fair(survey, scheme, tests):
            return [Split(np.flatnonzero(~test), np.flatnonzero(test), scheme) for test in tests]
    lacking = by if by in ("days", "devices", "points") else "scans"
    raise UnsuitableError(f"the survey has too few {lacking} to hold some out; give a test survey")


def _ranks(survey: Survey, scheme: str, random: np.random.Generator) -> Doubles | None:
    scans = len(survey)
    if scheme == "days" and survey.time is not None:
        days = np.nan_to_num(survey.time // _SECONDS_A_DAY, nan=-np.inf)
        return _rank_groups(group_rows(days, size=scans))
    if scheme == "devices" and survey.device is not None:
        return _rank_groups(group_rows(survey.device, size=scans), random)
    if scheme == "points" and survey.position is not None:
        located = survey.has_position
        rank = rank_within_places(survey)  # for the scans that have only a zone
        rank[located] = _rank_groups(survey.place_index[located], random)
        return rank
    if scheme == "stretches" and survey.time is not None and _is_walked(survey):
        return _rank_groups(group_rows(survey.time // _WALK_STRETCH_SECONDS, size=scans), random)
    if scheme == "stretches":
        return rank_within_places(survey)
    if scheme == "shuffled":
        return _rank_groups(np.arange(scans), random)
    return None


def _rank_groups(groups: Indices, random: np.random.Generator | None = None) -> Doubles:
    """Order the groups, at random if asked, and rank each scan by its group's midpoint."""
    if random is not None:
        groups = random.permutation(groups.max() + 1)[groups]
    sizes = np.bincount(groups)
    middles: Doubles = (np.cumsum(sizes) - sizes / 2) / len(groups)
    return middles[groups]


def rank_within_places(survey: Survey) -> Doubles:
    """Rank each scan from 0 to 1 among the scans of its place, by time or else by row."""
    place = survey.place_index
    order = np.lexsort((place,) if survey.time is None else (survey.time, place))
    sizes = np.bincount(place)
    position_in_place = np.empty(len(survey))
    position_in_place[order] = np.arange(len(survey)) - starts_of(sizes)[place[order]]
    rank: Doubles = (position_in_place + 0.5) / sizes[place]
    return rank


def _is_walked(survey: Survey) -> bool:
    """Detect a walk: each scan has its own point, but is a near copy of the previous scan."""
    if survey.time is None or survey.places.size <= len(survey) / 2:
        return False
    times = np.unique(survey.time[~np.isnan(survey.time)])
    return bool(np.ptp(times) > 2 * _WALK_STRETCH_SECONDS and np.median(np.diff(times)) < 10)


def _is_fair(survey: Survey, scheme: str, tests: list[Bools]) -> bool:
    """Check that training covers the tested areas. Often a wing is surveyed on one day only."""
    if scheme == "stretches":
        return True
    cells: Array = np.empty((0, len(survey)))
    if scheme == "points":
        points = len(np.unique(survey.place_index[survey.has_position]))
        if points < _MIN_POINTS or _is_walked(survey):
            return False
    elif not all(0.03 <= test.mean() <= 0.6 for test in tests):
        return False
    elif survey.position is not None:
        cells = (survey.frame.to_metres(survey.position)[:, :2] // _AREA_METRES).T
    area = group_rows(survey.building, survey.floor, survey.zone, *cells, size=len(survey))
    covered = np.concatenate([np.isin(area[test], area[~test]) for test in tests])
    # A held-out point has neighbours in training, unless each point is a zone of its own.
    return bool(covered.mean() >= (0.5 if scheme == "points" else _MIN_COVERAGE))
