"""The forest step, which evaluates a tree ensemble (runtime/steps/floc_forest.h)."""

from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from fastloc.base.arrays import Doubles, Indices, starts_of
from fastloc.compiler.nodes import pack_trees
from fastloc.compiler.records import NONE, StepKind
from fastloc.compiler.writer import Writer
from fastloc.survey.places import Places, group_rows
from fastloc.trees.nodes import Combine, Ensemble

MANY_TREES = 32  # the runtime accepts an unweighted vote only from more trees than this


@dataclass(frozen=True)
class Forest:
    """Evaluate a tree ensemble on the features, and propose its prediction.

    Parameters
    ----------
    ensemble : Ensemble
        The trees.
    places : Places or None, default=None
        For a classifier, the place of each class; the winner is proposed. For a regressor, the
        place of each leaf value, which replaces `ensemble.values`; every tree proposes its leaf.
    fill : float or array-like of shape (n_features,), default=nan
        The value of an absent feature.
    heading_feature : int or None, default=None
        The index of the feature that holds the heading's sector.
    headings : int, default=1
        With a `heading_feature`, how many sectors to try: the nearest, then its neighbours. A
        window without a heading is tried at all eight.
    weight : float, default=1.0
        The total weight of the candidates, relative to those of other engines.
    """

    ensemble: Ensemble
    places: Places | None = None
    fill: ArrayLike = np.nan
    heading_feature: int | None = None
    headings: int = 1
    weight: float = 1.0

    def write(self, writer: Writer) -> None:
        ensemble = self.ensemble
        leaf_value_ids, outputs, value_spans = self._write_leaf_values(writer)
        packed = pack_trees(ensemble, leaf_value_ids)
        writer.step(
            StepKind.FOREST,
            bin_mapper=packed.bin_mapper.to_record(writer, ensemble.n_features, self.fill),
            nodes=writer.array(packed.nodes, packed.nodes.dtype),
            roots=writer.array(packed.roots, "<u4"),
            weights=writer.array([] if self._is_unweighted(outputs) else ensemble.weights, "<f8"),
            **value_spans,
            places=writer.places(self.places),
            child_bits=packed.child_bits,
            combine=get_args(Combine).index(ensemble.combine),
            single_precision=ensemble.single_precision,
            n_leaf_values=int(leaf_value_ids.max()) + 1,
            outputs=outputs,
            heading_feature=NONE if self.heading_feature is None else self.heading_feature,
            headings=self.headings,
            weight=self.weight,
        )

    def _is_unweighted(self, classes: int) -> bool:
        """Whether to count votes as integers, which is faster for many trees and few classes."""
        weights = self.ensemble.weights
        is_equal_vote = self.ensemble.combine == "vote" and bool((weights == 1).all())
        return is_equal_vote and len(weights) > max(MANY_TREES, classes)

    def _write_leaf_values(self, writer: Writer) -> tuple[Indices, int, dict[str, Any]]:
        """Return each leaf value's index in the image, the number of outputs, and the spans."""
        classes, values = self.ensemble.classes, self.ensemble.values
        if self.ensemble.combine == "vote":
            assert classes is not None
            return np.arange(len(classes)), len(classes), {}
        if self.ensemble.combine != "probability" and self.places is not None:
            return np.arange(self.places.size), 0, {}
        assert values is not None
        if self.ensemble.combine == "probability":
            return np.arange(len(values)), values.shape[1], _write_probabilities(writer, values)
        # Merge equal rows. They come out sorted, which the runtime's median relies on.
        ids = group_rows(*values.T, size=len(values))
        distinct = np.empty((ids.max() + 1, values.shape[1]))
        distinct[ids] = values
        return ids, values.shape[1], {"values": writer.array(distinct, "<f8")}


def _write_probabilities(writer: Writer, probabilities: Doubles) -> dict[str, Any]:
    """Write (n_leaf_values, n_classes) as sparse rows."""
    rows, classes = np.nonzero(probabilities)
    starts = starts_of(np.bincount(rows, minlength=len(probabilities)))
    return {
        "probability_starts": writer.array(starts, "<u4"),
        "probability_classes": writer.array(classes, "<u4"),
        "values": writer.array(probabilities[rows, classes], "<f8"),
    }
