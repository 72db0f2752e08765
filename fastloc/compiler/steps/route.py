"""The route step (runtime/floc_route.h): run one of several lists of steps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from fastloc.compiler.records import StepKind
from fastloc.compiler.writer import Span, Step, Writer

Key = Literal["label", "sector", "strongest"]


@dataclass(frozen=True)
class Route:
    """Choose a branch by the last answer's number, the heading's sector or the strongest AP.

    A key without a branch, or a window without a heading, takes `otherwise`. All go on with the
    step that follows this one.
    """

    by: Key
    branches: Mapping[int, Sequence[Step]]
    otherwise: Sequence[Step] = ()

    def write(self, writer: Writer) -> None:
        fork = writer.placeholder()
        skips, exits = {}, []
        for key, steps in self.branches.items():
            skips[key] = len(writer.steps) - fork - 1
            for step in steps:
                step.write(writer)
            exits.append(writer.placeholder())
        otherwise = len(writer.steps) - fork - 1
        for step in self.otherwise:
            step.write(writer)

        table = [skips.get(key, otherwise) for key in range(max(skips, default=-1) + 1)]
        by = get_args(Key).index(self.by)
        writer.step(StepKind.ROUTE, writer.array(table, "<u4"), by, otherwise, replacing=fork)
        for at in exits:
            writer.step(StepKind.ROUTE, Span(), 0, len(writer.steps) - at - 1, replacing=at)
