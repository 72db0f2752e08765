"""Compare recent scans with a survey, and recognise the APs that only have a new name."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from fastloc.base.arrays import Array, Bools, Floats, Indices
from fastloc.methods.refresh.regression import held_out_errors, regress
from fastloc.model.health.changes import MIN_SCANS, Changes, find_changes, new_aps
from fastloc.model.health.coverage import Coverage
from fastloc.model.health.sampling import spread_sample
from fastloc.survey.areas import (
    MAX_APS,
    AreaMap,
    mismatch,
    place_coordinates,
    split_into_areas,
    strength,
)
from fastloc.survey.places import group_rows
from fastloc.survey.survey import Survey

_MAX_SCANS = 2000
_AREAS = 128  # for judging APs
_CELLS = 1500  # for predicting their levels
_LABEL_REACH_METRES = 5.0
_ROUNDS = 6
_MIN_READINGS = 3
_MAX_MISMATCH = 0.8
# A vanished AP is the old name of a new one if its surveyed levels predict the new one's as well as
# a regression on the recent scans does. These limit the ratio of their squared errors. Where most
# of the new signal passes the loose limit, many APs were renamed at once, and that limit holds.
_STRICT_RATIO, _LOOSE_RATIO = 1.0, 2.0
_MOST = 2 / 3


class Comparison(NamedTuple):
    """The levels are of the recent scans from the surveyed site, less each device's offset."""

    old_names: list[str]  # the survey's APs
    names: list[str]  # the same APs as they are called now
    changes: Changes
    levels: Floats  # (n_scans, n_aps)
    stable: Bools  # the APs that are still heard where they were
    new_names: list[str]
    new_levels: Floats  # (n_scans, n_new_aps)
    inside_share: float
    coverage: Coverage
    areas: AreaMap  # the survey's


def compare(survey: Survey, recent: Survey) -> Comparison | None:
    """None if too few scans match. Each AP that is recognised helps to locate the scans again."""
    area, cell = (split_into_areas(survey, count) for count in (_AREAS, _CELLS))
    areas = AreaMap.of(survey.readings, area)
    fingerprints = AreaMap.of(survey.readings, cell).strengths
    old_names = [survey.aps[ap] for ap in areas.aps]
    has_label = recent.has_position | recent.has_zone
    scans, shares = spread_sample(recent, old_names, areas, _MAX_SCANS, has_label)
    device, twin = group_rows(scans.device, size=len(scans)), _surveyed_twins(survey, scans)
    known_area, known_cell = (np.where(twin < 0, -1, each[twin]) for each in (area, cell))
    surveyed = [survey.aps[ap] for ap in np.unique(survey.readings.columns)]
    names, new_names = old_names.copy(), new_aps(surveyed, scans, _MIN_READINGS)[:MAX_APS]
    limit, coverage = _STRICT_RATIO, None

    for rounds_left in reversed(range(_ROUNDS)):
        levels = scans.with_aps(names).rss
        changes = find_changes(areas, levels, device, known_area)
        if (inside := changes.inside).sum() < MIN_SCANS:
            return None
        coverage = coverage or Coverage.of(areas, changes, levels)  # as `Model.check` finds it
        levels = (levels - changes.offset[:, None])[inside]
        new_levels = (scans.with_aps(new_names).rss - changes.offset[:, None])[inside]
        heard = np.isfinite(levels).sum(axis=0)
        stable = (heard > 0) & ~changes.vanished & ~changes.moved
        strengths = strength(levels - changes.shift, areas.noise_floor) * stable
        expected_count = areas.rate[changes.area[inside]].sum(axis=0)
        gone = np.flatnonzero((expected_count >= 1) & (heard <= expected_count / 50))
        if not (coverage.is_enough and rounds_left and len(gone) and new_names):
            break
        observed = strength(new_levels, areas.noise_floor)
        expected = regress(fingerprints * stable, fingerprints[:, gone], strengths)
        labelled = known_cell[inside] >= 0
        expected[labelled] = fingerprints[np.ix_(known_cell[inside][labelled], gone)]
        old, new, errors = _pair_up(expected, observed)
        usual_errors = held_out_errors(strengths, observed[:, new], changes.area[inside])
        signal = np.square(observed).sum(axis=0)
        if signal[new[errors < _LOOSE_RATIO * usual_errors]].sum() >= _MOST * signal.sum():
            limit = _LOOSE_RATIO
        if not (accepted := errors < limit * usual_errors).any():
            break
        for was, now in zip(gone[old[accepted]], new[accepted], strict=True):
            names[was] = new_names[now]
        new_names = sorted({*new_names} - {*names}, key=new_names.index)

    common = np.isfinite(new_levels).sum(axis=0) >= MIN_SCANS
    new_names = [new_names[at] for at in np.flatnonzero(common)]
    assert coverage is not None
    return Comparison(
        old_names,
        names,
        changes,
        levels,
        stable,
        new_names,
        new_levels[:, common],
        float(shares[inside].sum()),
        coverage,
        areas,
    )


def _surveyed_twins(survey: Survey, scans: Survey) -> Indices:
    """For each labelled scan, a surveyed scan at about the same place. For the others, -1."""
    both = Survey.concatenate([survey.with_aps([]), scans.with_aps([])])
    ours, theirs = np.split(place_coordinates(both)[both.place_index], [len(survey)])
    distances, twin = KDTree(ours).query(theirs)
    is_labelled = scans.has_position | scans.has_zone
    if both.floor is not None and len(np.unique(both.floor[: len(survey)])) > 1:
        is_labelled &= ~np.isnan(both.floor[len(survey) :])
    return np.where(is_labelled & (distances <= _LABEL_REACH_METRES), twin, -1)


def _pair_up(expected: Array, observed: Array) -> tuple[Indices, Indices, Array]:
    """Match columns one to one. Return each pair's two columns and its squared error."""
    costs = mismatch(expected.T, observed.T)
    old, new = linear_sum_assignment(costs.clip(max=_MAX_MISMATCH))
    alike = costs[old, new] < _MAX_MISMATCH
    old, new = old[alike], new[alike]
    return old, new, np.square(expected[:, old] - observed[:, new]).sum(axis=0)
