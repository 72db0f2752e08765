"""The memory that an export takes on a microcontroller."""

from collections.abc import Collection
from typing import NamedTuple

from fastloc.compiler.compiled_forest import CompiledForest
from fastloc.model import Model

TYPICAL_READINGS = 64
_READING_BYTES = _ALIGNMENT = 8

# Bytes on a Cortex-M4 with GCC at -Os, library routines included. A test holds them to the truth.
_CODE = {"FOREST": 2300, "MAP": 1900, "TABLE": 1200, "NET": 1400}
_SHARED_CODE = 7200
_TABLE_CODE = 4600
_STACK = 800


class Scratch(NamedTuple):
    """A bound on scratch memory that is simple enough for a macro."""

    base: int
    per_reading: int  # or, for a forest over a table, for each row
    per_ap: int = 0
    aps: int = 0

    def size(self, readings: int) -> int:
        return self.base + self.per_reading * readings + self.per_ap * min(readings, self.aps)


class Sizes(NamedTuple):
    """In bytes. `code` and `stack` are estimates for a Cortex-M4; the others are exact."""

    image: int
    code: int
    scratch: int  # for TYPICAL_READINGS, or for one row of a table
    stack: int

    @property
    def flash(self) -> int:
        return self.image + self.code

    @property
    def ram(self) -> int:
        return self.scratch + self.stack


def scratch_of(model: Model | CompiledForest) -> Scratch:
    least = model._scratch_size(0)
    if isinstance(model, CompiledForest):
        return Scratch(least + _ALIGNMENT, model._scratch_size(1) - least)
    # The need is convex in the APs heard, but for rounding, so the chord lies above it.
    aps = len(model.aps)
    per_ap = -((least - model._scratch_size(aps)) // aps)
    return Scratch(least + 3 * _ALIGNMENT, _READING_BYTES, per_ap, aps)


def sizes_of(model: Model | CompiledForest, engines: Collection[str]) -> Sizes:
    if isinstance(model, CompiledForest):
        return Sizes(model.size, _TABLE_CODE, scratch_of(model).size(1), _STACK)
    code = _SHARED_CODE + sum(_CODE[engine] for engine in engines)
    return Sizes(model.size, code, scratch_of(model).size(TYPICAL_READINGS), _STACK)
