"""Many fixes, as arrays."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Self, overload

import numpy as np

from fastloc.base.arrays import Array, Bools, Doubles, Labels
from fastloc.compiler.records import NO_FLOOR, FixField
from fastloc_ext.native import Fix

# floc_fix, as runtime/floc_types.h declares it.
FIX = np.dtype(
    [
        ("position", "f8", 3),
        ("confidence", "f4"),
        ("radius", "f4"),
        ("floor", "i4"),
        ("zone", "u4"),
        ("building", "u4"),
        ("known", "u4"),
        ("matched_aps", "u4"),
        ("unknown_aps", "u4"),
    ]
)


def name_labels(numbers: Array, labels: Sequence[str | int]) -> Labels:
    """The label of each number, or None for a number past the last."""
    return np.array([*labels, None], object)[np.minimum(numbers, np.int64(len(labels)))]


def floors_of(numbers: Array) -> Doubles:
    return np.where(numbers == NO_FLOOR, np.nan, numbers)


class Fixes:
    """The fields of `Fix`, each an array, or None if the model has no such field.

    A gap is NaN, or None in `zone` and `building`.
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
        """One fix, or the fixes chosen by a slice, a mask or their indices."""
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
        """x and y, and z if the model has it, in columns."""
        position = self._field("position", FixField.X)
        return None if position is None else position[:, : 3 if FixField.Z in self._fields else 2]

    @property
    def x(self) -> Doubles | None:
        return self._axis(0, FixField.X)

    @property
    def y(self) -> Doubles | None:
        return self._axis(1, FixField.Y)

    @property
    def z(self) -> Doubles | None:
        return self._axis(2, FixField.Z)

    @cached_property
    def floor(self) -> Doubles | None:
        return floors_of(self._records["floor"]) if FixField.FLOOR in self._fields else None

    @cached_property
    def zone(self) -> Labels | None:
        return self._named("zone", FixField.ZONE)

    @cached_property
    def building(self) -> Labels | None:
        return self._named("building", FixField.BUILDING)

    @cached_property
    def known(self) -> Bools:
        return self._records["known"].astype(bool)

    @property
    def confidence(self) -> Array | None:
        return self._field("confidence", FixField.CONFIDENCE)

    @property
    def radius(self) -> Array | None:
        return self._field("radius", FixField.RADIUS)

    @property
    def matched_aps(self) -> Array:
        return self._records["matched_aps"]

    @property
    def unknown_aps(self) -> Array:
        return self._records["unknown_aps"]

    def _field(self, name: str, field: FixField) -> Array | None:
        return self._records[name] if field in self._fields else None

    def _axis(self, axis: int, field: FixField) -> Doubles | None:
        return self._records["position"][:, axis] if field in self._fields else None

    def _named(self, name: str, field: FixField) -> Labels | None:
        return name_labels(self._records[name], self._labels) if field in self._fields else None
