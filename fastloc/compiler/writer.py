"""The growing image, to which each step writes its arrays and its record."""

import struct
import zlib
from collections.abc import Iterable
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from fastloc.base.arrays import Array, Labels
from fastloc.base.errors import UnsuitableError
from fastloc.base.limits import MAX_MODEL_BYTES
from fastloc.compiler.records import (
    HEADER,
    NO_BUILDING,
    NO_FLOOR,
    NONE,
    PLACE,
    TILE,
    FixField,
    StepKind,
)
from fastloc.survey.places import Frame, Places

_CACHE_LINE = 64


class Span(NamedTuple):
    offset: int = 0
    items: int = 0


# A record's members in order: an int is a uint32, a float is a float32, a tuple is its members.
Member = int | float | tuple["Member", ...]


class Step(Protocol):
    def write(self, writer: "Writer") -> None:
        """Add this step, or these steps, to the image."""


def pack(member: Member) -> bytes:
    if isinstance(member, tuple):
        return b"".join(map(pack, member))
    return struct.pack("<f" if isinstance(member, float) else "<I", member)


def in_tiles(values: ArrayLike) -> Array:
    """With zeros added along the last axis, up to a whole number of tiles."""
    array = np.asarray(values)
    return np.pad(array, [*[(0, 0)] * (array.ndim - 1), (0, -array.shape[-1] % TILE)])


class Writer:
    def __init__(self, frame: Frame, buildings: Iterable[str | int | None] = ()) -> None:
        self.frame = frame
        self.image = bytearray(HEADER.itemsize)
        self.steps: list[tuple[int, int]] = []
        self.fields = FixField(0)
        self.most_places = Span()
        # Buildings come first, as their numbers have only 16 bits.
        named = dict.fromkeys(building for building in buildings if building is not None)
        self.labels = {building: number for number, building in enumerate(named)}
        if len(self.labels) >= NO_BUILDING:
            raise UnsuitableError(f"a model has fewer than {NO_BUILDING:,} buildings; use zones")
        self._offsets: dict[tuple[int, int], int] = {}

    def array(self, values: ArrayLike, dtype: DTypeLike) -> Span:
        array = np.ascontiguousarray(values, dtype)
        return Span(self._store(array.tobytes()), array.size) if array.size else Span()

    def records(self, records: Iterable[Member]) -> Span:
        packed = [pack(record) for record in records]
        return Span(self._store(b"".join(packed)), len(packed)) if packed else Span()

    def step(self, kind: StepKind, *members: Member, replacing: int | None = None) -> None:
        step = (kind.value, self._store(pack(members)))
        if replacing is None:
            self.steps.append(step)
        else:
            self.steps[replacing] = step

    def placeholder(self) -> int:
        """Hold the position of a step that can only be written after later ones."""
        self.steps.append((0, 0))
        return len(self.steps) - 1

    def places(self, places: Places | None) -> Span:
        if places is None:
            return Span()
        table = np.zeros(places.size, PLACE)
        table["position"][:, 0] = np.nan
        if places.position is not None and not np.isnan(places.position).all():
            axes = self.uses_coordinates()
            table["position"][:, :axes] = self.frame.to_metres(places.position[:, :axes])
        table["zone"] = self._label_numbers(places.zone, NONE, FixField.ZONE)
        table["building"] = self._label_numbers(places.building, NO_BUILDING, FixField.BUILDING)
        table["floor"] = NO_FLOOR
        if places.floor is not None:
            table["floor"] = np.nan_to_num(places.floor, nan=NO_FLOOR)
            self.fields |= FixField.FLOOR
        span = self.array(table, table.dtype)
        self.most_places = max(self.most_places, span, key=lambda span: span.items)
        return span

    def uses_coordinates(self) -> int:
        """Note that fixes can have coordinates, and return how many."""
        axes = len(self.frame.origin)
        self.fields |= FixField.X | FixField.Y | (FixField.Z if axes == 3 else 0)
        return axes

    def _label_numbers(self, labels: Labels | None, gap: int, field: FixField) -> list[int] | int:
        if labels is None:
            return gap
        self.fields |= field
        known = self.labels
        return [gap if label is None else known.setdefault(label, len(known)) for label in labels]

    def _store(self, content: bytes) -> int:
        """Append these bytes, unless the image has them already, and return their offset."""
        key = len(content), zlib.crc32(content)
        offset = self._offsets.get(key)
        if offset is not None and self.image.startswith(content, offset):
            return offset
        if len(self.image) + len(content) > MAX_MODEL_BYTES:
            raise UnsuitableError(
                f"the model would pass {MAX_MODEL_BYTES >> 30} GB; use a smaller one or fewer scans"
            )
        self.image += bytes(-len(self.image) % (_CACHE_LINE if len(content) >= 256 else 8))
        self._offsets[key] = len(self.image)
        self.image += content
        return self._offsets[key]
