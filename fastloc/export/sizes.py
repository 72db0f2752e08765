"""The memory that an export takes on a microcontroller."""

from collections.abc import Collection
from typing import NamedTuple

from fastloc.compiler.compiled_forest import CompiledForest
from fastloc.model import Model

TYPICAL_READINGS = 64
_READING_BYTES = _ALIGNMENT = 8

# Bytes on a Cortex-M4 with GCC at -Os, with library routines. A test checks them on real builds.
_CODE = {"FOREST": 2300, "MAP": 1900, "TABLE": 1200, "NET": 1400, "TREE_SUM": 5000, "NOVELTY": 1300}
_OTHER_ENGINE_CODE = 3000
_SHARED_CODE = 7200
_STANDALONE_FOREST_CODE = 5600
_STACK = 800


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
        The runtime's code, estimated for a Cortex-M4.
    scratch : int
        Enough scratch memory for 64 readings or, for a compiled forest, for one row.
    stack : int
        The stack, estimated for a Cortex-M4.
    """

    image: int
    code: int
    scratch: int
    stack: int

    @property
    def flash(self) -> int:
        """The image plus the code."""
        return self.image + self.code

    @property
    def ram(self) -> int:
        """The scratch memory plus the stack."""
        return self.scratch + self.stack


def scratch_of(model: Model | CompiledForest) -> ScratchBound:
    least = model._scratch_size(0)
    if isinstance(model, CompiledForest):
        return ScratchBound(least + _ALIGNMENT, model._scratch_size(1) - least)
    # Apart from rounding, the need is convex in the number of APs heard. So the straight line from
    # no APs to all APs is an upper bound.
    aps = len(model.aps)
    per_ap = -((least - model._scratch_size(aps)) // aps)
    return ScratchBound(least + 3 * _ALIGNMENT, _READING_BYTES, per_ap, aps)


def sizes_of(model: Model | CompiledForest, engines: Collection[str]) -> Sizes:
    if isinstance(model, CompiledForest):
        return Sizes(model.size, _STANDALONE_FOREST_CODE, scratch_of(model).size(1), _STACK)
    code = _SHARED_CODE + sum(_CODE.get(engine, _OTHER_ENGINE_CODE) for engine in engines)
    return Sizes(model.size, code, scratch_of(model).size(TYPICAL_READINGS), _STACK)
