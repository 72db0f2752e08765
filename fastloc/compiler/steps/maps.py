"""The map step (runtime/floc_map.h): references to score against a scan."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, get_args

import numpy as np

from fastloc.base.arrays import Array, Floats, Indices, SparseRows, spans, starts_of
from fastloc.compiler.ordering import similar_together
from fastloc.compiler.records import TILE, StepKind
from fastloc.compiler.steps.top_k import TopK
from fastloc.compiler.writer import Member, Span, Writer, in_tiles

Metric = Literal["euclidean", "manhattan", "sorensen"]
_GAUSSIAN = len(get_args(Metric))
_REORDER_FROM = 256  # references
_TWO_LEVELS_FROM = 512
_NO_TILES: Member = (Span(),) * 4


@dataclass(frozen=True)
class DistanceMap:
    """A reference's cost is its distance from the features (squared, if Euclidean).

    An absent value is 0 on either side. Manhattan and Sørensen need values of 0 or more.
    """

    references: SparseRows
    metric: Metric
    top_k: TopK

    def write(self, writer: Writer) -> None:
        references, top_k = _arrange(writer, self.references, self.top_k)[1:]
        terms = references.values.astype(float) ** (2 if self.metric == "euclidean" else 1)
        bases = np.bincount(references.rows, terms, references.height)
        tiles = _Tiles.of(references, [references.values])
        if self.metric == "euclidean" or references.height < _TWO_LEVELS_FROM:
            levels = tiles.inverted(writer, bases), _NO_TILES
        else:
            stand_ins = tiles.largest()
            least_bases = np.minimum.reduceat(bases, np.arange(0, len(bases), TILE))
            index = _Tiles.of(stand_ins, [stand_ins.values]).inverted(writer, least_bases)
            levels = index, tiles.tile_by_tile(writer, bases)
        writer.step(StepKind.MAP, top_k, levels, get_args(Metric).index(self.metric), 0, 1.0)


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
    top_k: TopK
    bases: Array | float = 0.0
    each_reading: bool = False
    autocorrelation: float = 1.0

    def write(self, writer: Writer) -> None:
        order, means, top_k = _arrange(writer, self.means, self.top_k)
        cells = spans(self.means.starts[order], means.lengths)
        planes = [means.values, 0.5 / self.sigmas[cells] ** 2, self.peaks[cells]]
        bases = np.broadcast_to(self.bases, means.height)[order]
        index = _Tiles.of(means, planes).inverted(writer, bases)
        settings = _GAUSSIAN, self.each_reading, float(self.autocorrelation)
        writer.step(StepKind.MAP, top_k, index, _NO_TILES, settings)


def _arrange(
    writer: Writer, references: SparseRows, top_k: TopK
) -> tuple[Indices, SparseRows, Member]:
    """An order that puts similar references in a tile, the references in it, and their choice."""
    count = references.height
    if count < _REORDER_FROM:
        return np.arange(count), references, top_k.record(writer, count)
    order = similar_together(references, TILE)
    return order, references.take(order), top_k.record(writer, count, order)


class _Tiles(NamedTuple):
    """An entry for each feature of each tile that has it, by tile and then by feature."""

    tile: Indices
    feature: Indices
    values: Floats  # (entries, planes, TILE)
    shape: tuple[int, int]  # tiles, features

    @classmethod
    def of(cls, references: SparseRows, planes: Sequence[Array]) -> Self:
        tile, lane = np.divmod(references.rows, TILE)
        keys, entry = np.unique(tile * references.width + references.columns, return_inverse=True)
        values = np.zeros((len(keys), len(planes), TILE), np.float32)
        for plane, cells in enumerate(planes):
            values[entry, plane, lane] = cells
        tile, feature = np.divmod(keys, references.width)
        return cls(tile, feature, values, (-(-references.height // TILE), references.width))

    def largest(self) -> SparseRows:
        """A row for each tile, with the largest of its values for each feature."""
        return SparseRows.from_cells(
            self.tile, self.feature, self.values.max(axis=(1, 2)), self.shape
        )

    def inverted(self, writer: Writer, bases: Array) -> Member:
        by_feature = np.argsort(self.feature, kind="stable")
        return (
            writer.array(in_tiles(bases), "<f4"),
            writer.array(starts_of(np.bincount(self.feature, minlength=self.shape[1])), "<u4"),
            writer.array(self.tile[by_feature], "<u4"),
            writer.array(self.values[by_feature], "<f4"),
        )

    def tile_by_tile(self, writer: Writer, bases: Array) -> Member:
        return (
            writer.array(in_tiles(bases), "<f4"),
            writer.array(starts_of(np.bincount(self.tile, minlength=self.shape[0])), "<u4"),
            writer.array(self.feature, "<u4"),
            writer.array(self.values, "<f4"),
        )
