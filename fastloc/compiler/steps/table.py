"""The table step (runtime/floc_table.h), for Bayesian networks."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

import numpy as np
from numpy.typing import ArrayLike

from fastloc.base.arrays import Array, starts_of
from fastloc.compiler.bins import BinMapper, Thresholds
from fastloc.compiler.records import StepKind
from fastloc.compiler.steps.top_k import TopK
from fastloc.compiler.writer import Writer, in_tiles


@dataclass(frozen=True)
class ProbabilityTables:
    """A class's score is its prior plus one row of each factor, summed in order in float32.

    A feature's bin is how many of its `cuts` (at most 255) lie below its value; an absent feature
    counts as `fill`, and NaN is bin 0. A factor is some features and a (rows, classes) table,
    indexed by their bins in C order. Its row 0 must be zeros, having been added to the prior.
    """

    cuts: Sequence[Array]
    prior: Array
    factors: Sequence[tuple[Sequence[int], Array]]
    top_k: TopK
    fill: ArrayLike = np.nan

    def write(self, writer: Writer) -> None:
        counts = np.array([len(cuts) for cuts in self.cuts])
        feature = np.repeat(np.arange(len(counts)), counts)
        values = np.concatenate(self.cuts).astype(float)
        coder = BinMapper.of(Thresholds(feature, np.zeros(len(feature), bool), values), grids=False)
        column = np.cumsum(counts > 0) - 1

        terms = [
            [
                (int(column[feature]), prod(int(counts[later]) + 1 for later in features[at + 1 :]))
                for at, feature in enumerate(features)
                if counts[feature]
            ]
            for features, _ in self.factors
        ]
        # Row 0 of a factor is never read, so it overlaps the last row before it.
        tables = [self.prior[None], *(table[1:] for _, table in self.factors)]
        first_rows = starts_of(np.array([len(table) for table in tables]))[1:-1] - 1
        writer.step(
            StepKind.TABLE,
            self.top_k.record(writer, len(self.prior)),
            coder.record(writer, len(counts), self.fill),
            writer.array(first_rows, "<u4"),
            writer.array(starts_of(np.array([len(each) for each in terms], np.int64)), "<u4"),
            writer.records(term for each in terms for term in each),
            writer.array(in_tiles(-np.concatenate(tables)), "<f4"),
        )
