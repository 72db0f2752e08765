"""Assemble an image from steps, and read its metadata back."""

import json
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fastloc.base.arrays import Array, Indices, starts_of
from fastloc.base.errors import ModelError, UnsuitableError
from fastloc.base.files import PathLike
from fastloc.base.limits import MAX_MODEL_BYTES
from fastloc.compiler.area_map import pack_area_map
from fastloc.compiler.records import (
    AP_PROFILE,
    AREA_LEVEL,
    CHECKSUM_START,
    EMPTY_SPAN,
    HEADER,
    HEADER_ARRAYS,
    LABEL_ENTRY,
    MAGIC,
    NEEDS,
    NONE,
    VERSION,
    FixField,
)
from fastloc.compiler.writer import Step, Writer
from fastloc.survey.names import ap_key
from fastloc.survey.places import Frame
from fastloc.survey.survey import Survey
from fastloc_ext import native

_AREA_MAP_SHARE = 0.1
_MIN_AREA_MAP_BYTES = 1024
_PADDING_BYTES = 64  # the most that aligning one more array adds


def assemble(
    steps: Sequence[Step],
    survey: Survey | None,
    note: Mapping[str, Any],
    *,
    max_bytes: float = 0,
    aps: Indices | None = None,
) -> bytes:
    """Compile steps into an image.

    Parameters
    ----------
    steps : sequence of Step
        The steps, in the order in which they run.
    survey : Survey or None
        Gives the APs and the coordinate frame. None for a forest from `fastloc.compile`.
    note : mapping
        How the model was trained. It is stored as JSON.
    max_bytes : float, default 0
        If the image is smaller than this, it gets a map of areas that fits in the rest.
    aps : ndarray, optional
        The columns of the survey that the steps were fitted on, in order. The model ignores the
        other APs. The default is all columns.

    Returns
    -------
    bytes
        The validated image, which is also the content of a model file.
    """
    if survey is None:
        survey = Survey(np.empty((0, 0)))
    buildings = () if survey.building is None else survey.building
    writer = Writer(survey.frame, buildings)
    for step in steps:
        step.write(writer)

    keys = np.array([ap_key(name) for name in survey.aps], np.uint64)
    texts = [_terminated(str(label)) for label in writer.labels]
    labels = np.zeros(len(texts), LABEL_ENTRY)
    labels["start"] = starts_of(np.array([len(text) for text in texts], np.int64))[:-1]
    labels["is_number"] = [isinstance(label, int) for label in writer.labels]
    arrays = {
        "ap_keys": np.sort(keys),
        "ap_numbers": np.argsort(keys),
        "labels": labels,
        "text": bytearray().join(texts),
        "steps": writer.steps,
        "ap_names": bytearray().join(map(_terminated, survey.aps)),
        "ap_profile": _ap_profile(survey),
        "note": bytearray(json.dumps(note, separators=(",", ":"), default=_to_json).encode()),
        "markers": survey.unheard,
        "inputs": _inputs(aps, len(survey.aps)),
    }

    header = np.zeros((), HEADER)
    for name, values in arrays.items():
        header[name] = writer.array(values, HEADER_ARRAYS[name])  # type: ignore[arg-type]
    size = len(writer.image) + _PADDING_BYTES
    room = min(max_bytes - size, max(size * _AREA_MAP_SHARE, _MIN_AREA_MAP_BYTES))
    header["area_map"] = writer.array(pack_area_map(survey, room), AREA_LEVEL)
    header["places"] = writer.listed_places
    header["fields"] = writer.fields | (FixField.DEGREES if survey.degrees else 0)
    header["origin"], header["units_per_metre"] = _three_axes(survey.frame)
    return _finish(header, writer.image)


def _inputs(aps: Indices | None, count: int) -> Array:
    if aps is None or len(aps) == count:
        return np.empty(0)
    inputs = np.full(count, NONE)
    inputs[aps] = np.arange(len(aps))
    return inputs


def _terminated(text: str) -> bytes:
    return text.encode(errors="replace") + b"\0"


