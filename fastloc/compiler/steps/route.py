"""The route step, which runs one of several lists of steps (runtime/steps/floc_route.h)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from fastloc.compiler.records import StepKind
from fastloc.compiler.writer import Step, Writer

RouteKey = Literal["class", "sector", "strongest"]


@dataclass(frozen=True)
class Route:
    """Run one branch, like a `switch`, and then continue with the step after this one.

    Parameters
    ----------
    by : {"class", "sector", "strongest"}
        The key: the class that the previous engine predicted, the heading's sector, or the number
        of the strongest AP.
    branches : mapping of int to sequence of Step
        The steps for each value of the key.
    otherwise : sequence of Step, default=()
        The steps for any other value. With "sector", they also serve a window without a heading.
    """

    by: RouteKey
    branches: Mapping[int, Sequence[Step]]
    otherwise: Sequence[Step] = ()

    def write(self, writer: Writer) -> None:
        switch = writer.placeholder()
        skips, exits = {}, []
        for value, steps in self.branches.items():
            skips[value] = len(writer.steps) - switch - 1
            for step in steps:
                step.write(writer)
            exits.append(writer.placeholder())
        otherwise = len(writer.steps) - switch - 1
        for step in self.otherwise:
            step.write(writer)

        table = [skips.get(value, otherwise) for value in range(max(skips, default=-1) + 1)]
        writer.step(
            StepKind.ROUTE,
            replacing=switch,
            skips=writer.array(table, "<u4"),
            key=get_args(RouteKey).index(self.by),
            otherwise=otherwise,
        )
        for at in exits:  # a route with an empty table always jumps, here past the last branch
            writer.step(StepKind.ROUTE, replacing=at, key=0, otherwise=len(writer.steps) - at - 1)
