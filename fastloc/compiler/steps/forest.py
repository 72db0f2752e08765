"""The forest step (runtime/floc_forest.h)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from fastloc.base.arrays import Doubles, Indices, starts_of
from fastloc.compiler.nodes import pack_trees
from fastloc.compiler.records import NONE, StepKind
from fastloc.compiler.writer import Member, Span, Writer
from fastloc.survey.places import Places, group_rows
from fastloc.trees.nodes import Ensemble

_COMBINE = ("vote", "probability", "mean", "median")
_MANY_TREES = 32


@dataclass(frozen=True)
class Forest:
    """Walk an ensemble over the features, with `fill` in place of absent ones.

    A classifier proposes its winner, and `places` has a row for each of its classes. In a mean,
    every tree proposes its leaf, and `places` has a row for each answer, in place of its values.

    With a `heading_feature`, the trees are walked at `turns` headings (the nearest sector, then
    its neighbours), or at all eight if the window has none.
    """

    ensemble: Ensemble
    places: Places | None = None
    fill: ArrayLike = np.nan
    heading_feature: int | None = None
    turns: int = 1
    weight: float = 1.0

    def write(self, writer: Writer) -> None:
        ensemble = self.ensemble
        number_of_answer, outputs, answer_arrays = self._answers(writer)
        packed = pack_trees(ensemble, number_of_answer)
        writer.step(
            StepKind.FOREST,
            packed.coder.record(writer, ensemble.n_features, self.fill),
            writer.array(packed.nodes, packed.nodes.dtype),
            writer.array(packed.roots, "<u4"),
            Span() if self._votes_by_heads(outputs) else writer.array(ensemble.weights, "<f8"),
            answer_arrays,
            writer.places(self.places),
            packed.child_bits,
            _COMBINE.index(ensemble.combine),
            ensemble.single_precision,
            int(number_of_answer.max()) + 1,
            outputs,
            NONE if self.heading_feature is None else self.heading_feature,
            self.turns,
            float(self.weight),
        )

    def _votes_by_heads(self, classes: int) -> bool:
        """Equal weights need no sums, which pays when trees are many and classes few."""
        weights = self.ensemble.weights
        is_equal_vote = self.ensemble.combine == "vote" and bool((weights == 1).all())
        return is_equal_vote and len(weights) > max(_MANY_TREES, classes)

    def _answers(self, writer: Writer) -> tuple[Indices, int, Member]:
        """Each answer's number, the count of outputs, and the arrays of shares and values."""
        classes, values = self.ensemble.classes, self.ensemble.values
        nothing = Span(), Span(), Span()
        if self.ensemble.combine == "vote":
            assert classes is not None
            return np.arange(len(classes)), len(classes), nothing
        if self.ensemble.combine != "probability" and self.places is not None:
            return np.arange(self.places.size), 0, nothing
        assert values is not None
        if self.ensemble.combine == "probability":
            return np.arange(len(values)), values.shape[1], _write_shares(writer, values)
        # Equal rows become one answer, and the runtime's median counts on their order.
        numbers = group_rows(*values.T, size=len(values))
        distinct = np.empty((numbers.max() + 1, values.shape[1]))
        distinct[numbers] = values
        return numbers, values.shape[1], (Span(), Span(), writer.array(distinct, "<f8"))


def _write_shares(writer: Writer, shares: Doubles) -> Member:
    answers, classes = np.nonzero(shares)
    return (
        writer.array(starts_of(np.bincount(answers, minlength=len(shares))), "<u4"),
        writer.array(classes, "<u4"),
        writer.array(shares[answers, classes], "<f8"),
    )
