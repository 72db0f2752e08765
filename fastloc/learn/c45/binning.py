"""Sort the training table into bins once, so that no node has to sort.

The terms used in this package:

- A *bin* is one distinct value of one attribute.
- A *cell* is a pair of a bin and a class.
- An *entry* records that a row belongs to a cell. A numeric attribute's most common value has no
  entries, because its weight is the total minus the other bins. So the cost of a sparse table
  depends only on the values that are present.
- A *run* is the cells of one class on one side of the most common value, ordered towards it.
"""

from collections.abc import Mapping
from concurrent.futures import Executor
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csc_array

from fastloc.base.arrays import Array, Bools, Doubles, Indices, starts_of
from fastloc.learn.c45.arithmetic import TOLERANCE

TAG_SHIFT = 32  # a tagged row is `tag << TAG_SHIFT | row`, so np.uint32() removes the tag
ROW_MASK = (1 << TAG_SHIFT) - 1
MIN_GAP = 1e-5  # values that are closer than this are never split
MANY_VALUES = 0.3  # a nominal attribute with this many values per row is not in the average gain
MAX_DENSE_RANKS = 1 << 26  # rows × attributes; beyond this, a sparse table's ranks stay sparse

ATTRIBUTE = np.dtype(
    [
        ("first_bin", np.uint32),
        ("end_bin", np.uint32),
        ("common_bin", np.uint32),
        ("max_near_bins", np.uint32),  # bins further apart than this differ by over MIN_GAP
        ("nominal", np.bool_),
        ("open_ended", np.bool_),  # nominal, and higher categories may appear after training
        ("in_average_gain", np.bool_),
    ],
    align=True,
)
CELL = np.dtype(
    [
        ("bin", np.uint32),
        ("label", np.uint32),  # a nominal cell has n_classes here, a dummy class of weight 0
        ("run", np.uint32),
        ("direction", np.float32),  # 1 if the run ascends, -1 if it descends
    ]
)


class Ranks(NamedTuple):
    """Each row's bin in each attribute, counted from that attribute's first bin.

    They are in one of three forms. The other arrays are empty, so that all forms share one
    compiled trainer.
    """

    narrow: Array = np.empty((0, 0), np.uint8)  # (rows, attributes); the fewest cache misses
    wide: Array = np.empty((0, 0), np.uint32)  # the same, if an attribute has over 256 bins
    # For a large sparse table: each row's ranks in CSR form, tagged with their attributes. An
    # absent rank is 0.
    starts: Indices = np.empty(0, np.int64)
    tagged: Indices = np.empty(0, np.int64)


class BinnedTable(NamedTuple):
    """The binned training data. Rows are sorted by class, so a run refers to nearby rows."""

    rows: Indices  # tagged with their classes
    n_classes: int
    ranks: Ranks
    row_sizes: Array  # (rows,) uint32: a row's count of entries
    attributes: Array  # of ATTRIBUTE
    bin_values: Doubles  # ascending within an attribute; NaN is -inf
    bin_attributes: Array  # uint32
    cells: Array  # of CELL, run by run
    entries: Indices  # rows tagged with their cells, cell by cell

    def only(self, attributes: Bools) -> Self:
        """Return a table in which only these attributes can split the rows."""
        kept_cells = attributes[self.bin_attributes][self.cells["bin"]]
        entries = self.entries[kept_cells[self.entries >> TAG_SHIFT]]
        return self._replace(entries=entries, row_sizes=_row_sizes(entries, len(self.rows)))


class _BinnedColumn(NamedTuple):
    """One attribute's part of the table, with bins, cells and runs counted from zero."""

    values: Doubles
    common: int
    cells: Array
    entries: Indices

    @property
    def ranks(self) -> Array:
        """The bin of each entry."""
        return np.take(self.cells["bin"], self.entries >> TAG_SHIFT)


def bin_table(
    X: Array | csc_array,
    rows: Indices,
    labels: Array,
    n_classes: int,
    categories: Mapping[int, int | None],
    pool: Executor,
) -> BinnedTable:
    """Bin these rows of X. `categories` maps each nominal column to its size, or to None.

    A sparse X must have only positive values. An absent value is 0.
    """
    is_sparse = isinstance(X, csc_array)
    X = X[rows] if is_sparse else X
    short_labels = labels.astype(np.min_scalar_type(n_classes))  # small integers get radix sort

    def bin_column(index: int) -> _BinnedColumn:
        if isinstance(X, csc_array) and index not in categories:
            cells = slice(*X.indptr[index : index + 2])
            return _bin_around(0.0, X.indices[cells], X.data[cells], short_labels)
        column = X[:, [index]].toarray()[:, 0] if isinstance(X, csc_array) else X[:, index][rows]
        column = np.fmax(column, -np.inf)
        if index in categories:
            return _bin_nominal(column, short_labels, categories[index], n_classes)
        return _bin_numeric(column, short_labels)

    columns = list(pool.map(bin_column, range(X.shape[1])))
    attributes = _describe(columns, categories, len(rows))
    sizes = attributes["end_bin"] - attributes["first_bin"]
    stays_sparse = is_sparse and len(rows) * len(columns) > MAX_DENSE_RANKS
    ranks = (_sparse_ranks if stays_sparse else _dense_ranks)(columns, len(rows))
    first_cell = 0
    for index, column in enumerate(columns):
        column.cells["bin"] += attributes["first_bin"][index]
        column.cells["run"] += first_cell
        column.entries[:] += first_cell << TAG_SHIFT
        first_cell += len(column.cells)
    entries = np.concatenate([column.entries for column in columns])
    return BinnedTable(
        labels << TAG_SHIFT | np.arange(len(rows)),
        n_classes,
        ranks,
        _row_sizes(entries, len(rows)),
        attributes,
        np.concatenate([column.values for column in columns]),
        np.repeat(np.arange(len(columns), dtype=np.uint32), sizes),
        np.concatenate([column.cells for column in columns], dtype=CELL, casting="no"),
        entries,
    )


