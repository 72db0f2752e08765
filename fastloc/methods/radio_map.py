"""The radio map of RADAR, Horus, Rice and COMPASS: each AP's mean and deviation at each place."""

from typing import NamedTuple, Self

import numpy as np

from fastloc.base.arrays import Doubles, Indices, SparseRows, spans
from fastloc.compiler.steps import GaussianMap, TopK
from fastloc.survey.places import Places
from fastloc.survey.survey import Survey

_MIN_SIGMA = 1.0


class RadioMap(NamedTuple):
    """The statistics of each AP at each place, over the scans that heard that AP.

    Attributes
    ----------
    places : Places
        The place of each row.
    means : SparseRows of shape (n_places, n_aps)
        The mean levels in dBm. An AP that a place never heard has no cell.
    sigmas : ndarray of shape (n_cells,)
        The standard deviation for each cell of `means`, at least 1 dB.
    """

    places: Places
    means: SparseRows
    sigmas: Doubles

    @classmethod
    def of(cls, survey: Survey) -> Self:
        """Compute the radio map of a survey."""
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
            np.maximum(sigmas, _MIN_SIGMA),
        )

    def take(self, rows: Indices) -> Self:
        """Return a map of the places with these indices."""
        cells = spans(self.means.starts[rows], self.means.lengths[rows])
        return type(self)(self.places.take(rows), self.means.take(rows), self.sigmas[cells])

    def for_vote(self, k: int) -> tuple[Self, TopK]:
        """Return the map and the top-k rule for a vote of the `k` best places.

        A zone without coordinates has only one row, so a zone with many points would always
        outvote it. Its row is therefore repeated k / 2 times. It then wins exactly when it is the
        best match.
        """
        position, size = self.places.position, self.places.size
        is_zone = np.ones(size, bool) if position is None else np.isnan(position[:, 0])
        if k == 1 or not is_zone.any():
            return self, TopK(self.places, k)
        repeated = self.take(np.repeat(np.arange(size), np.where(is_zone, k // 2, 1)))
        return repeated, TopK(repeated.places, k - k % 2)

    def gaussians(self, top_k: TopK, floor: float) -> GaussianMap:
        """Return a Gaussian for each cell. A density below `floor` is raised to `floor`."""
        peaks = -np.log(self.sigmas * np.sqrt(2 * np.pi) * floor)
        return GaussianMap(self.means, self.sigmas, peaks, top_k)
