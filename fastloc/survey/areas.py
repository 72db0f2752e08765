"""A survey as a map of areas, and the measure by which scans are matched to them."""

from typing import NamedTuple, Self

import numpy as np

from fastloc.base.arrays import Array, Doubles, Floats, Indices, SparseRows
from fastloc.base.limits import WEAKEST_DBM
from fastloc.survey.metrics import IPIN_METRES_A_FLOOR
from fastloc.survey.places import group_rows
from fastloc.survey.survey import Survey

MAX_APS = 4096  # the tables here are dense, so they hold only the APs that are heard most

_MARGIN_DB = 12  # from the weakest levels down to the noise floor, for devices that read low
_RANGE_DB = 100
_MAX_SAMPLED = 10_000
_FAR_METRES = 1e4  # between buildings, and between zones that have no coordinates


class AreaMap(NamedTuple):
    """How often and how strongly each AP was heard in each area."""

    aps: Indices  # the survey's column for each column here
    rate: Floats  # (n_areas, n_aps): the fraction of scans that heard the AP
    level: Floats  # (n_areas, n_aps): its mean dBm in those scans, or NaN
    noise_floor: float  # dBm

    @classmethod
    def of(cls, readings: SparseRows, area: Indices) -> Self:
        """Average the scans of each area."""
        aps = _most_heard(readings)
        shape = area.max() + 1, len(aps)
        kept = _select_columns(readings, aps)
        cells = area[kept.rows] * len(aps) + kept.columns
        counts = np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
        totals = np.bincount(cells, kept.values, np.prod(shape)).reshape(shape)
        # Half a scan more, since an AP that one scan of one heard is not heard for certain.
        rate = counts / (np.bincount(area)[:, None] + 0.5)
        level = totals / np.where(counts, counts, np.nan)
        floor = noise_floor_of(readings.values)
        return cls(aps, rate.astype(np.float32), level.astype(np.float32), floor)

    @property
    def strengths(self) -> Floats:
        """Each area's mean fingerprint, on the scale of `strength`."""
        return self.rate * strength(self.level, self.noise_floor)


def split_into_areas(survey: Survey, count: int) -> Indices:
    """Give each scan one of at most `count` areas, whose centres are spread evenly."""
    points = place_coordinates(survey)
    area, distance = np.zeros(len(points), np.int64), np.full(len(points), np.inf)
    for number in range(count):
        to_centre = np.square(points - points[distance.argmax()]).sum(axis=1)
        area[to_centre < distance] = number
        distance = np.minimum(distance, to_centre)
        if not distance.any():
            break
    return area[survey.place_index]


def place_coordinates(survey: Survey) -> Doubles:
    """Each place as a point in metres, with further axes for its floor, building and zone."""
    position, zone, floor, building = places = survey.places
    metres = np.full((places.size, 2), np.nan)
    if position is not None:
        metres = survey.frame.to_metres(position)[:, :2]
    unplaced = np.isnan(metres[:, 0])
    zones = (1 + group_rows(zone, size=places.size)) * unplaced
    apart = _FAR_METRES * np.column_stack([group_rows(building, size=places.size), zones])
    height = np.zeros(places.size) if floor is None else IPIN_METRES_A_FLOOR * floor
    return np.column_stack([np.nan_to_num(metres), np.nan_to_num(height), apart])


def _most_heard(readings: SparseRows) -> Indices:
    """The columns that have readings, up to MAX_APS of them, in order."""
    counts = np.bincount(readings.columns, minlength=readings.width)
    return np.sort(np.argsort(-counts, kind="stable")[: min(MAX_APS, np.count_nonzero(counts))])


def _select_columns(readings: SparseRows, columns: Indices) -> SparseRows:
    new_column = np.full(readings.width, -1)
    new_column[columns] = np.arange(len(columns))
    return readings.renumber(new_column, len(columns))


def noise_floor_of(levels: Array) -> float:
    """A level in dBm that is clearly below these. It is about -105 for Wi-Fi."""
    sample = levels[:: len(levels) // _MAX_SAMPLED + 1]
    return float(np.percentile(sample, 1)) - _MARGIN_DB if len(sample) else WEAKEST_DBM


def strength(levels: Array, noise_floor: float) -> Floats:
    """Levels on a scale from 0 for unheard to about 1, on which strong APs count most."""
    above_floor = np.fmax(levels - noise_floor, 0).astype(np.float32)
    strengths: Floats = np.square(above_floor / _RANGE_DB)
    return strengths


def level_of(strengths: Array, noise_floor: float) -> Array:
    """The inverse of `strength`."""
    return np.asarray(noise_floor + _RANGE_DB * np.sqrt(strengths.clip(min=0)))


def mismatch(first: Floats, second: Floats) -> Floats:
    """For each pair of rows, 0 if their strengths are equal and 1 if they share no AP."""
    squares = np.square(first).sum(axis=1)[:, None] + np.square(second).sum(axis=1)
    distances: Floats = (1 - 2 * (first @ second.T) / (squares + 1e-12)).clip(min=0)
    return distances
