"""The table step, which evaluates a Bayesian network (runtime/steps/floc_table.h)."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
from numpy.typing import ArrayLike

from fastloc.base.arrays import Array, starts_of
from fastloc.compiler.bins import BinMapper, Thresholds
from fastloc.compiler.records import AXIS, StepKind
from fastloc.compiler.steps.top_k import TopK
from fastloc.compiler.writer import Writer, pad_to_tiles


@dataclass(frozen=True)
class ProbabilityTables:
    """Score each class with its log-prior plus one row of log-probabilities from each factor.

    The rows are summed in order, in float32. A class's cost is the negative of its score.

    Parameters
    ----------
    thresholds : sequence of ndarray
        Up to 255 sorted thresholds for each feature. A value's bin is the number of thresholds
        below it. NaN is in bin 0.
    prior : ndarray of shape (n_classes,)
        The score of each class when every feature is in bin 0.
    factors : sequence of (sequence of int, ndarray of shape (n_rows, n_classes))
        Each factor's features, and its table. Their bins index the rows in C order. Row 0 must be
        zeros: subtract it from every row, and add it to `prior`.
    top_k : TopK
        How to turn the costs into candidates.
    fill : float or array-like of shape (n_features,), default=nan
        The value of an absent feature.
    """

    thresholds: Sequence[Array]
    prior: Array
    factors: Sequence[tuple[Sequence[int], Array]]
    top_k: TopK
    fill: ArrayLike = np.nan

    def write(self, writer: Writer) -> None:
        counts = np.array([len(each) for each in self.thresholds])
        feature = np.repeat(np.arange(len(counts)), counts)
        values = np.concatenate(self.thresholds).astype(float)
        thresholds = Thresholds(feature, np.zeros(len(feature), bool), values)
        bin_mapper = BinMapper.of(thresholds, use_grids=False)
        first_axes, axes = self._axes(counts)
        # Row 0 of a factor is never read, so it overlaps the last row of the table before it.
        tables = [self.prior[None], *(table[1:] for _, table in self.factors)]
        first_rows = starts_of(np.array([len(table) for table in tables]))[1:-1] - 1
        writer.step(
            StepKind.TABLE,
            top_k=self.top_k.to_record(writer, len(self.prior)),
            bin_mapper=bin_mapper.to_record(writer, len(counts), self.fill),
            first_rows=writer.array(first_rows, "<u4"),
            first_axes=writer.array(first_axes, "<u4"),
            axes=writer.array(axes, AXIS),
            costs=writer.array(pad_to_tiles(-np.concatenate(tables)), "<f4"),
        )

    def _axes(self, counts: Array) -> tuple[list[int], Array]:
        """Where each factor's axes start, and all axes. A feature without thresholds has none."""
        starts, used, strides = [0], [], []
        for features, _ in self.factors:
            for at, feature in enumerate(features):
                if counts[feature]:
                    used.append(feature)
                    strides.append(prod(int(counts[later]) + 1 for later in features[at + 1 :]))
            starts.append(len(used))
        axes = np.zeros(len(used), AXIS)
        axes["column"], axes["stride"] = (np.cumsum(counts > 0) - 1)[used], strides
        return starts, axes
