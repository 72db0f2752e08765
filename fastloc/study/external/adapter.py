"""What all of the users' methods share: the scans that they get, and the scoring of their fixes."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from fastloc.base.arrays import Array, Bools, Doubles, SparseRows, spans
from fastloc.study.accuracy.outcomes import is_given
from fastloc.survey import fields
from fastloc.survey.places import Frame, Places
from fastloc.survey.survey import Survey

_FLOOR_GAP = 1e6  # metres; makes every place on the right floor nearer than any other


class PlainFixes(NamedTuple):
    """The fields of `Fixes` that a study reads."""

    known: Bools
    position: Array | None
    zone: Array | None
    floor: Array | None
    building: Array | None
    radius: Array | None = None


class Adapter(ABC):
    """Gives a user's method the interface of a `Model`, so that both are scored the same way."""

    def __init__(self, survey: Survey) -> None:
        self.aps, self.degrees, self.frame = survey.aps, survey.degrees, survey.frame
        self.places = survey[survey.has_position | survey.has_zone].places

    @property
    def size(self) -> int | None:
        """The size of the model in bytes, if that is known."""
        return None

    def locate_many(self, scans: Survey, /, *, window: int = 1) -> PlainFixes:
        """Locate each window of a survey."""
        fixes = self._locate_windows(scans, window)
        if fixes.position is None or self.places.position is None:
            return fixes
        return _completed(fixes, self.places, self.frame)

    def queries(self, scans: Survey, window: int) -> tuple[Survey, Bools]:
        """Return the mean of each window that heard a known AP, and which windows those are.

        The true places are left out, so that no method can read them.
        """
        firsts, ends = scans.windows(window)
        members = scans.with_aps(self.aps).readings.take(spans(firsts, ends - firsts))
        rows = np.repeat(np.arange(len(firsts)), ends - firsts)[members.rows]
        shape = len(firsts), members.width
        means = SparseRows.from_cells(rows, members.columns, members.values, shape)
        hidden = dict.fromkeys(Places._fields)
        heard = means.lengths > 0
        return scans[firsts].replace(rss=means, aps=self.aps, notes=(), **hidden)[heard], heard

    @abstractmethod
    def _locate_windows(self, scans: Survey, window: int) -> PlainFixes: ...


def with_gaps(fixes: PlainFixes, located: Bools) -> PlainFixes:
    """Return a fix for every window, given those of the `located` ones. The others are empty."""
    rows = np.where(located, np.cumsum(located) - 1, -1)
    padded = [fields.join([field, None], [len(fixes.known), 1]) for field in fixes[1:]]
    known = np.append(fixes.known, False)[rows]
    return PlainFixes(known, *(None if field is None else field[rows] for field in padded))


def floor_heights(places: Places) -> dict[float, float]:
    """Return the typical height of each floor. It is empty unless heights tell floors apart."""
    if places.floor is None or places.position is None or places.position.shape[1] < 3:
        return {}
    usable = is_given(places.floor) & is_given(places.position)
    floor, z = places.floor[usable], places.position[usable, 2]
    heights = {number: float(np.median(z[floor == number])) for number in np.unique(floor).tolist()}
    return heights if len(set(heights.values())) == len(heights) else {}


def nearest(values: Doubles, choices: Doubles) -> Array:
    """Return the index of the nearest choice for each value."""
    return np.asarray(np.abs(values[:, None] - choices).argmin(axis=1))


def _completed(fixes: PlainFixes, surveyed: Places, frame: Frame) -> PlainFixes:
    """Work out the floor, height and building that a method left out, where its position tells.

    Otherwise a method would gain by leaving them out, as it could not get them wrong.
    """
    assert fixes.position is not None
    assert surveyed.position is not None
    position, floor, building = fixes.position, fixes.floor, fixes.building
    located, heights = is_given(position), floor_heights(surveyed)
    floors, levels = np.array([*heights]), np.array([*heights.values()])
    if floor is None and heights and position.shape[1] == 3:
        floor = np.where(located, floors[nearest(position[:, 2], levels)], np.nan)
    if position.shape[1] < surveyed.position.shape[1]:
        z = np.full(len(position), np.nanmean(surveyed.position[:, 2]))
        if floor is not None and heights:
            z = np.where(is_given(floor), levels[nearest(floor, floors)], z)
        position = np.column_stack([position, np.where(located, z, np.nan)])
    position = position[:, : surveyed.position.shape[1]]
    if building is None and surveyed.building is not None:
        places = surveyed.take(is_given(surveyed.position))
        assert places.position is not None
        assert places.building is not None
        points = [frame.to_metres(each) for each in (places.position, position)]
        if floor is not None and places.floor is not None:
            points = [
                np.c_[p, _FLOOR_GAP * f] for p, f in zip(points, (places.floor, floor), strict=True)
            ]
        references, queries = map(np.nan_to_num, points)
        building = places.building[KDTree(references).query(queries)[1]]
        building[~located] = None
    return fixes._replace(position=position, floor=floor, building=building)
