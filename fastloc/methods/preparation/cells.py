"""Where a survey's places lie: which are neighbours, and how to merge them into fewer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from fastloc.base.arrays import Doubles, Indices
from fastloc.survey.places import Places, group_rows
from fastloc.survey.survey import Survey

MAX_CELLS = 1 << 16

_APART = 1e8  # metres between storeys, and around a place that has no coordinates
_MOST_NEIGHBOURS = 24
_LEAST_SHARE = 0.004


@dataclass(frozen=True)
class Cells:
    """Places in an order that keeps neighbours together, which makes a map's tiles full."""

    places: Places
    metres: Doubles  # (places, 2 or 3), NaN without coordinates
    of_scan: Indices  # each scan's place

    @classmethod
    def of(cls, survey: Survey, most: int) -> Self:
        """Nearby places are merged until at most `most` are left, but never across labels."""
        places = survey.places
        metres = np.full((places.size, 2), np.nan)
        if places.position is not None:
            metres = survey.frame.to_metres(places.position)
            places = places._replace(position=survey.frame.unwrap(places.position))
        fine = cls(places, metres, survey.place_index)
        merged = fine._merge(fine._cells(most)) if places.size > most else fine
        return merged._merge(np.argsort(KDTree(merged.points, leafsize=4).indices))

    def __len__(self) -> int:
        return len(self.metres)

    @cached_property
    def points(self) -> Doubles:
        """Coordinates in which only places on one storey are near each other."""
        storey = group_rows(self.places.building, self.places.floor, size=len(self))
        island = np.where(np.isnan(self.metres[:, 0]), -1 - np.arange(len(self)), storey)
        return np.column_stack([np.nan_to_num(self.metres), island * _APART])

    @cached_property
    def spacing(self) -> float:
        """The typical distance from a place to its three nearest."""
        gaps = self.neighbours(4)[0][:, 1:]
        gaps = gaps[np.isfinite(gaps) & (gaps > 0)]
        return float(np.median(gaps)) if len(gaps) else 1.0

    def neighbours(self, count: int) -> tuple[Doubles, Indices]:
        """The distances to each place's nearest, itself among them, and which they are.

        Where there are too few, the place stands in at an infinite distance.
        """
        tree = KDTree(self.points)
        gaps, nearest = tree.query(self.points, count, distance_upper_bound=_APART / 2)
        return gaps, np.where(np.isfinite(gaps), nearest, np.arange(len(self))[:, None])

    def smoother(self, reach: float) -> csr_array:
        """(places, places) shares that add up to 1 a row, and fade over `reach` spacings."""
        gaps, nearest = self.neighbours(_MOST_NEIGHBOURS)
        shares = np.exp(-gaps / (reach * self.spacing))
        shares *= shares > _LEAST_SHARE * shares.sum(axis=1, keepdims=True)
        shares /= shares.sum(axis=1, keepdims=True)
        rows, ranks = np.nonzero(shares)
        cells = shares[rows, ranks].astype(np.float32), (rows, nearest[rows, ranks])
        return csr_array(cells, shape=(len(self), len(self)))

    def _cells(self, most: int) -> Indices:
        """Number the places by the cells of a grid that is just coarse enough."""
        places = self.places
        label = group_rows(places.building, places.floor, places.zone, size=len(self))
        offsets = self.metres - np.fmin.reduce(self.metres)
        side, extent = self.spacing, np.nan_to_num(offsets).max()
        while True:
            cell = group_rows(label, *np.floor(offsets / side).T, size=len(self))
            excess = (cell.max() + 1) / most
            if excess <= 1 or side > extent:
                return cell
            side *= max(excess**0.5, 1.03)

    def _merge(self, group: Indices) -> Self:
        def means(table: Doubles) -> Doubles:
            totals = np.column_stack([np.bincount(group, column) for column in table.T])
            return totals / np.bincount(group)[:, None]

        places = self.places.take(np.unique(group, return_index=True)[1])
        if self.places.position is not None:
            places = places._replace(position=means(self.places.position))
        return type(self)(places, means(self.metres), group[self.of_scan])
