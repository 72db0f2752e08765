"""The decide step (runtime/floc_decide.h): from candidates to the fix."""

from dataclasses import dataclass
from typing import Literal, get_args

from fastloc.compiler.records import StepKind
from fastloc.compiler.writer import Writer

DecisionRule = Literal["centre", "closest-pair", "median", "plurality"]


@dataclass(frozen=True)
class Decide:
    """Combine the candidates since the last decision. Fields that they lack are left as they were.

    centre:        the weighted mean position, and a vote on storey and zone
    closest-pair:  the same, but halfway between the two candidates nearest each other
    median:        the same, but the weighted geometric median
    plurality:     the label with most weight, which a route or a feature can then use
    """

    rule: DecisionRule = "centre"
    same_floor: bool = False  # leave other storeys' candidates out of the position

    def write(self, writer: Writer) -> None:
        writer.step(StepKind.DECIDE, get_args(DecisionRule).index(self.rule), self.same_floor)
