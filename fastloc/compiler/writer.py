"""The image under construction, to which each step writes its arrays and its record."""

import zlib
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from fastloc.base.arrays import Array, Labels
from fastloc.base.errors import UnsuitableError
from fastloc.base.limits import MAX_MODEL_BYTES
from fastloc.compiler.records import (
    EMPTY_SPAN,
    HEADER,
    NO_BUILDING,
    NO_FLOOR,
    NONE,
    PLACE,
    SPAN,
    STEP,
    STEP_RECORDS,
    TILE,
    FixField,
    Record,
    StepKind,
    record,
)
from fastloc.survey.places import Frame, Places

_CACHE_LINE = 64


class Step(Protocol):
    """Anything that a method can return as part of its model."""

    def write(self, writer: "Writer") -> None:
        """Add one or more runtime steps to the image."""


def pad_to_tiles(values: ArrayLike) -> Array:
    """Pad the last axis with zeros, up to a whole number of tiles."""
    array = np.asarray(values)
    return np.pad(array, [*[(0, 0)] * (array.ndim - 1), (0, -array.shape[-1] % TILE)])


class Writer:
    """Appends arrays and records to an image. Equal contents are stored once.

    Parameters
    ----------
    frame : Frame
        Converts the survey's coordinates to the metres that the image stores.
    buildings : iterable of str, int or None
        The survey's buildings.
    """

    def __init__(self, frame: Frame, buildings: Iterable[str | int | None] = ()) -> None:
        self.frame = frame
        self.image = bytearray(HEADER.itemsize)
        self.steps: list[Record] = []
        self.fields = FixField(0)
        self.listed_places = EMPTY_SPAN  # for `Model.places`: the longest list written
        # Buildings get the lowest label numbers, since a place has only 16 bits for its building.
        named = dict.fromkeys(building for building in buildings if building is not None)
        self.labels = {building: number for number, building in enumerate(named)}
        if len(self.labels) >= NO_BUILDING:
            raise UnsuitableError(
                f"a model must have fewer than {NO_BUILDING:,} buildings; use zones"
            )
        self._offsets: dict[tuple[int, int], int] = {}

    def array(self, values: ArrayLike | Sequence[Record], dtype: DTypeLike) -> Record:
        """Write numbers or records as a flat array, and return its span."""
        array = np.ascontiguousarray(values, dtype)
        if not array.size:
            return EMPTY_SPAN
        return record(SPAN, offset=self._store(array.tobytes()), count=array.size)

    def step(self, kind: StepKind, /, *, replacing: int | None = None, **fields: Any) -> None:
        """Add a step with these fields in its record, or write it over a placeholder."""
        offset = self._store(record(STEP_RECORDS[kind], **fields).tobytes())
        at = self.placeholder() if replacing is None else replacing
        self.steps[at] = record(STEP, kind=kind, offset=offset)

    def placeholder(self) -> int:
        """Reserve the position of a step that can only be written after later ones."""
        self.steps.append(record(STEP, kind=0, offset=0))
        return len(self.steps) - 1

    def places(self, places: Places | None) -> Record:
        """Write an array of places, and return its span."""
        if places is None:
            return EMPTY_SPAN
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
        if span["count"] > self.listed_places["count"]:
            self.listed_places = span
        return span

    def uses_coordinates(self) -> int:
        """Mark the model as one that predicts coordinates. Return the number of axes."""
        axes = len(self.frame.origin)
        self.fields |= FixField.X | FixField.Y | (FixField.Z if axes == 3 else 0)
        return axes

    def _label_numbers(
        self, labels: Labels | None, missing: int, field: FixField
    ) -> list[int] | int:
        if labels is None:
            return missing
        self.fields |= field
        known = self.labels
        return [
            missing if label is None else known.setdefault(label, len(known)) for label in labels
        ]

    def _store(self, content: bytes) -> int:
        """Append these bytes, unless the image already has them. Return their offset."""
        key = len(content), zlib.crc32(content)
        offset = self._offsets.get(key)
        if offset is not None and self.image.startswith(content, offset):
            return offset
        if len(self.image) + len(content) > MAX_MODEL_BYTES:
            raise UnsuitableError(
                f"the model would exceed {MAX_MODEL_BYTES >> 30} GB; "
                "use smaller settings or fewer scans"
            )
        self.image += bytes(-len(self.image) % (_CACHE_LINE if len(content) >= 256 else 8))
        self._offsets[key] = len(self.image)
        self.image += content
        return self._offsets[key]
