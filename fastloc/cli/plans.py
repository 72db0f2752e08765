"""The options for drawing on a floor plan, which several commands share."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from fastloc.base.errors import InputError
from fastloc.cli import options
from fastloc.cli.terminal import print_note

if TYPE_CHECKING:
    from fastloc.study.report.floor_plan import FloorPlan

_OPTIONS = (
    options.path("--plan", metavar="IMAGE", help="A floor plan to draw on, as PNG or JPEG."),
    click.option("--plan-width", type=float, metavar="METRES", help="0,0 is its bottom left."),
    click.option("--plan-edges", metavar="L,B,R,T", help="Or the coordinates of its four edges."),
    click.option("--plan-floor", type=int, metavar="N", help="The floor that it shows."),
)


class PlanOptions(NamedTuple):
    image: Path | None
    width: float | None
    edges: str | None
    floor: int | None

    def open(self, scan_files: Sequence[Path], is_drawn: object, how: str) -> "FloorPlan | None":
        """The plan that was named, or else the walk folder's own. `how` asks for a drawing."""
        if not is_drawn:
            if any(option is not None for option in self):
                raise InputError(f"a plan is only used for a picture; also give {how}")
            return None
        from fastloc.study.report.floor_plan import FloorPlan, walk_plan_near

        if not (image := self.image or walk_plan_near(scan_files)):
            if any(option is not None for option in self):
                raise InputError("there is no plan to place; name its picture with --plan")
            return None
        if not self.image:
            print_note(f"Plan: {image}.")
        try:
            edges = None if self.edges is None else list(map(float, self.edges.split(",")))
        except ValueError:
            edges = []  # which `open` refuses
        return FloorPlan.open(image, width=self.width, edges=edges, floor=self.floor)


def with_plan_options(command: options.Command) -> options.Command:
    """Add the options. The command receives them as `plan`."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        names = ("plan", "plan_width", "plan_edges", "plan_floor")
        plan = PlanOptions(*(arguments.pop(name) for name in names))
        command(plan=plan, **arguments)

    for option in reversed(_OPTIONS):
        option(run)
    return run
