"""The features step (runtime/floc_features.h): rules that turn heard levels into features."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from fastloc.compiler.layout import Kind
from fastloc.compiler.writer import Member, Writer

SECTORS = 8
_LEVELS, _RELATIVE, _SECTOR, _SECTOR_FLAG, _LABEL, _LABEL_FLAG = range(6)
_NO_CURVE = (0.0, 0.0, 1.0, 1.0)


class Rule(Protocol):
    def width(self, aps: int) -> int:
        """How many features it can give."""

    def record(self, first: int) -> Member:
        """Its floc_rule, when its features start at `first`."""


@dataclass(frozen=True)
class Levels:
    """For each AP heard, `(max(level - origin, least) * scale) ** power`.

    With `relative`, the level is measured from the window's strongest.
    """

    origin: float = 0.0
    least: float = float("-inf")
    scale: float = 1.0
    power: float = 1.0
    relative: bool = False

    def width(self, aps: int) -> int:
        return aps

    def record(self, first: int) -> Member:
        curve = tuple(map(float, (self.origin, self.least, self.scale, self.power)))
        return _RELATIVE if self.relative else _LEVELS, first, curve


@dataclass(frozen=True)
class Heading:
    """The heading's sector, 0 to 7, or a flag for each sector. Absent without a heading."""

    one_hot: bool = False

    def width(self, aps: int) -> int:
        return SECTORS if self.one_hot else 1

    def record(self, first: int) -> Member:
        return _SECTOR_FLAG if self.one_hot else _SECTOR, first, _NO_CURVE


@dataclass(frozen=True)
class Label:
    """The number of the last engine's answer or, given how many there are, a flag for each."""

    one_hot: int = 0

    def width(self, aps: int) -> int:
        return self.one_hot or 1

    def record(self, first: int) -> Member:
        return _LABEL_FLAG if self.one_hot else _LABEL, first, _NO_CURVE


@dataclass(frozen=True)
class Features:
    """The features of each rule in turn, for a model with this many APs."""

    aps: int
    rules: Sequence[Rule]

    @property
    def width(self) -> int:
        return self.first_of(len(self.rules))

    def first_of(self, rule: int) -> int:
        return sum(earlier.width(self.aps) for earlier in self.rules[:rule])

    def write(self, writer: Writer) -> None:
        records = [rule.record(self.first_of(at)) for at, rule in enumerate(self.rules)]
        writer.step(Kind.FEATURES, writer.records(records))
