"""What RADAR, Horus, Rice and COMPASS share: each AP's mean and spread at each place."""

from typing import NamedTuple, Self

import numpy as np

from fastloc.base.arrays import Doubles, Indices, SparseRows, spans
from fastloc.compiler.steps import GaussianMap, TopK
from fastloc.survey.places import Places
from fastloc.survey.survey import Survey

_LEAST_SIGMA = 1.0


class RadioMap(NamedTuple):
    """Statistics over the scans that heard the AP. `sigmas` follows `means`' cells."""

    places: Places
    means: SparseRows
    sigmas: Doubles

    @classmethod
    def of(cls, survey: Survey) -> Self:
        readings, place = survey.readings, survey.place_index[survey.readings.rows]
        shape = survey.places.size, readings.width
        keys, cell = np.unique(place * shape[1] + readings.columns, return_inverse=True)
        counts = np.bincount(cell)
        means = np.bincount(cell, readings.values) / counts
        sigmas = np.sqrt(np.bincount(cell, (readings.values - means[cell]) ** 2) / counts)
        rows, columns = np.divmod(keys, shape[1])
        return cls(
            survey.places,
            SparseRows.from_cells(rows, columns, means, shape),
            np.maximum(sigmas, _LEAST_SIGMA),
        )

    def take(self, rows: Indices) -> Self:
        cells = spans(self.means.starts[rows], self.means.lengths[rows])
        return type(self)(self.places.take(rows), self.means.take(rows), self.sigmas[cells])

    def for_vote(self, k: int) -> tuple[Self, TopK]:
        """The map and the choice for `k` equal votes.

        A place without coordinates is a whole zone in one row, which any zone of many points would
        outvote. It gets half of the votes, so that it wins just when it is the nearest.
        """
        position, size = self.places.position, self.places.size
        is_zone = np.ones(size, bool) if position is None else np.isnan(position[:, 0])
        if k == 1 or not is_zone.any():
            return self, TopK(self.places, k)
        repeated = self.take(np.repeat(np.arange(size), np.where(is_zone, k // 2, 1)))
        return repeated, TopK(repeated.places, k - k % 2)

    def gaussians(self, top_k: TopK, floor: float) -> GaussianMap:
        """A normal density for each cell. No reading's density counts as less than `floor`."""
        peaks = -np.log(self.sigmas * np.sqrt(2 * np.pi) * floor)
        return GaussianMap(self.means, self.sigmas, peaks, top_k)
