"""The training table, coded once so that no node ever sorts.

A *bin* is one value of one attribute. A *cell* is a bin and a class. An *entry* says that a row
lies in a cell. A numeric attribute's commonest value gets no entries, since its weight is what the
others leave; that makes a sparse table as cheap as its filled cells. A *run* is the cells of one
class on one side of the commonest value, outermost first.
"""

from collections.abc import Mapping
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from fastloc.base.arrays import Array, Doubles, Indices, starts_of

CELL_SHIFT = 32  # an entry is `cell << CELL_SHIFT | row`
MANY_VALUES = 0.3  # per row: a nominal attribute with so many stays out of the average gain

ATTRIBUTE = np.dtype(
    [
        ("first_bin", np.uint32),
        ("end_bin", np.uint32),
        ("common_bin", np.uint32),
        ("nominal", np.bool_),
        ("open_ended", np.bool_),  # nominal, and higher categories may turn up after training
        ("averaged", np.bool_),
    ],
    align=True,
)
CELL = np.dtype(
    [
        ("bin", np.uint32),
        ("label", np.uint32),  # of a nominal cell: one past the last class, which has no weight
        ("run", np.uint32),
        ("direction", np.float32),  # 1 if the run ascends, -1 if it descends
    ]
)


class Table(NamedTuple):
    """Rows are sorted by class, so that the entries of a run refer to nearby rows."""

    labels: Array  # (rows,) uint32
    n_classes: int
    ranks: Array  # (attributes, rows) uint32: a row's bin, counted from the attribute's first
    attributes: Array  # of ATTRIBUTE
    bin_values: Doubles  # ascending within an attribute; NaN is -inf
    bin_attributes: Array  # uint32
    cells: Array  # of CELL, run by run
    entries: Indices  # cell by cell


class _Column(NamedTuple):
    """One attribute's part of the table, with bins, cells and runs counted from zero."""

    values: Doubles
    common: int
    cells: Array
    entries: Indices


def code_table(
    X: Array,
    rows: Indices,
    labels: Array,
    n_classes: int,
    categories: Mapping[int, int | None],
    pool: Executor,
) -> Table:
    """Code these rows of X. `categories` has each nominal column's count, if that is declared."""
    ranks = np.empty((X.shape[1], len(rows)), np.uint32)
    short_labels = labels.astype(np.min_scalar_type(n_classes))  # these NumPy sorts by radix

    def code(index: int) -> _Column:
        column = np.fmax(X[:, index][rows], -np.inf)
        if index in categories:
            return _code_nominal(column, short_labels, ranks[index], categories[index], n_classes)
        return _code_numeric(column, short_labels, ranks[index])

    columns = list(pool.map(code, range(X.shape[1])))
    sizes = np.array([len(column.values) for column in columns])
    first_bins = starts_of(sizes)
    first_cell = 0
    for column, first_bin in zip(columns, first_bins.tolist(), strict=False):
        column.cells["bin"] += first_bin
        column.cells["run"] += first_cell
        column.entries[:] += first_cell << CELL_SHIFT
        first_cell += len(column.cells)

    attributes = np.zeros(len(columns), ATTRIBUTE)
    attributes["first_bin"], attributes["end_bin"] = first_bins[:-1], first_bins[1:]
    attributes["common_bin"] = first_bins[:-1] + [column.common for column in columns]
    attributes["nominal"][list(categories)] = True
    attributes["open_ended"][[index for index, count in categories.items() if not count]] = True
    many_valued = attributes["nominal"] & (sizes > MANY_VALUES * len(rows) - 1e-6)
    attributes["averaged"] = ~many_valued | many_valued.all()
    return Table(
        labels.astype(np.uint32),
        n_classes,
        ranks,
        attributes,
        np.concatenate([column.values for column in columns], dtype=np.float64),
        np.repeat(np.arange(len(columns), dtype=np.uint32), sizes),
        np.concatenate([column.cells for column in columns]),
        np.concatenate([column.entries for column in columns]),
    )


def _code_numeric(column: Array, labels: Array, ranks: Array) -> _Column:
    values, counts = np.unique(column, return_counts=True)
    common = int(counts.argmax())
    counts[common] = 0
    rows = np.flatnonzero(column != values[common])
    rows = rows[column[rows].argsort()]
    ranks[:] = common
    ranks[rows] = np.repeat(np.arange(len(values), dtype=np.uint32), counts)
    below, above = np.split(rows, [counts[:common].sum()])
    sides = [side[labels[side].argsort(kind="stable")] for side in (below, above[::-1])]
    cells, entries = _group_into_cells(np.concatenate(sides), labels, ranks)
    descends = cells["bin"] > common
    cells["direction"] = np.where(descends, -1, 1)
    cells["run"] = _opens_group(cells["label"], descends).cumsum() - 1
    return _Column(values, common, cells, entries)


def _code_nominal(
    column: Array, labels: Array, ranks: Array, count: int | None, n_classes: int
) -> _Column:
    """Every cell is a run of its own, and NaN is a category before the first."""
    values = np.arange(count or max(column.max() + 1, 0), dtype=np.float64)
    if column.min() < 0:
        values = np.concatenate(([-np.inf], values))
    ranks[:] = values.searchsorted(column)
    cells, entries = _group_into_cells(ranks.argsort(kind="stable"), labels, ranks)
    cells["label"], cells["run"], cells["direction"] = n_classes, np.arange(len(cells)), 1
    return _Column(values, 0, cells, entries)


def _group_into_cells(rows: Indices, labels: Array, ranks: Array) -> tuple[Array, Indices]:
    opens_cell = _opens_group(labels[rows], ranks[rows])
    first_rows = rows[np.flatnonzero(opens_cell)]
    cells = np.empty(len(first_rows), CELL)
    cells["bin"], cells["label"] = ranks[first_rows], labels[first_rows]
    return cells, (opens_cell.cumsum() - 1) << CELL_SHIFT | rows


def _opens_group(major: Array, minor: Array) -> Array:
    """Where either key differs from the one before."""
    opens = np.ones(len(major), np.bool_)
    opens[1:] = (major[1:] != major[:-1]) | (minor[1:] != minor[:-1])
    return opens
