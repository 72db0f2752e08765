"""Map feature values to one-byte bins (runtime/core/floc_bins.h).

A value's bin is the number of thresholds below it. A column holds up to 255 thresholds of one
feature. If they lie on a regular grid, the runtime computes the bin. Otherwise it searches.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from fastloc.base.arrays import Array, Bools, Doubles, Indices, starts_of
from fastloc.compiler.records import BIN_MAPPER, COLUMN, Record, record
from fastloc.compiler.writer import Writer, pad_to_tiles

MAX_THRESHOLDS = 255  # in one column
GRID_LIMIT = 1 << 21
_GRID_SCALES = (1, 2, 4, 16, 256)


class Thresholds(NamedTuple):
    """Distinct thresholds, sorted by feature, then those that send NaN right, then by value."""

    feature: Indices
    nan_goes_right: Bools
    value: Doubles


class BinMapper(NamedTuple):
    """The columns that hold a set of thresholds, and the position of each threshold in them."""

    columns: Array  # of COLUMN
    off_grid: Doubles  # the thresholds that the runtime must search
    column_of_threshold: Indices
    bin_of_threshold: Indices  # value <= threshold exactly when the value's bin is at most this

    @classmethod
    def of(cls, thresholds: Thresholds, use_grids: bool = True) -> Self:
        """Assign thresholds to columns.

        A grid has a bin for every grid point, even for those that are not thresholds. Set
        `use_grids` to false when the bins must be consecutive, as they must to index a table.
        """
        feature, nan_goes_right, value = thresholds
        # NaN has one bin if it goes right at the lower thresholds and left at the higher ones.
        starts_group = np.diff(feature, prepend=-1) > 0
        starts_group[1:] |= value[1:] <= value[:-1]
        group = np.cumsum(starts_group) - 1
        group_starts = starts_of(np.bincount(group))
        scale = _grid_scales(value, group_starts)[group] * use_grids
        on_grid = scale > 0

        rank = np.arange(len(group)) - group_starts[group]
        step = (np.where(on_grid, value, 0) * scale).astype(np.int64)
        bins = np.where(on_grid, step - step[group_starts[group]], rank % MAX_THRESHOLDS)
        column = np.cumsum(bins == 0) - 1
        firsts = starts_of(np.bincount(column))
        first, last = firsts[:-1], firsts[1:] - 1

        columns = np.zeros(len(first), COLUMN)
        columns["feature"], columns["scale"] = feature[first], scale[first]
        columns["first"] = np.where(on_grid, step, np.cumsum(~on_grid) - 1)[first]
        columns["n_thresholds"] = bins[last] + 1
        columns["nan_bin"] = np.maximum.reduceat((bins + 1) * nan_goes_right, first)
        return cls(columns, value[~on_grid], column, bins)

    def to_record(self, writer: Writer, n_features: int, fill: ArrayLike, spare: int = 0) -> Record:
        """Write the arrays. An absent feature gets the bin of `fill`, a scalar or (n_features,).

        `spare` zeros follow the thresholds, for a kernel that loads whole vectors.
        """
        feature = self.columns["feature"]
        defaults = self._bins(np.broadcast_to(np.asarray(fill, float), n_features)[feature])
        first_columns = starts_of(np.bincount(feature, minlength=n_features))
        return record(
            BIN_MAPPER,
            columns=writer.array(self.columns, COLUMN),
            first_columns=writer.array(first_columns, "<u4"),
            thresholds=writer.array(np.pad(self.off_grid, (0, spare)), "<f8"),
            default_bins=writer.array(pad_to_tiles(defaults if len(defaults) else [0]), "u1"),
        )

    def _bins(self, values: Doubles) -> Array:
        """Bin one value in each column."""
        scale, first, count = (self.columns[name] for name in ("scale", "first", "n_thresholds"))
        with np.errstate(invalid="ignore"):
            on_grid = np.clip(np.ceil(values * scale) - first, 0, count)
        searched = self.column_of_threshold[scale[self.column_of_threshold] == 0]
        below = np.bincount(searched, self.off_grid < values[searched], len(values))
        bins = np.where(scale > 0, on_grid, below)
        return np.where(np.isnan(values), self.columns["nan_bin"], bins)


def _grid_scales(values: Doubles, starts: Indices) -> Indices:
    """For each group, the smallest scale that makes its thresholds integers in one column, or 0."""
    scales = np.zeros(len(starts) - 1, np.int64)
    bounded = np.clip(values, -2 * GRID_LIMIT, 2 * GRID_LIMIT)
    for scale in reversed(_GRID_SCALES):
        steps = bounded * scale
        off_grid = starts_of((steps != np.floor(steps)) | (np.abs(steps) > GRID_LIMIT))
        narrow = steps[starts[1:] - 1] - steps[starts[:-1]] < MAX_THRESHOLDS
        scales[narrow & (np.diff(off_grid[starts]) == 0)] = scale
    return scales
