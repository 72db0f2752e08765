"""What all of the users' methods share: the scans that they get, and the scoring of their fixes."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from fastloc.base.arrays import Array, Bools, Doubles, SparseRows, spans
from fastloc.base.errors import InputError
from fastloc.study.accuracy.outcomes import is_given
from fastloc.survey import fields
from fastloc.survey.places import Frame, Places
from fastloc.survey.survey import Survey

_MAX_COORDINATE = 1e30  # above it, the square of an error can overflow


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
        if (largest := np.nan_to_num(abs(fixes.position), posinf=np.inf).max()) > _MAX_COORDINATE:
            raise InputError(f"it gave a coordinate of {largest:g}; check that its fit converged")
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
    """Work out each floor, height and building that a method left out, where its position tells.

    Otherwise a method would gain by leaving them out, as it could not get them wrong.
    """
    assert fixes.position is not None
    assert surveyed.position is not None
    located, heights = is_given(fixes.position), floor_heights(surveyed)
    floors, levels = np.array([*heights]), np.array([*heights.values()])
    gaps = np.full(len(located), np.nan)
    z = fixes.position[:, 2] if fixes.position.shape[1] == 3 else gaps
    floor = gaps if fixes.floor is None else fixes.floor
    if heights:
        floor = np.where(~is_given(floor) & is_given(z), floors[nearest(z, levels)], floor)
        z = np.where(~is_given(z) & is_given(floor), levels[nearest(floor, floors)], z)
    position = fixes.position[:, :2]
    if surveyed.position.shape[1] == 3:
        z = np.where(is_given(z), z, np.nanmean(surveyed.position[:, 2]))
        position = np.column_stack([position, np.where(located, z, np.nan)])
    fixes = fixes._replace(position=position, floor=floor if is_given(floor).any() else None)
    if surveyed.building is None:
        return fixes
    building = np.full(len(located), None) if fixes.building is None else fixes.building.copy()
    missing = located & ~is_given(building)
    building[missing] = _nearest_buildings(position[missing], floor[missing], surveyed, frame)
    return fixes._replace(building=building)


def _nearest_buildings(position: Doubles, floor: Doubles, surveyed: Places, frame: Frame) -> Array:
    """Return the building of the nearest surveyed place, on the same floor if one is given."""
    assert surveyed.position is not None
    places = surveyed.take(is_given(surveyed.position))
    assert places.position is not None
    assert places.building is not None
    references, queries = frame.to_metres(places.position), frame.to_metres(position)
    chosen = KDTree(references).query(queries)[1]
    if places.floor is not None:
        for number in np.intersect1d(floor, places.floor):
            candidates, rows = np.flatnonzero(places.floor == number), floor == number
            chosen[rows] = candidates[KDTree(references[candidates]).query(queries[rows])[1]]
    return np.asarray(places.building[chosen])
