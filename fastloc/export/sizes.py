"""The memory that an export takes on a microcontroller."""

from collections.abc import Collection
from typing import NamedTuple

from fastloc.compiler.compiled_forest import CompiledForest
from fastloc.export import chips
from fastloc.model import Model

TYPICAL_READINGS = 64
_READING_BYTES = _ALIGNMENT = 8


class ScratchBound(NamedTuple):
    """An upper bound on scratch memory, in a form that is simple enough for a C macro."""

    base: int
    per_reading: int  # for a compiled forest, per row
    per_ap: int = 0
    aps: int = 0

    def size(self, readings: int) -> int:
        return self.base + self.per_reading * readings + self.per_ap * min(readings, self.aps)


class Sizes(NamedTuple):
    """The memory that an export takes, in bytes.

    Attributes
    ----------
    image : int
        The model's data. This is exact.
    code : int
        The runtime's code, estimated for the target.
    scratch : int
        Enough scratch memory for 64 readings or, for a compiled forest, for one row.
    stack : int
        The stack, estimated for the target.
    image_in_ram : bool
        Whether the target or the section copies the model's data to RAM.
    """

    image: int
    code: int
    scratch: int
    stack: int
    image_in_ram: bool

    @property
    def flash(self) -> int:
        """The image plus the code."""
        return self.image + self.code

    @property
    def ram(self) -> int:
        """The scratch memory plus the stack, and the image if that is in RAM."""
        return self.scratch + self.stack + self.image * self.image_in_ram


def scratch_of(model: Model | CompiledForest) -> ScratchBound:
    least = model._scratch_size(0)
    if isinstance(model, CompiledForest):
        return ScratchBound(least + _ALIGNMENT, model._scratch_size(1) - least)
    # Apart from rounding, the need is convex in the number of APs heard. So the straight line from
    # no APs to all APs is an upper bound.
    aps = len(model.aps)
    per_ap = -((least - model._scratch_size(aps)) // aps)
    return ScratchBound(least + 3 * _ALIGNMENT, _READING_BYTES, per_ap, aps)


def sizes_of(
    model: Model | CompiledForest, engines: Collection[str], chip: chips.Chip, section: str | None
) -> Sizes:
    is_forest = isinstance(model, CompiledForest)
    code = chips.code_size(chip, engines, is_forest)
    scratch = scratch_of(model).size(1 if is_forest else TYPICAL_READINGS)
    return Sizes(model.size, code, scratch, chips.stack_size(chip), chips.is_in_ram(chip, section))