def _row_sizes(entries: Indices, height: int) -> Array:
    return np.bincount(entries & ROW_MASK, minlength=height).astype(np.uint32)


def _dense_ranks(columns: list[_BinnedColumn], height: int) -> Ranks:
    is_narrow = max(len(column.values) for column in columns) <= 256
    ranks = np.empty((height, len(columns)), np.uint8 if is_narrow else np.uint32)
    ranks[:] = [column.common for column in columns]
    for index, column in enumerate(columns):
        ranks[:, index][column.entries & ROW_MASK] = column.ranks
    return Ranks(narrow=ranks) if is_narrow else Ranks(wide=ranks)


def _sparse_ranks(columns: list[_BinnedColumn], height: int) -> Ranks:
    rows = np.concatenate([column.entries & ROW_MASK for column in columns])
    ranks = np.concatenate([column.ranks for column in columns])
    starts = starts_of(np.array([len(column.entries) for column in columns]))
    by_row = csc_array((ranks, rows, starts), (height, len(columns))).tocsr()
    tagged = by_row.indices.astype(np.int64) << TAG_SHIFT | by_row.data
    return Ranks(starts=by_row.indptr.astype(np.int64), tagged=tagged)


def _describe(
    columns: list[_BinnedColumn], categories: Mapping[int, int | None], height: int
) -> Array:
    sizes = np.array([len(column.values) for column in columns])
    first_bins = starts_of(sizes)
    attributes = np.zeros(len(columns), ATTRIBUTE)
    attributes["first_bin"], attributes["end_bin"] = first_bins[:-1], first_bins[1:]
    attributes["common_bin"] = first_bins[:-1] + [column.common for column in columns]
    attributes["max_near_bins"] = [_max_near_bins(column.values) for column in columns]
    attributes["nominal"][list(categories)] = True
    attributes["open_ended"][[index for index, count in categories.items() if not count]] = True
    many_valued = attributes["nominal"] & (MANY_VALUES * height - sizes < TOLERANCE)
    attributes["in_average_gain"] = ~many_valued | many_valued.all()
    return attributes


def _bin_numeric(column: Array, labels: Array) -> _BinnedColumn:
    values, counts = np.unique(column, return_counts=True)
    common_value = values[counts.argmax()]
    rows = np.flatnonzero(column != common_value)
    return _bin_around(common_value, rows, column.take(rows), labels)


def _bin_around(common_value: float, rows: Array, own: Array, labels: Array) -> _BinnedColumn:
    """Bin a numeric column in which `rows` have the values `own`, and all others the common one."""
    order = own.argsort()
    rows, own = rows.take(order), own.take(order)
    n_below = int(own.searchsorted(common_value))
    own = np.insert(own, n_below, common_value)
    is_new = np.append(True, own[1:] != own[:-1])
    values, ranks = own[is_new], is_new.cumsum(dtype=np.uint32) - np.uint32(1)
    common, ranks, labels = int(ranks[n_below]), np.delete(ranks, n_below), labels.take(rows)
    below = labels[:n_below].argsort(kind="stable")
    above = len(rows) - 1 - labels[n_below:][::-1].argsort(kind="stable")
    cells, entries = _group_into_cells(np.concatenate((below, above)), rows, labels, ranks)
    descends = cells["bin"] > common
    cells["direction"] = np.where(descends, -1, 1)
    cells["run"] = _starts_group(cells["label"], descends).cumsum() - 1
    return _BinnedColumn(values.astype(np.float64), common, cells, entries)


def _bin_nominal(column: Array, labels: Array, count: int | None, n_classes: int) -> _BinnedColumn:
    """Bin a nominal column. Each cell is its own run, and NaN is an extra first category."""
    values = np.arange(count or max(column.max() + 1, 0), dtype=np.float64)
    if column.min() < 0:
        values = np.concatenate(([-np.inf], values))
    ranks, rows = values.searchsorted(column).astype(np.uint16), np.arange(len(column))
    cells, entries = _group_into_cells(ranks.argsort(kind="stable"), rows, labels, ranks)
    cells["label"], cells["run"], cells["direction"] = n_classes, np.arange(len(cells)), 1
    return _BinnedColumn(values, 0, cells, entries)


def _group_into_cells(
    order: Indices, rows: Indices, labels: Array, ranks: Array
) -> tuple[Array, Indices]:
    """Return the cells and entries. `order` must put the rows of each cell together."""
    labels, ranks = labels.take(order), ranks.take(order)
    firsts = np.flatnonzero(_starts_group(labels, ranks))
    cells = np.empty(len(firsts), CELL)
    cells["bin"], cells["label"] = ranks.take(firsts), labels.take(firsts)
    entries = np.repeat(np.arange(len(cells)) << TAG_SHIFT, np.diff(firsts, append=len(rows)))
    return cells, entries | rows.take(order)


def _max_near_bins(values: Doubles) -> int:
    near = values.searchsorted(values + MIN_GAP, "right")
    return int((near - np.arange(1, len(values) + 1)).max())


def _starts_group(major: Array, minor: Array) -> Array:
    """Mark the positions where either key differs from the previous position."""
    starts = np.ones(len(major), np.bool_)
    starts[1:] = (major[1:] != major[:-1]) | (minor[1:] != minor[:-1])
    return starts
