"""The calibration step: `known`, confidence and radius (runtime/steps/floc_calibration.h)."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

from fastloc.compiler.records import LOG_LINEAR, FixField, Record, StepKind, record
from fastloc.compiler.writer import Writer


class Term(IntEnum):
    """The inputs of a `LogLinear`. After the step has run, a trace's evidence holds them."""

    SPREAD = 0  # log2(the candidates' RMS distance from the fix + `min_spread`)
    AGREEMENT = 1  # log2 of the odds that a candidate has the fix's floor and zone
    HEARD = 2  # log2(number of known APs)
    SCANS = 3  # log2(1 + number of scans, counted up to ten)
    BEST_COST = 4  # the lowest cost in the last map, table or net
    MEAN_COST = 5  # the mean of that step's k lowest costs
    NOVELTY = 5  # replaces it, if a `Novelty` step has run


class LogLinear(NamedTuple):
    """The function `2 ** (bias + weights @ terms)`, with a weight for each `Term`."""

    bias: float = 0.0
    weights: tuple[float, ...] = (0.0,) * len(Term)

    @classmethod
    def of(cls, bias: float, weights: Mapping[Term, float]) -> Self:
        """Build one from the weights of some terms. The other weights are 0."""
        return cls(float(bias), tuple(float(weights.get(term, 0)) for term in Term))

    def to_record(self) -> Record:
        return record(LOG_LINEAR, bias=self.bias, weights=self.weights)


_ONE = LogLinear()


@dataclass(frozen=True)
class Calibration:
    """Give the fix its `known` flag, confidence and radius. It comes after the last `Decide`.

    The confidence is the product of the two probabilities that the odds below stand for.

    Parameters
    ----------
    radius : LogLinear
        The radius, in metres.
    correct_odds : LogLinear
        The odds that a scan from a surveyed place is located correctly.
    known_odds : LogLinear
        The odds that the scan is from a surveyed place. The fix is `known` if they are 1 or more.
    min_spread : float, default=0.25
        Metres added to the spread, so that its logarithm is finite.
    """

    radius: LogLinear = _ONE
    correct_odds: LogLinear = _ONE
    known_odds: LogLinear = _ONE
    min_spread: float = 0.25

    def write(self, writer: Writer) -> None:
        writer.fields |= FixField.CONFIDENCE
        if FixField.X in writer.fields:
            writer.fields |= FixField.RADIUS
        writer.step(
            StepKind.CALIBRATION,
            radius=self.radius.to_record(),
            correct_odds=self.correct_odds.to_record(),
            known_odds=self.known_odds.to_record(),
            min_spread=self.min_spread,
        )
