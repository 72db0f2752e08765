"""Top-k selection, which turns an engine's costs into candidates (runtime/steps/floc_top_k.h)."""

from dataclasses import dataclass
from typing import Literal, get_args

from fastloc.base.arrays import Indices
from fastloc.compiler.records import EMPTY_SPAN, TOP_K, Record, record
from fastloc.compiler.writer import Writer
from fastloc.survey.places import Places

Weighting = Literal["uniform", "inverse", "inverse-root", "softmax", "relative"]


@dataclass(frozen=True)
class TopK:
    """Propose the `k` classes of lowest cost as candidates. In a map, each reference is a class.

    Parameters
    ----------
    places : Places or None
        The place of each class. With None, nothing is proposed, and the best class only serves as
        input to a later `Route` or `ClassFeatures`.
    k : int, default=1
        The number of candidates.
    weighting : str, default="uniform"
        How a candidate's weight depends on its cost. "uniform" ignores the cost, "inverse" is
        `1 / cost`, "inverse-root" is `1 / sqrt(cost)` and "softmax" is `exp(-sharpness * cost)`.
        "relative" is "softmax" after dividing each cost by the lowest cost plus 0.001.
    sharpness : float, default=1.0
        The inverse temperature of the softmax.
    weight : float, default=1.0
        The total weight of the candidates, relative to those of other engines.
    """

    places: Places | None
    k: int = 1
    weighting: Weighting = "uniform"
    sharpness: float = 1.0
    weight: float = 1.0

    def to_record(self, writer: Writer, count: int, class_ids: Indices | None = None) -> Record:
        """Write the arrays for `count` costs. Give `class_ids` if those are not in class order."""
        return record(
            TOP_K,
            places=writer.places(self.places),
            class_ids=EMPTY_SPAN if class_ids is None else writer.array(class_ids, "<u4"),
            count=count,
            k=min(self.k, count),
            weighting=get_args(Weighting).index(self.weighting),
            sharpness=self.sharpness,
            weight=self.weight,
        )
