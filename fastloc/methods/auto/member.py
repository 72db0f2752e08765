"""A member of a blend, and what it costs."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Self

from fastloc.compiler.steps import Term
from fastloc.compiler.writer import Step, Writer
from fastloc.survey.survey import Survey

_ALIGNMENT_BYTES = 128


class Cost(NamedTuple):
    """The time is an estimate for a scan in a batch, on a desktop core with AVX-512."""

    size: float  # bytes
    microseconds: float

    def fits(self, budget: Self) -> bool:
        return self.size <= budget.size and self.microseconds <= budget.microseconds

    def less(self, *spent: Self) -> Self:
        return type(self)(*(own - sum(rest) for own, *rest in zip(self, *spent, strict=True)))

    def share(self, share: float) -> Self:
        return type(self)(self.size * share, self.microseconds * share)


class Member(NamedTuple):
    """One trained engine."""

    description: str
    # Given the weight of its candidates, and how many times more sharply to favour the best.
    steps: Callable[[float, float], Sequence[Step]]
    microseconds: float
    oddness: Mapping[Term, float]  # a sum that rises for a scan unlike the survey, if it runs last
    weight: float = 1.0
    guards: bool = False  # it tells best whether a scan is known, so every blend runs it

    def size(self, survey: Survey) -> int:
        writer = Writer(survey.frame)
        empty = len(writer.image)
        for step in self.steps(self.weight, 1.0):
            step.write(writer)
        return len(writer.image) - empty + 8 * len(writer.steps) + _ALIGNMENT_BYTES
