"""Laying out features' cuts as columns of one-byte codes (runtime/floc_codes.h)."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from fastloc.base.arrays import Array, Bools, Doubles, Indices, starts_of
from fastloc.compiler.writer import Member, Writer, in_tiles

MOST_CUTS = 255
_GRID_LIMIT = 1 << 21
_GRID_SCALES = (1, 2, 4, 16, 256)
_COLUMN = np.dtype(
    [("feature", "<u4"), ("scale", "<f4"), ("first", "<i4"), ("cuts", "<u2"), ("nan_code", "<u2")]
)


class Thresholds(NamedTuple):
    """Distinct cuts, sorted by these three fields in turn."""

    feature: Indices
    nan_goes_right: Bools
    value: Doubles


class BinMapper(NamedTuple):
    columns: Array
    searched_cuts: Doubles
    column_of_cut: Indices
    code_of_cut: Indices  # a value is at most the cut when its code is at most this

    @classmethod
    def of(cls, cuts: Thresholds, grids: bool = True) -> Self:
        """With `grids` false, a code counts only the given cuts, and so can serve as a bin."""
        group = np.cumsum(np.diff(2 * cuts.feature + cuts.nan_goes_right, prepend=-1) > 0) - 1
        group_starts = starts_of(np.bincount(group))
        scale = _grid_scales(cuts.value, group_starts)[group] * grids
        on_grid = scale > 0

        rank = np.arange(len(group)) - group_starts[group]
        step = (np.where(on_grid, cuts.value, 0) * scale).astype(np.int64)
        code = np.where(on_grid, step - step[group_starts[group]], rank % MOST_CUTS)
        column = np.cumsum(code == 0) - 1
        firsts = starts_of(np.bincount(column))
        first, last = firsts[:-1], firsts[1:] - 1

        columns = np.zeros(len(first), _COLUMN)
        columns["feature"], columns["scale"] = cuts.feature[first], scale[first]
        columns["first"] = np.where(on_grid, step, np.cumsum(~on_grid) - 1)[first]
        columns["cuts"] = code[last] + 1
        columns["nan_code"] = columns["cuts"] * cuts.nan_goes_right[first]
        return cls(columns, cuts.value[~on_grid], column, code)

    def record(self, writer: Writer, n_features: int, fill: ArrayLike) -> Member:
        """Its floc_coder. An absent feature counts as `fill`: one number, or one for each."""
        feature = self.columns["feature"]
        absent = self._codes(np.broadcast_to(np.asarray(fill, float), n_features)[feature])
        return (
            writer.array(self.columns, _COLUMN),
            writer.array(starts_of(np.bincount(feature, minlength=n_features)), "<u4"),
            writer.array(self.searched_cuts, "<f8"),
            writer.array(in_tiles(absent if len(absent) else [0]), "u1"),
        )

    def _codes(self, values: Doubles) -> Array:
        """The code of one value for each column."""
        scale, first, cuts = (self.columns[name] for name in ("scale", "first", "cuts"))
        with np.errstate(invalid="ignore"):
            on_grid = np.clip(np.ceil(values * scale) - first, 0, cuts)
        searched = self.column_of_cut[scale[self.column_of_cut] == 0]
        below = np.bincount(searched, self.searched_cuts < values[searched], len(values))
        codes = np.where(scale > 0, on_grid, below)
        return np.where(np.isnan(values), self.columns["nan_code"], codes)


def _grid_scales(values: Doubles, starts: Indices) -> Indices:
    """For each group, the least scale that makes its cuts whole and fits one column, or 0."""
    scales = np.zeros(len(starts) - 1, np.int64)
    bounded = np.clip(values, -2 * _GRID_LIMIT, 2 * _GRID_LIMIT)
    for scale in reversed(_GRID_SCALES):
        steps = bounded * scale
        misfits = starts_of((steps != np.floor(steps)) | (np.abs(steps) > _GRID_LIMIT))
        narrow = steps[starts[1:] - 1] - steps[starts[:-1]] < MOST_CUTS
        scales[narrow & (np.diff(misfits[starts]) == 0)] = scale
    return scales
