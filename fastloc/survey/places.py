"""The distinct places of a survey, and the conversion of its coordinates to metres."""

from typing import Any, NamedTuple, Self

import numpy as np

from fastloc.base.arrays import Array, Doubles, Indices, Labels

HEADING_STEP = 45
_EQUATORIAL_RADIUS = 6_378_137.0
_ECCENTRICITY_SQUARED = 6.69437999014e-3


class Places(NamedTuple):
    """A table of places. A place is a distinct combination of these four fields.

    A field is None when no place has it. Otherwise it has NaN or None in gaps.

    Attributes
    ----------
    position : ndarray of shape (n_places, 2) or (n_places, 3), or None
        In the survey's units.
    zone, floor, building : ndarray of shape (n_places,), or None
        The labels of each place.
    """

    position: Doubles | None = None
    zone: Labels | None = None
    floor: Doubles | None = None
    building: Labels | None = None

    @property
    def size(self) -> int:
        """The number of places."""
        return next((len(field) for field in self if field is not None), 0)

    def take(self, rows: Array) -> Self:
        """Return the places with these indices."""
        fields: list[Any] = [None if field is None else field[rows] for field in self]
        return type(self)(*fields)


class Frame(NamedTuple):
    """Converts a survey's coordinates to metres from the site's centre, and back.

    Near the origin, float32 is precise enough for positions.
    """

    origin: Doubles  # (2 or 3,)
    metres_per_unit: Doubles

    @classmethod
    def around(cls, position: Doubles, degrees: bool) -> Self:
        """Return the frame centred on positions of shape (n_positions, 2 or 3)."""
        known = position[~np.isnan(position).any(axis=1)]
        origin, scale = np.zeros(position.shape[1]), np.ones(position.shape[1])
        if len(known):
            known = _near_longitude(known, known[0, 0]) if degrees else known
            origin = (known.min(axis=0) + known.max(axis=0)) / 2
        if not degrees:
            return cls(origin.round(), scale)
        latitude = np.radians(origin[1])  # the scale follows from WGS 84's radii of curvature
        w_squared = 1 - _ECCENTRICITY_SQUARED * np.sin(latitude) ** 2
        radii = np.cos(latitude) / w_squared**0.5, (1 - _ECCENTRICITY_SQUARED) / w_squared**1.5
        scale[:2] = np.radians(radii) * _EQUATORIAL_RADIUS
        return cls(_near_longitude(origin, 0), scale)

    @property
    def degrees(self) -> bool:
        """Whether x and y are longitude and latitude."""
        return bool(self.metres_per_unit[1] != 1)

    def unwrap(self, position: Doubles) -> Doubles:
        """Remove the jump in longitude at 180°, so that positions can be compared or averaged."""
        return _near_longitude(position, self.origin[0]) if self.degrees else position

    def to_metres(self, position: Doubles) -> Doubles:
        """Convert positions in the survey's units to metres from the origin."""
        return (self.unwrap(position) - self.origin) * self.metres_per_unit

    def from_metres(self, metres: Array) -> Doubles:
        """Convert metres from the origin to positions in the survey's units."""
        position: Doubles = metres / self.metres_per_unit + self.origin
        return _near_longitude(position, 0) if self.degrees else position


def _near_longitude(position: Doubles, longitude: float) -> Doubles:
    """Add a multiple of 360° to each longitude, to bring it within 180° of `longitude`."""
    moved = position.astype(np.float64)
    moved[..., 0] -= 360 * np.round((moved[..., 0] - longitude) / 360)
    return moved


def heading_sector(heading: Doubles) -> Indices:
    """Round headings to one of eight sectors of 45°, numbered 0 to 7. NaN becomes -1."""
    sector = np.floor(heading / HEADING_STEP + 0.5) % (360 // HEADING_STEP)
    return np.where(np.isnan(sector), -1, sector).astype(np.int64)


def group_rows(*columns: Array | None, size: int) -> Indices:
    """Give each of `size` rows a group number. Rows with equal values share a number.

    Groups are numbered in sorted order. NaN equals NaN, and a column that is None is ignored.
    """
    groups = np.zeros(size, np.int64)
    for column in columns:
        if column is not None and size:
            ranks = _rank_labels(column) if column.dtype == object else _rank(column)
            groups = _rank(groups * (ranks.max() + 1) + ranks)
    return groups


def _rank(numbers: Array) -> Indices:
    return np.unique(numbers, return_inverse=True)[1].astype(np.int64, copy=False)


def _rank_labels(labels: Labels) -> Indices:
    listed = labels.tolist()
    ordered = sorted(set(listed), key=lambda label: (label is None, isinstance(label, str), label))
    rank = {label: at for at, label in enumerate(ordered)}
    return np.fromiter(map(rank.__getitem__, listed), np.int64, len(listed))
