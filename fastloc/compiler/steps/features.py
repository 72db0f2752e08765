"""The features step, which builds an engine's input (runtime/steps/floc_features.h)."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from enum import IntEnum, auto
from typing import Protocol

from fastloc.base.arrays import Array
from fastloc.compiler.records import EMPTY_SPAN, FEATURE_RULE, Record, StepKind, record
from fastloc.compiler.writer import Writer

SECTORS = 8  # headings are rounded to 45°
CENTROID_AXES = 4


class RuleKind(IntEnum):
    LEVELS = 0
    CENTROID = auto()
    SECTOR = auto()
    SECTOR_ONE_HOT = auto()
    CLASS = auto()
    CLASS_ONE_HOT = auto()


class FeatureRule(Protocol):
    """One group of features."""

    def width(self, aps: int) -> int:
        """The number of features, in a model with this many APs."""

    def to_record(self, writer: Writer, first: int) -> Record:
        """The rule's record. `first` is the index of its first feature."""


@dataclass(frozen=True)
class LevelFeatures:
    """One feature for each AP: its transformed level. It is absent if the AP was not heard.

    The transform is

        (max(level - offset_compensation * strength - origin, minimum) * scale) ** power

    where the window's strength is halfway between its mean level and its strongest.

    Parameters
    ----------
    origin, minimum, scale, power : float
        The constants of the transform. The defaults leave the level in dBm.
    offset_compensation : float, default=0.0
        The fraction of a device's offset to remove, from 0 to 1.
    normalisation_exponent : float, default=0.0
        The features are divided by their sum to this power, which compensates for a device that
        hears fewer APs.
    """

    origin: float = 0.0
    minimum: float = float("-inf")
    scale: float = 1.0
    power: float = 1.0
    offset_compensation: float = 0.0
    normalisation_exponent: float = 0.0

    def width(self, aps: int) -> int:
        return aps

    def to_record(self, writer: Writer, first: int) -> Record:
        return _rule(RuleKind.LEVELS, first, self)


@dataclass(frozen=True)
class CentroidFeatures:
    """Four features: the weighted mean of the points of the APs that were heard.

    Parameters
    ----------
    points : ndarray of shape (n_aps, 4)
        A point for each AP.
    levels : LevelFeatures
        An AP's weight is its transformed level to the 8th power.
    """

    points: Array
    levels: LevelFeatures

    def width(self, aps: int) -> int:
        return CENTROID_AXES

    def to_record(self, writer: Writer, first: int) -> Record:
        return _rule(RuleKind.CENTROID, first, self.levels, writer.array(self.points, "<f4"))


@dataclass(frozen=True)
class HeadingFeatures:
    """The heading's sector, from 0 to 7. It is absent if the window has no heading.

    Parameters
    ----------
    one_hot : bool, default=False
        Encode the sector as eight features instead of one.
    """

    one_hot: bool = False

    def width(self, aps: int) -> int:
        return SECTORS if self.one_hot else 1

    def to_record(self, writer: Writer, first: int) -> Record:
        return _rule(RuleKind.SECTOR_ONE_HOT if self.one_hot else RuleKind.SECTOR, first)


@dataclass(frozen=True)
class ClassFeatures:
    """The index of the class that the previous engine predicted.

    Parameters
    ----------
    one_hot : int, default=0
        The number of classes, to encode the index as that many features. 0 gives one feature.
    """

    one_hot: int = 0

    def width(self, aps: int) -> int:
        return self.one_hot or 1

    def to_record(self, writer: Writer, first: int) -> Record:
        return _rule(RuleKind.CLASS_ONE_HOT if self.one_hot else RuleKind.CLASS, first)


@dataclass(frozen=True)
class Features:
    """Build the sparse input that the following engines read.

    Parameters
    ----------
    aps : int
        The number of APs in the model.
    rules : sequence of FeatureRule
        The groups of features, in order. There may be up to 16.
    """

    aps: int
    rules: Sequence[FeatureRule]

    @property
    def width(self) -> int:
        """The total number of features."""
        return self.first_of(len(self.rules))

    def first_of(self, rule: int) -> int:
        """The index of the first feature of `rules[rule]`."""
        return sum(earlier.width(self.aps) for earlier in self.rules[:rule])

    def write(self, writer: Writer) -> None:
        rules = [rule.to_record(writer, self.first_of(at)) for at, rule in enumerate(self.rules)]
        writer.step(StepKind.FEATURES, rules=writer.array(rules, FEATURE_RULE))


_NO_TRANSFORM = LevelFeatures(minimum=0.0)  # for rules that read no levels


def _rule(
    kind: RuleKind, first: int, levels: LevelFeatures = _NO_TRANSFORM, points: Record = EMPTY_SPAN
) -> Record:
    return record(FEATURE_RULE, kind=kind, first=first, points=points, **asdict(levels))
