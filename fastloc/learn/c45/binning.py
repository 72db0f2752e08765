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

from fastloc.base.arrays import Array, Doubles, Indices, starts_of
from fastloc.learn.c45.arithmetic import TOLERANCE

TAG_SHIFT = 32  # a tagged row is `tag << TAG_SHIFT | row`, so np.uint32() removes the tag
MIN_GAP = 1e-5  # values that are closer than this are never split
MANY_VALUES = 0.3  # a nominal attribute with this many values per row is not in the average gain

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

    The shape is (n_rows, n_attributes). `narrow` (uint8) is used when it is enough, because it
    causes fewer cache misses; otherwise `wide` (uint32). The unused array is empty, so that both
    cases share one compiled trainer.
    """

    narrow: Array
    wide: Array

    @classmethod
    def of(cls, ranks: Array) -> Self:
        """Put `ranks` in the field that matches its dtype."""
        kinds = (np.uint8, np.uint32)
        return cls._make(ranks if ranks.dtype == kind else np.empty((0, 0), kind) for kind in kinds)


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


class _BinnedColumn(NamedTuple):
    """One attribute's part of the table, with bins, cells and runs counted from zero."""

    values: Doubles
    common: int
    cells: Array
    entries: Indices


def bin_table(
    X: Array,
    rows: Indices,
    labels: Array,
    n_classes: int,
    categories: Mapping[int, int | None],
    pool: Executor,
) -> BinnedTable:
    """Bin these rows of X. `categories` maps each nominal column to its size, or to None."""
    short_labels = labels.astype(np.min_scalar_type(n_classes))  # small integers get radix sort

    def bin_column(index: int) -> _BinnedColumn:
        column = np.fmax(X[:, index][rows], -np.inf)
        if index in categories:
            return _bin_nominal(column, short_labels, categories[index], n_classes)
        return _bin_numeric(column, short_labels)

    columns = list(pool.map(bin_column, range(X.shape[1])))
    attributes = _describe(columns, categories, len(rows))
    sizes = attributes["end_bin"] - attributes["first_bin"]
    ranks = np.empty((len(rows), len(columns)), np.uint8 if sizes.max() <= 256 else np.uint32)
    ranks[:] = [column.common for column in columns]
    row_sizes = np.zeros(len(rows), np.uint32)
    first_cell = 0
    for index, column in enumerate(columns):
        own_rows = column.entries & (1 << TAG_SHIFT) - 1
        ranks[:, index][own_rows] = column.cells["bin"][column.entries >> TAG_SHIFT]
        np.add.at(row_sizes, own_rows, np.uint32(1))
        column.cells["bin"] += attributes["first_bin"][index]
        column.cells["run"] += first_cell
        column.entries[:] += first_cell << TAG_SHIFT
        first_cell += len(column.cells)
    return BinnedTable(
        labels << TAG_SHIFT | np.arange(len(rows)),
        n_classes,
        Ranks.of(ranks),
        row_sizes,
        attributes,
        np.concatenate([column.values for column in columns]),
        np.repeat(np.arange(len(columns), dtype=np.uint32), sizes),
        np.concatenate([column.cells for column in columns], dtype=CELL, casting="no"),
        np.concatenate([column.entries for column in columns]),
    )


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
    common = int(counts.argmax())
    counts[common] = 0
    rows = np.flatnonzero(column != values[common])
    rows = rows.take(column.take(rows).argsort())
    ranks = np.repeat(np.arange(len(values), dtype=np.uint32), counts)
    n_below, labels = counts[:common].sum(), labels.take(rows)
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
