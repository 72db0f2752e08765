"""The map step (runtime/floc_map.h): references to score against a scan."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from fastloc.base.arrays import Array, Indices, SparseRows, starts_of
from fastloc.compiler.choice import Choice
from fastloc.compiler.layout import TILE, Kind
from fastloc.compiler.writer import Member, Writer, in_tiles

Metric = Literal["euclidean", "manhattan", "sorensen"]
_GAUSSIAN = len(get_args(Metric))


@dataclass(frozen=True)
class DistanceMap:
    """A reference's cost is its distance from the features (squared, if Euclidean).

    An absent value is 0 on either side. Manhattan and Sørensen need values of 0 or more.
    """

    references: SparseRows
    metric: Metric
    choice: Choice

    def write(self, writer: Writer) -> None:
        references = self.references
        terms = references.values.astype(float) ** (2 if self.metric == "euclidean" else 1)
        bases = np.bincount(references.rows, terms, references.height)
        index = _write_index(writer, self.choice, references, bases, [references.values])
        writer.step(Kind.MAP, index, get_args(Metric).index(self.metric), 0, 1.0)


@dataclass(frozen=True)
class GaussianMap:
    """A reference's cost is its base less Σ max(peak - (x - mean)² / 2σ², 0).

    The sum is over the features that both sides have, so a peak is a log-likelihood's height above
    the floor that all other factors get. `sigmas` and `peaks` follow the cells of `means`.

    `each_reading` scores the window's raw readings one by one. With an `autocorrelation` under 1,
    σ narrows as more scans are averaged.
    """

    means: SparseRows
    sigmas: Array
    peaks: Array
    choice: Choice
    bases: Array | float = 0.0
    each_reading: bool = False
    autocorrelation: float = 1.0

    def write(self, writer: Writer) -> None:
        planes = [self.means.values, 0.5 / self.sigmas**2, self.peaks]
        bases = np.broadcast_to(self.bases, self.means.height)
        index = _write_index(writer, self.choice, self.means, bases, planes)
        writer.step(Kind.MAP, index, _GAUSSIAN, self.each_reading, float(self.autocorrelation))


def _write_index(
    writer: Writer, choice: Choice, references: SparseRows, bases: Array, planes: Sequence[Array]
) -> Member:
    """For each feature, the tiles in which any reference has it."""
    order = _compact_order(references)
    slot = np.argsort(order)[references.rows]
    tiles = -(-references.height // TILE)
    entries, entry_of_cell = np.unique(_entry_keys(references, slot), return_inverse=True)
    values = np.zeros((len(entries), len(planes), TILE), np.float32)
    for plane, cells in enumerate(planes):
        values[entry_of_cell, plane, slot % TILE] = cells
    is_reordered = (order != np.arange(len(order))).any()
    return (
        choice.record(writer, references.height, order if is_reordered else None),
        writer.array(in_tiles(bases[order]), "<f4"),
        writer.array(starts_of(np.bincount(entries // tiles, minlength=references.width)), "<u4"),
        writer.array(entries % tiles, "<u4"),
        writer.array(values, "<f4"),
    )


def _entry_keys(references: SparseRows, slot: Indices) -> Indices:
    return references.columns.astype(np.int64) * -(-references.height // TILE) + slot // TILE


def _compact_order(references: SparseRows) -> Indices:
    """An order in which neighbours have the same features, so that tiles are full.

    Surveys often come in such an order. Otherwise references with the same strongest feature,
    which are near each other, go together.
    """
    rows, strongest = references.rows, references.largest_columns()

    def entries(order: Indices) -> int:
        keys = np.sort(_entry_keys(references, np.argsort(order)[rows]))
        return int(np.count_nonzero(np.diff(keys)))

    return min(np.arange(references.height), np.argsort(strongest, kind="stable"), key=entries)
