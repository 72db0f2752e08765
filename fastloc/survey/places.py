"""The distinct places of a survey, and the frame in which they are measured in metres."""

from typing import Any, NamedTuple, Self

import numpy as np

from fastloc.base.arrays import Array, Doubles, Indices, Labels

HEADING_STEP = 45
_EQUATORIAL_RADIUS = 6_378_137.0
_ECCENTRICITY_SQUARED = 6.69437999014e-3


class Places(NamedTuple):
    """What a model can answer, a row each. A field is None when no place has it."""

    position: Doubles | None = None  # (places, 2 or 3), in the survey's units; NaN where unknown
    zone: Labels | None = None
    floor: Doubles | None = None
    building: Labels | None = None

    @property
    def size(self) -> int:
        return next((len(field) for field in self if field is not None), 0)

    def take(self, rows: Array) -> Self:
        fields: list[Any] = [None if field is None else field[rows] for field in self]
        return type(self)(*fields)


class Frame(NamedTuple):
    """Maps a survey's coordinates to metres from its middle, which float32 holds precisely."""

    origin: Doubles  # (2 or 3,)
    metres_per_unit: Doubles

    @classmethod
    def around(cls, position: Doubles, degrees: bool) -> Self:
        known = position[~np.isnan(position).any(axis=1)]
        origin, scale = np.zeros(position.shape[1]), np.ones(position.shape[1])
        if len(known):
            known = _near_longitude(known, known[0, 0]) if degrees else known
            origin = (known.min(axis=0) + known.max(axis=0)) / 2
        if not degrees:
            return cls(origin.round(), scale)
        latitude = np.radians(origin[1])
        bulge = 1 - _ECCENTRICITY_SQUARED * np.sin(latitude) ** 2
        radii = np.cos(latitude) / bulge**0.5, (1 - _ECCENTRICITY_SQUARED) / bulge**1.5
        scale[:2] = np.radians(radii) * _EQUATORIAL_RADIUS
        return cls(_near_longitude(origin, 0), scale)

    @property
    def degrees(self) -> bool:
        return bool(self.metres_per_unit[1] != 1)

    def unwrap(self, position: Doubles) -> Doubles:
        """Without the jump in longitude at 180°, so that positions can be compared or averaged."""
        return _near_longitude(position, self.origin[0]) if self.degrees else position

    def to_metres(self, position: Doubles) -> Doubles:
        return (self.unwrap(position) - self.origin) * self.metres_per_unit

    def from_metres(self, metres: Array) -> Doubles:
        position: Doubles = metres / self.metres_per_unit + self.origin
        return _near_longitude(position, 0) if self.degrees else position


def _near_longitude(position: Doubles, longitude: float) -> Doubles:
    """The same positions, each written with the longitude that is within 180° of this one."""
    moved = position.astype(np.float64)
    moved[..., 0] -= 360 * np.round((moved[..., 0] - longitude) / 360)
    return moved


def heading_sector(heading: Doubles) -> Indices:
    """The nearest multiple of 45°, counted 0 to 7, or -1 where there is no heading."""
    sector = np.floor(heading / HEADING_STEP + 0.5) % (360 // HEADING_STEP)
    return np.where(np.isnan(sector), -1, sector).astype(np.int64)


def group_rows(*columns: Array | None, size: int) -> Indices:
    """Number the distinct rows of these columns in order. NaN equals NaN; None is no column."""
    groups = np.zeros(size, np.int64)
    for column in columns:
        if column is not None and size:
            codes = _rank_labels(column) if column.dtype == object else _rank(column)
            groups = _rank(groups * (codes.max() + 1) + codes)
    return groups


def _rank(numbers: Array) -> Indices:
    return np.unique(numbers, return_inverse=True)[1].astype(np.int64, copy=False)


def _rank_labels(labels: Labels) -> Indices:
    listed = labels.tolist()
    ordered = sorted(set(listed), key=lambda label: (label is None, isinstance(label, str), label))
    rank = {label: at for at, label in enumerate(ordered)}
    return np.fromiter(map(rank.__getitem__, listed), np.int64, len(listed))
