"""The map step, which scores a scan against reference fingerprints (runtime/steps/floc_map.h)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np

from fastloc.base.arrays import Array, Floats, Indices, SparseRows, spans, starts_of
from fastloc.compiler.ordering import order_by_similarity
from fastloc.compiler.records import TILE, Record, StepKind
from fastloc.compiler.steps.top_k import TopK
from fastloc.compiler.writer import Writer, pad_to_tiles

Metric = Literal["euclidean", "manhattan", "sorensen"]
METRICS = (*get_args(Metric), "gaussian")
_REORDER_FROM = 256  # references
_BRANCH_AND_BOUND_FROM = 512  # references


@dataclass(frozen=True)
class DistanceMap:
    """Nearest-neighbour search. A reference's cost is its distance from the features.

    Parameters
    ----------
    references : SparseRows of shape (n_references, n_features)
        The fingerprints. An absent value counts as 0, here and in the scan's features.
    metric : {"euclidean", "manhattan", "sorensen"}
        The Euclidean cost is the squared distance. The other two need values of 0 or more.
    top_k : TopK
        How to turn the costs into candidates. It has a place for each reference.
    """

    references: SparseRows
    metric: Metric
    top_k: TopK

    def write(self, writer: Writer) -> None:
        _, references, top_k = _reorder(writer, self.references, self.top_k)
        terms = references.values.astype(float) ** (2 if self.metric == "euclidean" else 1)
        bases = np.bincount(references.rows, terms, references.height)
        tiles = _Tiles.of(references, [references.values])
        if self.metric == "euclidean" or references.height < _BRANCH_AND_BOUND_FROM:
            arrays = tiles.write_by_feature(writer, bases)
        else:
            bounds = tiles.largest()
            lowest_bases = np.minimum.reduceat(bases, np.arange(0, len(bases), TILE))
            arrays = _Tiles.of(bounds, [bounds.values]).write_by_feature(writer, lowest_bases)
            arrays |= tiles.write_by_tile(writer, bases)
        writer.step(
            StepKind.MAP,
            top_k=top_k,
            **arrays,
            metric=METRICS.index(self.metric),
            each_reading=False,
            autocorrelation=1.0,
        )


@dataclass(frozen=True)
class GaussianMap:
    """Maximum-likelihood search, with a normal distribution for each feature of each reference.

    A reference's cost is a negative log-likelihood:

        base - Σ max(peak - (x - mean)² / 2σ², 0)

    The sum is over the features that both the scan and the reference have. Every other feature
    gets the same minimum likelihood, which the formula counts as 0.

    Parameters
    ----------
    means : SparseRows of shape (n_references, n_features)
        The mean of each distribution.
    sigmas : ndarray of shape (len(means.values),)
        The standard deviation of each.
    peaks : ndarray of shape (len(means.values),)
        The log-likelihood at each mean, minus the log of the minimum likelihood.
    top_k : TopK
        How to turn the costs into candidates. It has a place for each reference.
    bases : float or ndarray of shape (n_references,), default=0.0
        The constant term of each cost.
    each_reading : bool, default=False
        Score the window's raw readings one by one, instead of the features.
    autocorrelation : float, default=1.0
        The correlation between consecutive scans. Below 1, σ shrinks as more scans are averaged.
    """

    means: SparseRows
    sigmas: Array
    peaks: Array
    top_k: TopK
    bases: Array | float = 0.0
    each_reading: bool = False
    autocorrelation: float = 1.0

    def write(self, writer: Writer) -> None:
        order, means, top_k = _reorder(writer, self.means, self.top_k)
        cells = spans(self.means.starts[order], means.lengths)
        planes = [means.values, 0.5 / self.sigmas[cells] ** 2, self.peaks[cells]]
        bases = np.broadcast_to(self.bases, means.height)[order]
        writer.step(
            StepKind.MAP,
            top_k=top_k,
            **_Tiles.of(means, planes).write_by_feature(writer, bases),
            metric=METRICS.index("gaussian"),
            each_reading=self.each_reading,
            autocorrelation=self.autocorrelation,
        )


def _reorder(
    writer: Writer, references: SparseRows, top_k: TopK
) -> tuple[Indices, SparseRows, Record]:
    """Group similar references into tiles. Return the order, the references and their top-k."""
    count = references.height
    if count < _REORDER_FROM:
        return np.arange(count), references, top_k.to_record(writer, count)
    order = order_by_similarity(references, TILE)
    return order, references.take(order), top_k.to_record(writer, count, order)


class _Tiles(NamedTuple):
    """References in tiles of 16. There is an entry for each feature that occurs in each tile."""

    tile: Indices  # entries are sorted by tile, then by feature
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

    def write_by_feature(self, writer: Writer, bases: Array) -> dict[str, Any]:
        """Write the inverted index, and return its spans by field name."""
        by_feature = np.argsort(self.feature, kind="stable")
        starts = starts_of(np.bincount(self.feature, minlength=self.shape[1]))
        return {
            "bases": writer.array(pad_to_tiles(bases), "<f4"),
            "starts": writer.array(starts, "<u4"),
            "tiles": writer.array(self.tile[by_feature], "<u4"),
            "values": writer.array(self.values[by_feature], "<f4"),
        }

    def write_by_tile(self, writer: Writer, bases: Array) -> dict[str, Any]:
        """Write the references for branch and bound, and return their spans by field name."""
        starts = starts_of(np.bincount(self.tile, minlength=self.shape[0]))
        return {
            "tile_bases": writer.array(pad_to_tiles(bases), "<f4"),
            "tile_starts": writer.array(starts, "<u4"),
            "tile_features": writer.array(self.feature, "<u4"),
            "tile_values": writer.array(self.values, "<f4"),
        }