def _to_json(value: Any) -> Any:
    """Convert a NumPy value to Python types, and any other object to its repr."""
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else repr(value)


def _ap_profile(survey: Survey) -> Array:
    _, columns, levels, aps = survey.readings
    counts = np.bincount(columns, minlength=aps)
    profile = np.zeros(aps, AP_PROFILE)
    profile["detection_rate"] = counts / max(len(survey), 1)
    profile["level"] = np.bincount(columns, levels, aps) / np.where(counts, counts, np.nan)
    return profile


def _three_axes(frame: Frame) -> tuple[Array, Array]:
    """The origin and the units per metre. Without z, its origin is NaN, so every fix's z is NaN."""
    return np.append(frame.origin, np.nan)[:3], np.append(1 / frame.metres_per_unit, 1)[:3]


def _finish(header: Array, image: bytearray) -> bytes:
    """Complete the header. The runtime computes the needs, and the checksum covers them."""
    header["magic"] = int.from_bytes(MAGIC, "little")
    header["version"], header["size"] = VERSION, len(image)
    image[: HEADER.itemsize] = header.tobytes()
    needs = native.scratch_needs(image)
    if needs is None:
        raise UnsuitableError("the model exceeds the runtime's limits; use smaller settings")
    header["needs"] = np.frombuffer(needs, NEEDS)[0]
    image[: HEADER.itemsize] = header.tobytes()
    header["checksum"] = zlib.adler32(memoryview(image)[CHECKSUM_START:])
    image[: HEADER.itemsize] = header.tobytes()
    return bytes(image)


def read_image(path: PathLike) -> bytes:
    """Read a model file. Of any other file, read only the start, which the runtime then refuses."""
    try:
        with Path(path).open("rb", buffering=0) as file:
            start = file.read(len(MAGIC))
            if start != MAGIC:
                return start
            if file.seek(0, 2) > MAX_MODEL_BYTES:
                raise ModelError(
                    f"{path} exceeds the model size limit of {MAX_MODEL_BYTES >> 30} GB"
                )
            file.seek(0)
            return file.readall()
    except OSError as error:
        raise ModelError(f"{path} cannot be read ({error.strerror or error})") from error


class Metadata:
    """A copy of a validated image's header and of the arrays that the header refers to."""

    def __init__(self, image: bytes, name: str) -> None:
        header = np.frombuffer(image, HEADER, 1).copy()[0]
        if header["version"] == 1:
            header["area_map"] = header["markers"] = header["inputs"] = EMPTY_SPAN
        self.fields = FixField(int(header["fields"]) & (2 * FixField.DEGREES - 1))
        self.origin: Array = header["origin"]
        self.units_per_metre: Array = header["units_per_metre"]
        self.arrays: dict[str, Array] = {}
        for array, dtype in HEADER_ARRAYS.items():
            span = header[array]
            self.arrays[array] = np.frombuffer(image, dtype, span["count"], span["offset"]).copy()
        try:
            self.aps = tuple(self.arrays["ap_names"].tobytes().decode().split("\0")[:-1])
            self.labels = self._labels()
            self.note: dict[str, Any] = json.loads(self.arrays["note"].tobytes())
            counts = {len(self.aps), len(self.arrays["ap_keys"]), len(self.arrays["ap_profile"])}
            is_valid = len(counts) == 1 and isinstance(self.note, dict)
            is_valid &= bool((self.arrays["area_map"]["ap"] < len(self.aps)).all())
        except (ValueError, RecursionError):
            is_valid = False
        if not is_valid:
            raise ModelError(f"{name} has damaged names or a damaged note; train it again")

    def _labels(self) -> tuple[str | int, ...]:
        text = self.arrays["text"].tobytes()
        starts = self.arrays["labels"]["start"].tolist()
        kinds = [int if is_number else str for is_number in self.arrays["labels"]["is_number"]]
        if starts != sorted(starts):
            raise ValueError("labels overlap")
        ends = [*starts[1:], len(text)]
        spans = zip(kinds, starts, ends, strict=False)
        return tuple(kind(text[start : end - 1].decode()) for kind, start, end in spans)
