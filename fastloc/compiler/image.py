"""Assembling an image from steps, and reading back what its header describes."""

import json
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fastloc.base.arrays import Array, starts_of
from fastloc.base.errors import ModelError, UnsuitableError
from fastloc.base.files import PathLike
from fastloc.base.limits import MAX_MODEL_BYTES
from fastloc.compiler.records import ARRAYS, CHECKSUM_START, HEADER, MAGIC, VERSION, FixField
from fastloc.compiler.writer import Step, Writer
from fastloc.survey.names import ap_key
from fastloc.survey.places import Frame
from fastloc.survey.survey import Survey
from fastloc_ext import native


def assemble(steps: Sequence[Step], survey: Survey | None, note: Mapping[str, Any]) -> bytes:
    """The image of these steps, over the survey's APs and in its frame. A table has no survey."""
    if survey is None:
        survey = Survey(np.empty((0, 0)))
    buildings = () if survey.building is None else survey.building
    writer = Writer(survey.frame, buildings)
    for step in steps:
        step.write(writer)

    keys = np.array([ap_key(name) for name in survey.aps], np.uint64)
    texts = [_terminated(str(label)) for label in writer.labels]
    starts = starts_of(np.array([len(text) for text in texts], np.int64))
    arrays = {
        "ap_keys": np.sort(keys),
        "ap_numbers": np.argsort(keys),
        "labels": [(starts[at], isinstance(label, int)) for label, at in writer.labels.items()],
        "text": bytearray().join(texts),
        "steps": writer.steps,
        "ap_names": bytearray().join(map(_terminated, survey.aps)),
        "ap_profile": _profile(survey),
        "note": bytearray(json.dumps(note, separators=(",", ":"), default=_plain).encode()),
        "markers": survey.unheard,
    }

    header = np.zeros((), HEADER)
    for name, values in arrays.items():
        header[name] = writer.array(values, ARRAYS[name])  # type: ignore[arg-type]
    header["places"] = writer.most_places
    header["fields"] = writer.fields | (FixField.DEGREES if survey.degrees else 0)
    header["origin"], header["units_per_metre"] = _three_axes(survey.frame)
    return _seal(header, writer.image)


def _terminated(text: str) -> bytes:
    return text.encode(errors="replace") + b"\0"


def _plain(value: Any) -> Any:
    """A NumPy value as JSON takes it, or a description of any other object."""
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else repr(value)


def _profile(survey: Survey) -> Array:
    _, columns, levels, aps = survey.readings
    counts = np.bincount(columns, minlength=aps)
    profile = np.zeros(aps, ARRAYS["ap_profile"])
    profile["share"] = counts / max(len(survey), 1)
    profile["level"] = np.bincount(columns, levels, aps) / np.where(counts, counts, np.nan)
    return profile


def _three_axes(frame: Frame) -> tuple[Array, Array]:
    """A missing z has the origin NaN, and so comes out NaN."""
    return np.append(frame.origin, np.nan)[:3], np.append(1 / frame.metres_per_unit, 1)[:3]


def _seal(header: Array, image: bytearray) -> bytes:
    header["magic"], header["version"], header["size"] = MAGIC, VERSION, len(image)
    image[: HEADER.itemsize] = header.tobytes()
    needs = native.measure(image)
    if needs is None:
        raise UnsuitableError("the model is past the runtime's limits; use smaller settings")
    header["needs"] = needs
    image[: HEADER.itemsize] = header.tobytes()
    header["checksum"] = zlib.adler32(memoryview(image)[CHECKSUM_START:])
    image[: HEADER.itemsize] = header.tobytes()
    return bytes(image)


def read_image(path: PathLike) -> bytes:
    """A file's bytes or, if it plainly is no model, just enough of them to say so."""
    try:
        with Path(path).open("rb", buffering=0) as file:
            start = file.read(len(MAGIC))
            if start != MAGIC:
                return start
            if file.seek(0, 2) > MAX_MODEL_BYTES:
                raise ModelError(f"{path} is past the limit of {MAX_MODEL_BYTES >> 30} GB a model")
            file.seek(0)
            return file.readall()
    except OSError as error:
        raise ModelError(f"{path} cannot be read ({error.strerror or error})") from error


class Metadata:
    """What a valid image's header describes. It keeps nothing of the engines' arrays."""

    def __init__(self, image: bytes, name: str) -> None:
        header = np.frombuffer(image, HEADER, 1).copy()[0]
        if header["version"] == 1:
            header["markers"] = 0
        self.fields = FixField(int(header["fields"]) & (2 * FixField.DEGREES - 1))
        self.origin: Array = header["origin"]
        self.units_per_metre: Array = header["units_per_metre"]
        self.arrays: dict[str, Array] = {}
        for array, dtype in ARRAYS.items():
            offset, count = header[array].tolist()
            self.arrays[array] = np.frombuffer(image, dtype, count, offset).copy()
        try:
            self.aps = tuple(self.arrays["ap_names"].tobytes().decode().split("\0")[:-1])
            self.labels = self._labels()
            self.note: dict[str, Any] = json.loads(self.arrays["note"].tobytes())
            counts = {len(self.aps), len(self.arrays["ap_keys"]), len(self.arrays["ap_profile"])}
            sound = len(counts) == 1 and isinstance(self.note, dict)
        except (ValueError, RecursionError):
            sound = False
        if not sound:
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
