"""Remove from a survey what would mislead a model: repeats, passing hotspots and unused APs."""

from typing import NamedTuple

import numpy as np

from fastloc.base.arrays import Indices, starts_of
from fastloc.survey import groups
from fastloc.survey.splits import rank_within_places
from fastloc.survey.survey import Survey

_HOTSPOT_DBM = -55.0  # nine in ten of its readings are at least this strong
_MIN_FADE_DB = 20.0  # between that and the survey's weak readings
_MIN_HOTSPOT_SCANS = 4
_MIN_PRESENCE = 0.7  # of the scans from its first reading to its last
_MIN_SHARED = 0.8  # of the other readings in those scans
_MAX_AFFECTED = 0.5  # of the places
# A place keeps at most this many times the median place's scans. Extra scans of a whole zone
# spread out and draw fixes from its neighbours, while those of a point only add detail.
_ZONE_RATIO, _POINT_RATIO = 1.2, 4
_MIN_SCANS_KEPT = 30


class Cleaned(NamedTuple):
    """A cleaned survey. It has all the places of the original."""

    survey: Survey
    aps: Indices  # the columns of the original that it keeps
    hotspots: list[str]


def clean(survey: Survey) -> Cleaned:
    """Clean a survey whose scans all have a label and a reading."""
    distinct = groups.originals(survey) == np.arange(len(survey))
    survey = survey if distinct.all() else survey[distinct]
    hotspots = find_hotspots(survey)
    survey = _balanced(survey)
    aps = np.setdiff1d(heard_aps(survey), hotspots)
    names = np.array(survey.aps, object)
    return Cleaned(survey.with_aps(names[aps]), aps, names[hotspots].tolist())


def heard_aps(survey: Survey) -> Indices:
    """Return the columns of the APs that some scan heard."""
    return np.flatnonzero(np.bincount(survey.readings.columns))


def find_hotspots(survey: Survey) -> Indices:
    """Return the columns of the APs that seem to have passed by, such as a visitor's phone.

    A fixed AP fades as the surveyor leaves it. A hotspot is loud for a while and never weak,
    although the other APs of those scans are also heard before or after.
    """
    _, columns, levels, aps = readings = survey.readings
    counts = np.bincount(columns, minlength=aps)
    never_weak = np.bincount(columns[levels < _HOTSPOT_DBM], minlength=aps) <= counts / 10
    suspects = np.flatnonzero(never_weak & (counts >= _MIN_HOTSPOT_SCANS))
    if not len(suspects):
        return suspects
    rows, turn, weak = readings.rows, _turns(survey), np.quantile(levels, 0.05)
    by_ap, starts = np.argsort(columns, kind="stable"), starts_of(counts)

    def is_hotspot(ap: int) -> bool:
        cells = by_ap[starts[ap] : starts[ap + 1]]
        others = readings.take(rows[cells]).columns
        inside = np.bincount(others, minlength=aps)
        others = others[~never_weak[others]]
        return bool(
            len(cells) >= _MIN_PRESENCE * (np.ptp(turn[rows[cells]]) + 1)
            and np.quantile(levels[cells], 0.1) >= weak + _MIN_FADE_DB
            and len(others) >= 3 * len(cells)
            and np.mean(counts[others] > inside[others]) >= _MIN_SHARED
        )

    found = suspects[[is_hotspot(ap) for ap in suspects.tolist()]]
    loud = np.isin(columns, found)
    # If most places have such an AP, they are beacons or the walls are thick.
    affected = len(np.unique(survey.place_index[rows[loud]])) / survey.places.size
    leaves_a_reading = np.bincount(rows[~loud], minlength=len(survey)).all()
    return found if affected <= _MAX_AFFECTED and leaves_a_reading else found[:0]


def _turns(survey: Survey) -> Indices:
    """Number the scans in the order in which they were taken. Without times, go place by place."""
    order = groups.in_time_order(survey)
    if survey.time is None:
        first_row = np.unique(survey.place_index, return_index=True)[1]
        order = np.argsort(first_row[survey.place_index], kind="stable")
    return np.argsort(order)


def _balanced(survey: Survey) -> Survey:
    """Thin out, evenly over time, each place that has far more scans than the others."""
    sizes, located = np.bincount(survey.place_index), survey.has_position
    size = sizes[survey.place_index]
    kept = size.copy()
    for rows, ratio in ((located, _POINT_RATIO), (~located, _ZONE_RATIO)):
        if rows.any():
            median = np.quantile(sizes[np.unique(survey.place_index[rows])], 0.5, method="lower")
            kept[rows] = np.minimum(size[rows], max(ratio * median, _MIN_SCANS_KEPT))
    if (kept == size).all():
        return survey
    turn = (rank_within_places(survey) * size).astype(np.int64)
    return survey[turn * kept % size < kept]
