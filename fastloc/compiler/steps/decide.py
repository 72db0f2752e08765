"""The decide step, which combines candidates into the fix (runtime/steps/floc_decide.h)."""

from dataclasses import dataclass
from typing import Literal, get_args

from fastloc.compiler.records import StepKind
from fastloc.compiler.writer import Writer

DecisionRule = Literal["centre", "closest-pair", "median", "plurality"]


@dataclass(frozen=True)
class Decide:
    """Combine the candidates since the last decision into the fix.

    A field that no candidate has keeps its value from an earlier decision.

    Parameters
    ----------
    rule : {"centre", "closest-pair", "median", "plurality"}, default="centre"
        The first three choose the building, floor and zone by weighted vote. Their position is the
        weighted mean, the midpoint of the two closest candidates, or the weighted geometric median.
        "plurality" takes the place of the class with most weight. A later `Route` or
        `ClassFeatures` can read that class.
    same_floor : bool, default=False
        Compute the weighted mean only from the candidates on the winning building and floor.
    """

    rule: DecisionRule = "centre"
    same_floor: bool = False

    def write(self, writer: Writer) -> None:
        rule = get_args(DecisionRule).index(self.rule)
        writer.step(StepKind.DECIDE, rule=rule, same_floor=self.same_floor)
