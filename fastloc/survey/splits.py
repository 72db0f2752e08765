"""Split a survey into training and test scans without leakage.

Scans taken seconds apart at one position are near copies, so a shuffled split makes every method
look too accurate. Each scheme here gives every scan a rank from 0 to 1, with one rank for scans
that must stay together. A split then divides the scans by rank.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fastloc.base.arrays import Array, Bools, Doubles, Indices, starts_of
from fastloc.base.checks import check_choice, check_integer
from fastloc.base.errors import InputError, UnsuitableError
from fastloc.survey import groups
from fastloc.survey.places import group_rows
from fastloc.survey.survey import Survey

SCHEMES = {
    "days": "whole days",
    "devices": "whole devices",
    "walks": "stretches of walks",
    "points": "whole points",
    "visits": "whole visits",
    "stretches": "stretches of time",
    "shuffled": "shuffled scans (these leak, so every method looks too accurate)",
}

_AREA_METRES = 5.0
_MIN_COVERAGE = 0.9
_MIN_POINTS = 10
_MAX_VISIT_SHARE = 0.8  # of a place's scans; without a longer visit, too few are left
_MAX_VALIDATION_FOLDS = 3
_ENOUGH_PLACES, _ENOUGH_STEPS, _ENOUGH_SCANS = 60, 250, 1000  # to hold out


class Split(NamedTuple):
    """The indices of the training and test scans, in their original order.

    Use them as `survey[split.train]` and `survey[split.test]`.
    """

    train: Indices
    test: Indices
    by: str  # a key of SCHEMES

    def __str__(self) -> str:
        return f"held out {describe([self])}"


def hold_out(survey: Survey, share: float = 0.2, by: str = "auto", seed: int = 0) -> Split:
    """Split a survey once, into training and test scans.

    Parameters
    ----------
    survey : Survey
        The scans to split.
    share : float, default 0.2
        The approximate fraction of the scans to hold out for testing.
    by : {"auto", "days", "devices", "walks", "points", "visits", "stretches", "shuffled"}
        What to hold out: the last days, random devices, random stretches of a walk, random points,
        the last visits to each place, the last scans of each place, or random scans. The default,
        "auto", uses the first scheme for which the training scans cover the tested areas. It
        never shuffles.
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


def validation_folds(survey: Survey, seed: int = 0) -> list[Split]:
    """Return the splits on which `train` scores a model, and `evaluate` does by default.

    The first holds out a fifth of the survey. A small survey gets one or two more of the five
    folds, because the error of a few points says little.
    """
    chosen, tested = [], np.zeros(len(survey), bool)
    for split in folds(survey, seed=seed)[::-1][:_MAX_VALIDATION_FOLDS]:
        chosen.append(split)
        tested[split.test] = True
        places = len(np.unique(survey.place_index[tested]))
        enough = _ENOUGH_STEPS if split.by == "walks" else _ENOUGH_PLACES
        if places >= enough or tested.sum() >= _ENOUGH_SCANS:
            break
    return chosen


def describe(splits: Sequence[Split]) -> str:
    """Say what some splits of one survey hold out, as in "whole points: 80 of 400 scans"."""
    tested, scans = sum(len(each.test) for each in splits), sum(map(len, splits[0][:2]))
    turns = f", in {len(splits)} folds" if len(splits) > 1 else ""
    return f"{SCHEMES[splits[0].by]}: {tested:,} of {scans:,} scans{turns}"


def rank_within_places(survey: Survey) -> Doubles:
    """Rank each scan from 0 to 1 among the scans of its place, by time or else by row."""
    place = survey.place_index
    order = np.lexsort((place,) if survey.time is None else (survey.time, place))
    sizes = np.bincount(place)
    position_in_place = np.empty(len(survey))
    position_in_place[order] = np.arange(len(survey)) - starts_of(sizes)[place[order]]
    rank: Doubles = (position_in_place + 0.5) / sizes[place]
    return rank


