"""Array types, named once, and the sparse rows that surveys and features are kept in."""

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
    """A masked array with NaN for its masked cells, or anything else as it is."""
    is_masked = isinstance(values, np.ndarray) and hasattr(values, "mask")  # numpy.ma loads slowly
    return np.ma.filled(values.astype(float), np.nan) if is_masked else values


def real_numbers(values: Any) -> Array:
    """As native code reads them: aligned, contiguous float32 if they are that, or else float64."""
    array = np.asarray(unmasked(values))
    if array.dtype.kind not in "biufO":
        raise TypeError(f"they are {array.dtype}")
    return np.require(array, np.float32 if array.dtype == np.float32 else np.float64, ["C", "A"])


def spans(starts: Indices, lengths: Indices) -> Indices:
    """The ranges `start .. start + length`, laid end to end."""
    cells: Indices = np.repeat(starts - starts_of(lengths)[:-1], lengths)
    cells += np.arange(len(cells))
    return cells


def starts_of(lengths: Array) -> Indices:
    """Where each of these lengths begins when laid end to end, and where the last one ends."""
    return np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))


class SparseRows(NamedTuple):
    """A table whose absent cells are NaN. Within a row, columns ascend and never repeat."""

    starts: Indices  # (rows + 1,)
    columns: Ints  # (cells,)
    values: Floats  # (cells,)
    width: int

    @classmethod
    def from_dense(cls, table: Array) -> Self:
        present = ~np.isnan(table)
        cells = np.flatnonzero(present)
        columns = (cells % max(table.shape[1], 1)).astype(np.int32)
        values = table.ravel()[cells].astype(np.float32, copy=False)
        return cls(starts_of(present.sum(axis=1)), columns, values, table.shape[1])

    @classmethod
    def from_cells(cls, rows: Array, columns: Array, values: Array, shape: tuple[int, int]) -> Self:
        """From cells in any order. Repeats of a cell are averaged."""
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
        return len(self.starts) - 1

    @property
    def lengths(self) -> Indices:
        return np.diff(self.starts)

    @property
    def rows(self) -> Indices:
        """The row of each cell."""
        return np.repeat(np.arange(self.height), self.lengths)

    def largest_columns(self) -> Indices:
        """The first column of each row's largest value, or 0 for an empty row."""
        filled = self.lengths > 0
        largest = np.maximum.reduceat(self.values, self.starts[:-1][filled])
        at_largest = np.flatnonzero(self.values == np.repeat(largest, self.lengths[filled]))
        columns = np.zeros(self.height, np.int64)
        columns[filled] = self.columns[
            at_largest[at_largest.searchsorted(self.starts[:-1][filled])]
        ]
        return columns

    def take(self, rows: Indices) -> Self:
        lengths = self.starts[rows + 1] - self.starts[rows]
        cells = spans(self.starts[rows], lengths)
        return type(self)(starts_of(lengths), self.columns[cells], self.values[cells], self.width)

    def renumber(self, new_column: Array, width: int) -> Self:
        """Move column c to `new_column[c]`, or drop it where that is negative."""
        columns = new_column[self.columns]
        kept = columns >= 0
        shape = (self.height, width)
        return self.from_cells(self.rows[kept], columns[kept], self.values[kept], shape)

    def to_dense(self, fill: float = np.nan) -> Floats:
        if self.height * self.width > MAX_DENSE_CELLS:
            raise UnsuitableError(
                f"{self.height:,} rows of {self.width:,} columns are too many for a dense table; "
                "take a sample, keep fewer APs or use the default method"
            )
        table = np.full((self.height, self.width), fill, np.float32)
        table[self.rows, self.columns] = self.values
        return table
