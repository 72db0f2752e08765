"""Recognise the scans that are not independent: repeats, visits and stretches of a walk.

Times help, but none of this needs them. Without times, the order of the rows stands in.
"""

import numpy as np

from fastloc.base.arrays import Doubles, Indices, SparseRows
from fastloc.survey.places import group_rows
from fastloc.survey.shuffled_walks import is_shuffled_walk
from fastloc.survey.survey import Survey

_SECONDS_A_DAY = 86_400
_MIN_APS_OF_A_COPY = 5  # scans of fewer APs are often equal by chance
_VISIT_GAP_SECONDS = 600

_MAX_STEP_METRES = 4.0  # between the scans of a walk
_MIN_POINT_SPACING_METRES = 0.75  # nobody marks reference points closer together than this
_JUMP_METRES, _PAUSE_SECONDS = 5.0, 10.0  # either ends a walk, if it is also three usual steps
_STRETCH_METRES = 16.0  # a walk's errors stay correlated for several metres from each end
_SLOW_STEP_METRES = 1.0  # a slower walk covers the floor in close lanes, and gets double stretches
_MIN_STRETCHES = 10
_SQUARE_METRES = 12.0  # a winding stretch of a walk fits in a square this wide

_MIN_RESAMPLED = 5
_FLOORS_APART_METRES = 1e4