def _split(
    survey: Survey, by: str, seed: int, test_masks: Callable[[Doubles], list[Bools]]
) -> list[Split]:
    check_choice("the split", by, ("auto", *SCHEMES))
    # Only distinct scans are ranked. A repeat goes wherever its original goes.
    original = np.arange(len(survey)) if by == "shuffled" else groups.originals(survey)
    kept, of_scan = np.unique(original, return_inverse=True)
    distinct = survey if len(kept) == len(survey) else survey[kept]
    for scheme in list(SCHEMES)[:-1] if by == "auto" else (by,):
        rank = _ranks(distinct, scheme, np.random.default_rng(seed)) if len(survey) else None
        if rank is None or (tests := test_masks(rank))[0].all():
            continue
        if by != "auto" or _is_fair(distinct, scheme, tests):
            masks = (test[of_scan] for test in tests)
            return [Split(np.flatnonzero(~test), np.flatnonzero(test), scheme) for test in masks]
    lacking = "scans" if by in ("auto", "stretches", "shuffled") else by
    raise UnsuitableError(f"the survey has too few {lacking} to hold some out; give a test survey")


def _ranks(survey: Survey, scheme: str, random: np.random.Generator) -> Doubles | None:
    if scheme == "days" and (day := groups.days(survey)) is not None:
        return _rank_groups(day)
    if scheme == "devices" and (device := groups.devices(survey)) is not None:
        return _rank_groups(device, random)
    if scheme in ("walks", "points", "stretches") and survey.position is not None:
        located = survey.has_position
        find = groups.points if scheme == "points" else groups.walks
        if (group := find(survey if located.all() else survey[located])) is not None:
            rank = rank_within_places(survey)  # for the scans that have only a zone
            rank[located] = _rank_groups(group, random)
            return rank
    if scheme == "visits":
        return _rank_visits(survey)
    if scheme == "stretches":
        return rank_within_places(survey)
    if scheme == "shuffled":
        return _rank_groups(np.arange(len(survey)), random)
    return None


def _rank_groups(group: Indices, random: np.random.Generator | None = None) -> Doubles:
    """Order the groups, at random if asked, and rank each scan by its group's midpoint."""
    if random is not None:
        group = random.permutation(group.max() + 1)[group]
    sizes = np.bincount(group)
    middles: Doubles = (np.cumsum(sizes) - sizes / 2) / len(group)
    return middles[group]


def _rank_visits(survey: Survey) -> Doubles | None:
    """Give each visit the rank of its last scan. A place with one visit keeps its scans' ranks."""
    visit, place, rank = groups.visits(survey), survey.place_index, rank_within_places(survey)
    last, longest = np.zeros(visit.max() + 1), np.zeros(place.max() + 1)
    np.maximum.at(last, visit, rank)
    np.maximum.at(longest, place, np.bincount(visit)[visit])
    revisited = longest <= _MAX_VISIT_SHARE * np.bincount(place)
    if revisited.mean() < 0.5 or len(last) > len(survey) / 2:  # or the rows are shuffled
        return None
    return np.where(revisited[place], last[visit], rank)


def _is_fair(survey: Survey, scheme: str, tests: list[Bools]) -> bool:
    """Check that training covers the tested areas. Often a wing is surveyed on one day only."""
    if scheme in ("visits", "stretches"):
        return True
    cells: Array = np.empty((0, len(survey)))
    by_place = scheme in ("walks", "points")
    if by_place:
        if len(np.unique(survey.place_index[survey.has_position])) < _MIN_POINTS:
            return False
    elif not all(0.03 <= test.mean() <= 0.6 for test in tests):
        return False
    elif survey.position is not None:
        cells = (survey.frame.to_metres(survey.position)[:, :2] // _AREA_METRES).T
    area = group_rows(survey.building, survey.floor, survey.zone, *cells, size=len(survey))
    covered = np.concatenate([np.isin(area[test], area[~test]) for test in tests])
    # A held-out point has neighbours in training, unless each point is a zone of its own.
    return bool(covered.mean() >= (0.5 if by_place else _MIN_COVERAGE))
