"""Convert users' scans (surveys, data frames, arrays and dicts) to batches for the runtime."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastloc.base.arrays import Array, Floats, SparseRows, real_numbers
from fastloc.base.errors import InputError
from fastloc.base.limits import UNHEARD_MARKER
from fastloc.survey.editing import without_markers
from fastloc.survey.survey import Survey
from fastloc_ext import native

if TYPE_CHECKING:
    from fastloc.survey.readers.options import HasAps

Scan = Mapping[str, float | None] | Sequence[Mapping[str, Any]]  # by AP, or as records
Scans = Survey | Sequence[Scan] | ArrayLike

_READING = np.dtype([("ap", "i4"), ("level", "f4")])  # floc_reading; an unknown AP is -1


class SizedBatch(NamedTuple):
    batch: native.Batch
    n_windows: int


def as_levels(rows: Any, aps: int) -> Floats:
    """Convert one or more rows of levels to a float32 array of shape (n_scans, aps)."""
    try:
        levels = real_numbers(rows).astype(np.float32, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(
            f"a scan must be a dict of AP to dBm, or a row of levels ({error})"
        ) from error
    if levels.ndim not in (1, 2) or levels.shape[-1] != aps:
        raise InputError(f"got shape {levels.shape}; give a level for each of the {aps} APs")
    return np.atleast_2d(levels)


def names_its_aps(scan: Any) -> bool:
    """Whether this is a dict or a list of records, and not a row of levels."""
    if type(scan) is dict:  # the usual case, and far faster to test than a Mapping
        return True
    is_empty = type(scan) is list and not scan
    return is_empty or native.is_record_list(scan) or isinstance(scan, Mapping)


def aps_and_levels(scan: Scan) -> tuple[Collection[str], Collection[Any]]:
    if isinstance(scan, Mapping):
        return scan.keys(), scan.values()
    return native.split_records(scan, InputError)


def as_batch(
    scans: Scans, heading: ArrayLike | None, size: int, model: native.NativeModel, aps: int
) -> SizedBatch:
    """Group scans into windows of `size` scans.

    An array has no names, so it must have `aps` columns in the model's order.
    """
    if type(scans) is np.ndarray:
        return _from_array(scans, heading, size, aps)
    if isinstance(scans, Iterator):
        scans = list[Any](scans)
    if isinstance(scans, Mapping) or native.is_record_list(scans):
        raise InputError("locate_many takes many scans; for one scan, call locate")
    if isinstance(scans, Sequence) and all(map(names_its_aps, scans)):
        return _from_named(scans, heading, size, model, aps)  # type: ignore[arg-type]
    if isinstance(scans, Survey):
        numbers = _ap_numbers(scans.aps, model._ap_number)
        firsts, ends = scans.windows(size)
        headings = _headings(scans.heading if heading is None else heading, len(scans))
        return _sparse(*scans.readings[:3], numbers, firsts, ends, headings)
    return _from_array(scans, heading, size, aps)


def _from_array(scans: Any, heading: ArrayLike | None, size: int, aps: int) -> SizedBatch:
    levels = as_levels(scans, aps)
    headings = _headings(heading, len(levels))
    if size == 1:
        return SizedBatch(native.DenseBatch(headings, levels), len(levels))
    windows = Survey(levels[:, :0]).windows(size)
    return _sparse(*SparseRows.from_dense(levels)[:3], np.arange(aps), *windows, headings)


def read_frame(frame: Any, model: "HasAps", number_of: Callable[[str], int]) -> Scans:
    """Convert a frame directly if every column is an AP of the model. Otherwise use the reader."""
    numbers = _ap_numbers(map(str, frame.columns), number_of)
    if (numbers >= 0).all() and len(set(numbers.tolist())) == len(numbers):
        with suppress(InputError):
            levels = np.full((len(frame), len(model.aps)), np.nan, np.float32)
            levels[:, numbers] = as_levels(frame, len(numbers))
            return levels
    from fastloc.survey.readers import read

    return read(frame, like=model)


def as_survey(scans: Any, model: "HasAps") -> Survey:
    """Convert a data frame or dicts, with the model's markers for unheard."""
    if isinstance(scans, Survey):
        return without_markers(scans, model.unheard)
    if hasattr(scans, "columns"):
        from fastloc.survey.readers import read

        return read(scans, like=model)
    if not isinstance(scans, Sequence) or not all(map(names_its_aps, scans)):
        raise InputError("give the scans as a survey, a data frame or a list of dicts")
    if native.is_record_list(scans):
        raise InputError("these records are one scan; give a list of scans")
    scans = [dict(zip(*aps_and_levels(scan), strict=True)) for scan in scans]
    column_of: dict[str, int] = {}
    columns = [column_of.setdefault(name, len(column_of)) for scan in scans for name in scan]
    rows = np.repeat(np.arange(len(scans)), [len(scan) for scan in scans])
    levels = np.array([_level(ap, scan[ap]) for scan in scans for ap in scan])
    heard = ~np.isnan(levels) & ~np.isin(levels, (UNHEARD_MARKER, *model.unheard))
    shape = len(scans), len(column_of)
    readings = SparseRows.from_cells(rows[heard], np.array(columns)[heard], levels[heard], shape)
    return Survey(readings, column_of)


def _from_named(
    scans: Sequence[Scan], heading: ArrayLike | None, size: int, model: native.NativeModel, aps: int
) -> SizedBatch:
    gathered, starts = model._gather_each(scans)
    readings = np.frombuffer(gathered, _READING)
    firsts, ends = Survey(np.empty((len(scans), 0))).windows(size)
    columns, numbers = readings["ap"] + 1, np.arange(-1, aps)  # column 0 is any unknown AP
    headings = _headings(heading, len(scans))
    return _sparse(np.array(starts), columns, readings["level"], numbers, firsts, ends, headings)


def _level(ap: str, level: Any) -> float:
    if level is None or isinstance(level, Real):
        with suppress(OverflowError):
            return np.nan if level is None else float(level)
    raise InputError(f"{ap}'s level, {level!r}, is not a number")


def _ap_numbers(names: Iterable[str], number_of: Callable[[str], int]) -> Array:
    """The model's number for each name, or -1."""
    return np.fromiter(map(number_of, names), np.uint32).view(np.int32)


def _sparse(
    starts: Array, columns: Array, levels: Array, numbers: Array, firsts: Array, ends: Array,
    headings: Array | None,
) -> SizedBatch:  # fmt: skip
    """Build a batch from CSR arrays. A window gets the heading of its last scan."""
    types = "i8", "i4", "f4", "i4", "i8", "i8"
    arrays = map(np.ascontiguousarray, (starts, columns, levels, numbers, firsts, ends), types)
    of_windows = None if headings is None else headings[ends - 1]
    return SizedBatch(native.SparseBatch(of_windows, *arrays), len(firsts))


def _headings(heading: ArrayLike | None, scans: int) -> Array | None:
    try:
        return None if heading is None else np.full(scans, np.asarray(heading, float))
    except (TypeError, ValueError) as error:
        raise InputError(
            f"give one heading in degrees, or one for each of {scans} scans"
        ) from error
