"""Cells: a survey's places, with nearby ones merged if there are too many."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from fastloc.base.arrays import Doubles, Indices
from fastloc.compiler.records import TILE
from fastloc.survey.places import Places, group_rows
from fastloc.survey.survey import Survey

_APART = 1e8  # metres between floors, and around a place that has no coordinates
_MOST_NEIGHBOURS = 24
_LEAST_SHARE = 0.004


@dataclass(frozen=True)
class Cells:
    """The cells of a survey, in an order in which each run of 16 lies close together."""

    places: Places
    metres: Doubles  # (places, 2 or 3), NaN without coordinates
    of_scan: Indices  # each scan's cell

    @classmethod
    def of(cls, survey: Survey, most: int) -> Self:
        """Nearby places are merged until at most `most` are left, but never across labels."""
        places = survey.places
        metres = np.full((places.size, 2), np.nan)
        if places.position is not None:
            metres = survey.frame.to_metres(places.position)
            places = places._replace(position=survey.frame.unwrap(places.position))
        fine = cls(places, metres, survey.place_index)
        merged = fine._merge(fine._clusters(most)) if places.size > most else fine
        return merged._merge(np.argsort(_tile_order(merged.points, np.arange(len(merged)))))

    def __len__(self) -> int:
        return len(self.metres)

    @cached_property
    def points(self) -> Doubles:
        """Coordinates in which only places on one floor are near each other."""
        floor = group_rows(self.places.building, self.places.floor, size=len(self))
        island = np.where(np.isnan(self.metres[:, 0]), -1 - np.arange(len(self)), floor)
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

    def averager(self, scan_weights: Doubles | None = None) -> csr_array:
        """Weights of shape (n_cells, n_scans) that give each cell the mean of its scans."""
        weights = np.ones(len(self.of_scan)) if scan_weights is None else scan_weights
        shares = weights / np.bincount(self.of_scan, weights)[self.of_scan]
        return csr_array((shares.astype(np.float32), (self.of_scan, np.arange(len(shares)))))

    def _clusters(self, most: int) -> Indices:
        """Start with a cluster for each label, and keep halving those that are most spread out."""
        places, metres = self.places, np.nan_to_num(self.metres)
        unplaced = np.isnan(self.metres[:, 0]).astype(float)
        cluster = group_rows(places.building, places.floor, places.zone, unplaced, size=len(self))
        while (count := cluster.max() + 1) < most:
            offsets = metres - _means(metres, cluster)[cluster]
            scatter = _means(offsets**2, cluster) * np.bincount(cluster)[:, None]
            widest = scatter.max(axis=1)
            chosen = np.argsort(-widest, kind="stable")[: most - count]
            chosen = chosen[widest[chosen] > max(widest.max() / 2, 1e-9)]
            if not len(chosen):
                break
            half = np.arange(count)
            half[chosen] = count + np.arange(len(chosen))
            is_past_mean = offsets[np.arange(len(self)), scatter.argmax(axis=1)[cluster]] > 0
            cluster = np.where(is_past_mean, half[cluster], cluster)
        return cluster

    def _merge(self, group: Indices) -> Self:
        places = self.places.take(np.unique(group, return_index=True)[1])
        if self.places.position is not None:
            places = places._replace(position=_means(self.places.position, group))
        return type(self)(places, _means(self.metres, group), group[self.of_scan])


def _means(table: Doubles, group: Indices) -> Doubles:
    totals = np.column_stack([np.bincount(group, column) for column in table.T])
    return totals / np.bincount(group)[:, None]


def _tile_order(points: Doubles, rows: Indices) -> Indices:
    """Sort the rows as in a k-d tree whose leaves are whole tiles of neighbours."""
    rows = rows[np.argsort(points[rows, np.ptp(points[rows], axis=0).argmax()], kind="stable")]
    if len(rows) <= TILE:
        return rows
    middle = -(-len(rows) // (2 * TILE)) * TILE
    return np.concatenate([_tile_order(points, rows[:middle]), _tile_order(points, rows[middle:])])
