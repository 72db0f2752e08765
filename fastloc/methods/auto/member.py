"""What the members of a blend share: their form, their budget and how they read levels."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np

from fastloc.compiler.features import Levels
from fastloc.compiler.writer import Step, Writer
from fastloc.survey.places import group_rows, heading_sector
from fastloc.survey.survey import Survey


class Cost(NamedTuple):
    """The time is an estimate for a scan in a batch, on a desktop core with AVX-512."""

    size: float  # bytes
    microseconds: float

    def fits(self, budget: Self) -> bool:
        return self.size <= budget.size and self.microseconds <= budget.microseconds

    def less(self, spent: Self) -> Self:
        return type(self)(self.size - spent.size, self.microseconds - spent.microseconds)

    def share(self, share: float) -> Self:
        return type(self)(self.size * share, self.microseconds * share)


class Member(NamedTuple):
    """One trained engine, whose candidates can be given any weight in a blend."""

    description: str
    steps: Callable[[float], Sequence[Step]]
    microseconds: float

    def cost(self, survey: Survey) -> Cost:
        writer = Writer(survey.frame)
        empty = len(writer.image)
        for step in self.steps(1.0):
            step.write(writer)
        return Cost(len(writer.image) - empty + 8 * len(writer.steps), self.microseconds)


def typical_aps(survey: Survey) -> float:
    return len(survey.readings.values) / len(survey)


def candidates(survey: Survey) -> int:
    """How many places a map or a net proposes. Fewer APs leave more of them plausible."""
    return int(np.clip(160 / typical_aps(survey), 10, 24))


def has_headings(survey: Survey) -> bool:
    """Whether places were surveyed facing several ways, which is when a heading says most."""
    if survey.heading is None:
        return False
    views = group_rows(survey.place_index, heading_sector(survey.heading), size=len(survey))
    return bool(views.max() + 1 >= 2 * survey.places.size)


FOLLOW = 0.7


def steady_levels(survey: Survey, firmness: float = 1.0) -> Levels:
    """dB above the noise floor, less some of the device's offset.

    The fewer APs a scan hears, the more its strength tells of the place and not of the device.
    """
    aps = typical_aps(survey)
    follow = firmness * FOLLOW * aps / (aps + 20)
    return Levels(origin=-110 + 65 * follow, least=1.0, follow=follow)
