"""The features step (runtime/floc_features.h): rules that turn heard levels into features."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Protocol

from fastloc.base.arrays import Array
from fastloc.compiler.records import StepKind
from fastloc.compiler.writer import Member, Span, Writer

SECTORS = 8
CENTROID_AXES = 4
_LEVELS, _CENTROID, _SECTOR, _SECTOR_FLAG, _LABEL, _LABEL_FLAG = range(6)
_NO_CURVE = (0.0, 0.0, 1.0, 1.0, 0.0, 0.0), Span()


class FeatureRule(Protocol):
    def width(self, aps: int) -> int:
        """How many features it can give."""

    def record(self, writer: Writer, first: int) -> Member:
        """Its floc_rule, when its features start at `first`."""


@dataclass(frozen=True)
class LevelFeatures:
    """For each AP heard, `(max(level - follow * strength - origin, least) * scale) ** power`.

    A window's strength lies halfway between its mean level and its strongest. Following it takes
    out that share of a device's offset. The results are divided by their sum to the power
    `evenness`, which does the same for a device that hears fewer APs.
    """

    origin: float = 0.0
    minimum: float = float("-inf")
    scale: float = 1.0
    power: float = 1.0
    offset_compensation: float = 0.0
    normalisation_exponent: float = 0.0

    def width(self, aps: int) -> int:
        return aps

    @property
    def curve(self) -> Member:
        return tuple(map(float, astuple(self)))

    def record(self, writer: Writer, first: int) -> Member:
        return _LEVELS, first, self.curve, Span()


@dataclass(frozen=True)
class CentroidFeatures:
    """The mean of the heard APs' `points`, each weighted by the 8th power of its `levels`."""

    points: Array  # (APs, CENTROID_AXES)
    levels: LevelFeatures

    def width(self, aps: int) -> int:
        return CENTROID_AXES

    def record(self, writer: Writer, first: int) -> Member:
        return _CENTROID, first, self.levels.curve, writer.array(self.points, "<f4")


@dataclass(frozen=True)
class HeadingFeatures:
    """The heading's sector, 0 to 7, or a flag for each sector. Absent without a heading."""

    one_hot: bool = False

    def width(self, aps: int) -> int:
        return SECTORS if self.one_hot else 1

    def record(self, writer: Writer, first: int) -> Member:
        return _SECTOR_FLAG if self.one_hot else _SECTOR, first, _NO_CURVE


@dataclass(frozen=True)
class LabelFeatures:
    """The number of the last engine's answer or, given how many there are, a flag for each."""

    one_hot: int = 0

    def width(self, aps: int) -> int:
        return self.one_hot or 1

    def record(self, writer: Writer, first: int) -> Member:
        return _LABEL_FLAG if self.one_hot else _LABEL, first, _NO_CURVE


@dataclass(frozen=True)
class Features:
    """The features of each rule in turn, for a model with this many APs."""

    aps: int
    rules: Sequence[FeatureRule]

    @property
    def width(self) -> int:
        return self.first_of(len(self.rules))

    def first_of(self, rule: int) -> int:
        return sum(earlier.width(self.aps) for earlier in self.rules[:rule])

    def write(self, writer: Writer) -> None:
        records = [rule.record(writer, self.first_of(at)) for at, rule in enumerate(self.rules)]
        writer.step(StepKind.FEATURES, writer.records(records))
