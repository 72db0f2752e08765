"""The trust step (runtime/floc_trust.h): `known`, confidence and radius."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

from fastloc.compiler.records import FixField, StepKind
from fastloc.compiler.writer import Writer


class Term(IntEnum):
    """What a formula weighs. A trace gives these as its evidence once the step has run."""

    SPREAD = 0  # log2 of the candidates' spread, plus `min_spread`
    AGREEMENT = 1  # log2 of the odds that they give the fix's storey and zone
    HEARD = 2  # log2 of the count of known APs
    SCANS = 3  # log2 of one more than the count of scans, up to ten
    BEST_COST = 4  # of the last map, table or net
    MEAN_COST = 5  # over its best few


class LogLinear(NamedTuple):
    """2 to the power `bias + weights @ terms`."""

    bias: float = 0.0
    weights: tuple[float, ...] = (0.0,) * len(Term)

    @classmethod
    def of(cls, bias: float, weights: Mapping[Term, float]) -> Self:
        return cls(float(bias), tuple(float(weights.get(term, 0)) for term in Term))


_ONE = LogLinear()


@dataclass(frozen=True)
class Calibration:
    """`right` and `familiar` are odds, and confidence is the chance of both.

    A scan is known when it is more likely familiar than not.
    """

    radius: LogLinear = _ONE
    correct_odds: LogLinear = _ONE
    known_odds: LogLinear = _ONE
    min_spread: float = 0.25

    def write(self, writer: Writer) -> None:
        writer.fields |= FixField.CONFIDENCE | (
            FixField.RADIUS if FixField.X in writer.fields else 0
        )
        writer.step(
            StepKind.TRUST, self.radius, self.correct_odds, self.known_odds, float(self.min_spread)
        )
