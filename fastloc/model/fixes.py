"""The result of `Model.locate_many`: many fixes, as arrays."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Self, overload

import numpy as np

from fastloc.base.arrays import Array, Bools, Doubles, Labels
from fastloc.compiler.records import NO_FLOOR, FixField
from fastloc_ext.native import Fix


def name_labels(numbers: Array, labels: Sequence[str | int]) -> Labels:
    """Look up each label number. A number out of range means no label, and gives None."""
    return np.array([*labels, None], object)[np.minimum(numbers, np.int64(len(labels)))]


def floors_of(numbers: Array) -> Doubles:
    return np.where(numbers == NO_FLOOR, np.nan, numbers)


class Fixes:
    """Many fixes, with each field of `Fix` as an array. `Model.locate_many` returns one.

    A field that the model never predicts is None. A missing value in an array is NaN, or None in
    `zone` and `building`.

    `len(fixes)` and iteration work. `fixes[i]` is one `Fix`, and indexing with a slice, a mask or
    an array of indices gives a `Fixes`.
    """

    def __init__(self, records: Array, fields: FixField, labels: Sequence[str | int]) -> None:
        self._records, self._fields, self._labels = records, fields, labels

    def __len__(self) -> int:
        return len(self._records)

    def __repr__(self) -> str:
        return f"<{len(self):,} fixes, {self.known.sum():,} of them known>"

    @overload
    def __getitem__(self, index: int) -> Fix: ...
    @overload
    def __getitem__(self, index: slice | Array | list[int]) -> Self: ...
    def __getitem__(self, index: Any) -> Fix | Self:
        """Select one fix, or several by a slice, a mask or their indices."""
        if (chosen := self._records[index]).ndim:
            return type(self)(chosen, self._fields, self._labels)
        position, confidence, radius, floor, zone, building, *rest = chosen.item()
        known, matched_aps, unknown_aps = rest
        x, y, z = position
        zone, building = (
            self._labels[number] if number < len(self._labels) else None
            for number in (zone, building)
        )
        return Fix(
            x, y, z, floor, building, zone, known, confidence, radius, matched_aps, unknown_aps
        )

    def __iter__(self) -> Iterator[Fix]:
        return (self[index] for index in range(len(self)))

    @property
    def position(self) -> Doubles | None:
        """The coordinates, with shape (n_fixes, 2), or (n_fixes, 3) if the model has z."""
        position = self._field("position", FixField.X)
        return None if position is None else position[:, : 3 if FixField.Z in self._fields else 2]

    @property
    def x(self) -> Doubles | None:
        """x or longitude, in the survey's units. Shape (n_fixes,)."""
        return self._axis(0, FixField.X)

    @property
    def y(self) -> Doubles | None:
        """y or latitude, in the survey's units. Shape (n_fixes,)."""
        return self._axis(1, FixField.Y)

    @property
    def z(self) -> Doubles | None:
        """z, in the survey's units. Shape (n_fixes,)."""
        return self._axis(2, FixField.Z)

    @cached_property
    def floor(self) -> Doubles | None:
        """The floor, as a float so that it can be NaN. Shape (n_fixes,)."""
        return floors_of(self._records["floor"]) if FixField.FLOOR in self._fields else None

    @cached_property
    def zone(self) -> Labels | None:
        """The zone's label, as an object array. Shape (n_fixes,)."""
        return self._named("zone", FixField.ZONE)

    @cached_property
    def building(self) -> Labels | None:
        """The building's label, as an object array. Shape (n_fixes,)."""
        return self._named("building", FixField.BUILDING)

    @cached_property
    def known(self) -> Bools:
        """False where the scan is unlike the survey. Shape (n_fixes,)."""
        return self._records["known"].astype(bool)

    @property
    def confidence(self) -> Array | None:
        """The estimated probability that the fix is right. Shape (n_fixes,)."""
        return self._field("confidence", FixField.CONFIDENCE)

    @property
    def radius(self) -> Array | None:
        """The radius in metres that should hold the truth nine times in ten. Shape (n_fixes,)."""
        return self._field("radius", FixField.RADIUS)

    @property
    def matched_aps(self) -> Array:
        """The number of known APs heard. Shape (n_fixes,)."""
        return self._records["matched_aps"]

    @property
    def unknown_aps(self) -> Array:
        """The number of readings ignored, because their AP is unknown. Shape (n_fixes,)."""
        return self._records["unknown_aps"]

    def _field(self, name: str, field: FixField) -> Array | None:
        return self._records[name] if field in self._fields else None

    def _axis(self, axis: int, field: FixField) -> Doubles | None:
        return self._records["position"][:, axis] if field in self._fields else None

    def _named(self, name: str, field: FixField) -> Labels | None:
        return name_labels(self._records[name], self._labels) if field in self._fields else None
