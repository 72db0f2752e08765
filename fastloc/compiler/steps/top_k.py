"""How a map, a table or a net turns its costs into candidates (runtime/floc_choose.h)."""

from dataclasses import dataclass
from typing import Literal, get_args

from fastloc.base.arrays import Indices
from fastloc.compiler.writer import Member, Span, Writer
from fastloc.survey.places import Places

Weighting = Literal["uniform", "inverse", "inverse-root", "softmax", "relative"]


@dataclass(frozen=True)
class TopK:
    """Propose the `best` answers of least cost, which together weigh `weight`.

    `places` has a row for each answer. Without it, the best answer only becomes the label that a
    later step reads. Softmax weights are `exp(-sharpness * cost)`; relative ones first divide
    each cost by the least plus 0.001.
    """

    places: Places | None
    k: int = 1
    weighting: Weighting = "uniform"
    sharpness: float = 1.0
    weight: float = 1.0

    def record(self, writer: Writer, count: int, order: Indices | None = None) -> Member:
        """Its floc_choice, for `count` costs. `order` gives the answer behind each."""
        return (
            writer.places(self.places),
            Span() if order is None else writer.array(order, "<u4"),
            count,
            min(self.k, count),
            get_args(Weighting).index(self.weighting),
            float(self.sharpness),
            float(self.weight),
        )