def days(survey: Survey) -> Indices | None:
    """Number the scans by their day in UTC, or return None if they have no times."""
    if survey.time is None:
        return None
    return group_rows(np.nan_to_num(survey.time // _SECONDS_A_DAY, nan=-np.inf), size=len(survey))


def devices(survey: Survey) -> Indices | None:
    """Number the scans by their device, or return None if they name none."""
    return None if survey.device is None else group_rows(survey.device, size=len(survey))


def originals(survey: Survey) -> Indices:
    """Return, for each scan, the row of the scan that it repeats, or else its own row.

    A scanner that is asked too often answers from its cache, and a file may be given twice. A
    repeat has the same place, heading, APs and levels as its original.
    """
    rows = np.arange(len(survey))
    content = _hashes(survey.readings)
    run = np.cumsum(np.diff(content, prepend=content[:1]) != 0)
    run[survey.readings.lengths >= _MIN_APS_OF_A_COPY] = -1
    _, same, counts = np.unique(content, return_inverse=True, return_counts=True)
    twins = rows[counts[same] > 1]
    heading = None if survey.heading is None else survey.heading[twins]
    group = group_rows(survey.place_index[twins], heading, same[twins], run[twins], size=len(twins))
    rows[twins] = twins[np.unique(group, return_index=True)[1][group]]
    return rows


def in_time_order(survey: Survey) -> Indices:
    """Return the rows in the order in which each device took them."""
    keys = [key for key in (survey.time, devices(survey)) if key is not None]
    return np.lexsort((np.arange(len(survey)), *keys))


def visits(survey: Survey) -> Indices:
    """Number the visits: runs of scans that one device took at one place without a long pause."""
    order = in_time_order(survey)
    stay = group_rows(survey.place_index, devices(survey), size=len(survey))[order]
    begins = np.diff(stay, prepend=-1) != 0
    if survey.time is not None:
        begins[1:] |= np.diff(survey.time[order]) > _VISIT_GAP_SECONDS
    visit = np.empty(len(survey), np.int64)
    visit[order] = np.cumsum(begins) - 1
    return visit


def points(survey: Survey) -> Indices:
    """Number the places. Places that share a cached scan get one number."""
    place, size = survey.place_index, survey.places.size
    if size <= len(survey) / 2:  # among many scans of each place, some are equal by chance
        return place
    from scipy.sparse import coo_array, csgraph  # SciPy is slow to import, and often not needed

    rows = np.flatnonzero(survey.readings.lengths >= _MIN_APS_OF_A_COPY)
    _, first, same = np.unique(_hashes(survey.readings)[rows], True, True)
    links = coo_array((np.ones(len(rows)), (place[rows], place[rows[first[same]]])), (size, size))
    linked: Indices = csgraph.connected_components(links, directed=False)[1].astype(np.int64)
    return linked[place]


def walks(survey: Survey) -> Indices | None:
    """Number the stretches of a walked survey, or return None if it was not walked.

    Every scan must have a position. A stretch is a whole walk, or 16 to 32 m of a long one. If the
    rows have lost their order, squares of the floor plan stand in for stretches.
    """
    if survey.places.size < _MIN_STRETCHES:
        return None
    assert survey.position is not None
    order = in_time_order(survey)
    firsts = order[np.sort(np.unique(survey.place_index[order], return_index=True)[1])]
    floor = group_rows(survey.building, survey.floor, size=len(survey))[firsts]
    metres = survey.frame.to_metres(survey.position[firsts])
    metres = np.column_stack([metres, floor * _FLOORS_APART_METRES])
    steps = np.linalg.norm(np.diff(metres, axis=0), axis=1)
    scans_a_place = np.median(np.bincount(survey.place_index))
    if np.median(steps) <= max(_MAX_STEP_METRES / scans_a_place, _MIN_POINT_SPACING_METRES):
        stretch = _stretches(steps, None if survey.time is None else survey.time[firsts])
    elif scans_a_place < 2 and is_shuffled_walk(survey.readings.take(firsts), metres):
        stretch = group_rows(*(metres // _SQUARE_METRES).T, size=len(firsts))
    else:
        return None
    of_place = np.empty(survey.places.size, np.int64)
    of_place[survey.place_index[firsts]] = stretch
    return of_place[survey.place_index]


def independent_groups(survey: Survey) -> Indices:
    """Number the groups of test scans that a bootstrap should resample as a whole.

    They are days or devices if there are enough. Otherwise they are stretches of a walk, points,
    or visits to a zone.
    """
    for group in (days(survey), devices(survey)):
        sizes = np.zeros(0) if group is None else np.bincount(group)
        if group is not None and len(sizes) >= _MIN_RESAMPLED and sizes.max() <= len(survey) / 2:
            return group
    group, located = points(survey).copy(), survey.has_position
    if located.any() and (stretch := walks(survey[located])) is not None:
        group[located] = len(survey) + stretch
    if not located.all() and (visit := visits(survey)).max() < len(survey) / 2:  # else shuffled
        group[~located] = 2 * len(survey) + visit[~located]
    return group


def _hashes(readings: SparseRows) -> Indices:
    """Return a 64-bit hash of each scan's APs and levels."""
    cells = readings.columns.astype(np.uint64) << np.uint64(32) | readings.values.view(np.uint32)
    for _ in range(2):
        cells *= np.uint64(0x9E3779B97F4A7C15)
        cells ^= cells >> np.uint64(29)
    totals = np.concatenate([np.zeros(1, np.uint64), np.cumsum(cells)])
    return np.diff(totals[readings.starts]).view(np.int64)


def _stretches(steps: Doubles, times: Doubles | None) -> Indices:
    """End a walk at each jump or pause, and cut each walk into stretches of equal length."""
    ends = steps > max(_JUMP_METRES, 3 * np.median(steps))
    if times is not None and not np.isnan(pauses := abs(np.diff(times))).all():
        ends |= pauses > max(_PAUSE_SECONDS, 3 * np.nanmedian(pauses))
    walk, walked = np.append(0, np.cumsum(ends)), np.append(0, steps * ~ends)
    distance = np.cumsum(walked)
    usual = _STRETCH_METRES * (2 if np.median(steps) < _SLOW_STEP_METRES else 1)
    longest = min(usual, distance[-1] / _MIN_STRETCHES) + 1e-6
    lengths = np.bincount(walk, walked) + 1e-6
    progress = (distance - distance[np.searchsorted(walk, walk)]) / lengths[walk]
    part = np.floor(progress * np.maximum(np.round(lengths / longest), 1)[walk])
    return group_rows(walk, part, size=len(walk))
