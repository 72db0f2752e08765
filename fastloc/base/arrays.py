"""Aliases for array types, and the sparse table that holds readings and features."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastloc.base.errors import UnsuitableError
from fastloc.base.limits import MAX_DENSE_CELLS

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Doubles = NDArray[np.float64]
Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Indices = NDArray[np.int64]
Labels = NDArray[np.object_]


def unmasked(values: Any) -> Any:
    """Replace the masked cells of a masked array with NaN. Return any other value unchanged."""
    is_masked = isinstance(values, np.ndarray) and hasattr(values, "mask")  # numpy.ma loads slowly
    return np.ma.filled(values.astype(float), np.nan) if is_masked else values


def real_numbers(values: Any) -> Array:
    """Return an aligned, contiguous array for native code: float32 if given, else float64."""
    array = np.asarray(unmasked(values))
    if array.dtype.kind not in "biufO":
        raise TypeError(f"their type is {array.dtype}")
    return np.require(array, np.float32 if array.dtype == np.float32 else np.float64, ["C", "A"])


def spans(starts: Indices, lengths: Indices) -> Indices:
    """Concatenate `range(start, start + length)` for each start and length."""
    cells: Indices = np.repeat(starts - starts_of(lengths)[:-1], lengths)
    cells += np.arange(len(cells))
    return cells


def starts_of(lengths: Array) -> Indices:
    """Return the offsets of consecutive segments: 0, then the running sum of `lengths`."""
    return np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))


class SparseRows(NamedTuple):
    """A table in compressed sparse row (CSR) form. An absent cell means NaN, not 0.

    Within a row, the columns are sorted and distinct.

    Attributes
    ----------
    starts : ndarray of shape (n_rows + 1,)
        Row `i` has the cells from `starts[i]` to `starts[i + 1]`.
    columns : ndarray of shape (n_cells,)
        The column of each cell.
    values : ndarray of shape (n_cells,)
        The value of each cell.
    width : int
        The number of columns.
    """

    starts: Indices
    columns: Ints
    values: Floats
    width: int

    @classmethod
    def from_dense(cls, table: Array) -> Self:
        """Keep the cells that are not NaN in an array of shape (n_rows, n_columns)."""
        present = ~np.isnan(table)
        cells = np.flatnonzero(present)
        columns = (cells % max(table.shape[1], 1)).astype(np.int32)
        values = table.ravel()[cells].astype(np.float32, copy=False)
        return cls(starts_of(present.sum(axis=1)), columns, values, table.shape[1])

    @classmethod
    def from_cells(cls, rows: Array, columns: Array, values: Array, shape: tuple[int, int]) -> Self:
        """Build a table from cells in any order. Duplicate cells are averaged."""
        height, width = shape
        keys = rows.astype(np.int64) * width + columns
        if not (keys[1:] > keys[:-1]).all():
            order = np.argsort(keys, kind="stable")
            keys = keys[order]
            firsts = np.flatnonzero(np.diff(keys, prepend=-1))
            totals = np.add.reduceat(values[order].astype(np.float64), firsts)
            values = totals / np.diff(firsts, append=len(keys))
            rows, columns = np.divmod(keys[firsts], width)
        starts = starts_of(np.bincount(rows, minlength=height))
        return cls(starts, columns.astype(np.int32), values.astype(np.float32), width)

    @property
    def height(self) -> int:
        """The number of rows."""
        return len(self.starts) - 1

    @property
    def lengths(self) -> Indices:
        """The number of cells in each row, of shape (n_rows,)."""
        return np.diff(self.starts)

    @property
    def rows(self) -> Indices:
        """The row of each cell, of shape (n_cells,)."""
        return np.repeat(np.arange(self.height), self.lengths)

    def largest_columns(self) -> Indices:
        """Return each row's argmax: the first column in a tie, and 0 for an empty row."""
        filled = self.lengths > 0
        largest = np.maximum.reduceat(self.values, self.starts[:-1][filled])
        at_largest = np.flatnonzero(self.values == np.repeat(largest, self.lengths[filled]))
        columns = np.zeros(self.height, np.int64)
        columns[filled] = self.columns[
            at_largest[at_largest.searchsorted(self.starts[:-1][filled])]
        ]
        return columns

    def take(self, rows: Indices) -> Self:
        """Return a table of the rows with these indices."""
        lengths = self.starts[rows + 1] - self.starts[rows]
        cells = spans(self.starts[rows], lengths)
        return type(self)(starts_of(lengths), self.columns[cells], self.values[cells], self.width)

    def keep(self, kept: Bools) -> Self:
        """Return a table of the cells that this mask, of shape (n_cells,), selects."""
        cells = np.flatnonzero(kept)
        starts = cells.searchsorted(self.starts)
        return type(self)(starts, self.columns[cells], self.values[cells], self.width)

    def renumber(self, new_column: Array, width: int) -> Self:
        """Move each column `c` to `new_column[c]`, or drop it if that is negative."""
        columns = new_column.astype(np.int32)[self.columns]
        moved = type(self)(self.starts, columns, self.values, width).keep(columns >= 0)
        if (np.diff(new_column[new_column >= 0]) > 0).all():  # each row is still sorted
            return moved
        return self.from_cells(moved.rows, moved.columns, moved.values, (self.height, width))

    def to_dense(self, fill: float = np.nan) -> Floats:
        """Return an array of shape (n_rows, n_columns), with `fill` in the absent cells."""
        if self.height * self.width > MAX_DENSE_CELLS:
            raise UnsuitableError(
                f"{self.height:,} rows of {self.width:,} columns are too many for a dense table; "
                "take a sample, keep fewer APs or use the default method"
            )
        table = np.full((self.height, self.width), fill, np.float32)
        table[self.rows, self.columns] = self.values
        return table
