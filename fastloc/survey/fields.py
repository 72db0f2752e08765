"""Validate each field of a survey, and convert it to its standard array type.

Each `as_` function raises a `SurveyError` for bad input. For a field that no scan has, it returns
None.
"""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastloc.base.arrays import Array, Bools, Doubles, Labels, SparseRows, unmasked
from fastloc.base.errors import SurveyError
from fastloc.base.limits import (
    MAX_APS,
    MAX_MARKERS,
    MAX_SCANS,
    STRONGEST_DBM,
    UNHEARD_MARKER,
    WEAKEST_DBM,
)
from fastloc.survey.names import ap_key, ap_name


def as_markers(given: Iterable[float] | float) -> tuple[float, ...]:
    """Return the distinct markers for "not heard", sorted. 100 is implied, so it is left out."""
    with _as_survey_error("unheard must hold numbers"):
        values = np.array(list(given) if isinstance(given, Iterable) else [given], float)
    kept = [value for value in dict.fromkeys(values.tolist()) if abs(value) < 1e9]
    return tuple(sorted([value for value in kept if value != UNHEARD_MARKER][:MAX_MARKERS]))


def as_readings(rss: ArrayLike | SparseRows, unheard: Sequence[float] = ()) -> SparseRows:
    """Return the levels as sparse rows, without NaN and without the `unheard` markers."""
    if not isinstance(rss, SparseRows):
        table = _float_array(rss, "rss", np.float32)
        if table.ndim != 2:
            raise SurveyError(f"rss has shape {table.shape}; give a row per scan, a column per AP")
        rss = SparseRows.from_dense(
            np.where(np.isin(table, unheard), np.nan, table) if unheard else table
        )
    if rss.height > MAX_SCANS or rss.width > MAX_APS:
        raise SurveyError(f"a survey holds at most {MAX_SCANS:,} scans and {MAX_APS:,} APs")
    for level in (rss.values.min(initial=0), rss.values.max(initial=0)):
        if not WEAKEST_DBM <= level <= STRONGEST_DBM:
            raise SurveyError(f"{level:g} is not a level in dBm; write NaN for an unheard AP")
    return rss


def as_ap_names(given: Iterable[str] | None, count: int) -> tuple[str, ...]:
    """Return `count` distinct AP names in their standard spelling. The default is ap1, ap2..."""
    if given is None:
        return tuple(f"ap{number}" for number in range(1, count + 1))
    names = tuple(ap_name(_text(name)) for name in given)
    if len(names) != count:
        raise SurveyError(f"there are {len(names)} AP names for {count} columns of levels")
    seen = set()
    for name in names:
        key = ap_key(name)
        if key in seen or not name or "\0" in name:
            raise SurveyError(f"the AP name {name!r} is empty, malformed or given twice")
        seen.add(key)
    return names


def as_numbers(given: ArrayLike | None, scans: int, name: str) -> Doubles | None:
    """Return an array of shape (n_scans,), with NaN in gaps."""
    if given is None:
        return None
    values = _one_per_scan(_float_array(given, name), scans, name)
    return None if np.isnan(values).all() else values.copy()


def as_floors(given: ArrayLike | None, scans: int) -> Doubles | None:
    """Return whole numbers of shape (n_scans,), with NaN in gaps."""
    values = as_numbers(given, scans, "floor")
    if values is not None and ((values % 1 > 0) | (np.abs(values) > 10_000)).any():
        raise SurveyError("floors must be small whole numbers; give a height as the position's z")
    return values


def as_times(given: ArrayLike | None, scans: int) -> Doubles | None:
    """Convert dates or seconds to seconds since 1970, of shape (n_scans,)."""
    with _as_survey_error("time must hold dates or seconds"):
        stamps = np.asarray(given)
        if stamps.dtype == object and any(isinstance(stamp, datetime) for stamp in stamps.flat):
            stamps = np.asarray(given, "M8[us]")
        if stamps.dtype.kind == "M":
            stamps = stamps - np.datetime64(0, "s")
        if stamps.dtype.kind == "m":
            given = stamps / np.timedelta64(1, "s")
    return as_numbers(given, scans, "time")


def as_positions(given: ArrayLike | None, scans: int, degrees: bool) -> Doubles | None:
    """Return an array of shape (n_scans, 2) or (n_scans, 3), with a row of NaN in each gap."""
    if given is None:
        return None
    position = _float_array(given, "position")
    if position.shape not in ((scans, 2), (scans, 3)):
        raise SurveyError(f"position has shape {position.shape}; give x, y or x, y, z per scan")
    located = ~(np.isnan(position[:, 0]) | np.isnan(position[:, 1]))
    if not located.any():
        return None
    if np.isnan(position[located, 2:]).all():
        position = position[:, :2]
    if np.isnan(position[located]).any():
        raise SurveyError("some positions have a z and some do not; give it for all or for none")
    if (np.abs(position) > 1e9).any() or (degrees and (np.abs(position[:, :2]) > (180, 90)).any()):
        raise SurveyError("a position is out of range; x is east or longitude, y north or latitude")
    return np.where(located[:, None], position, np.nan)


def as_labels(given: ArrayLike | None, scans: int, name: str) -> Labels | None:
    """Return an object array of shape (n_scans,) of text or integers, with None in gaps."""
    if given is None:
        return None
    listed = _one_per_scan(np.asarray(given, dtype=object), scans, name).tolist()
    with _as_survey_error(f"{name} must hold text or whole numbers"):
        clean = {label: _label(label) for label in set(listed)}
    if all(label is None for label in clean.values()):
        return None
    return np.fromiter(map(clean.__getitem__, listed), object, scans)


def to_nfc(text: str) -> str:
    """Normalise to Unicode's NFC. A keyboard types é as one character; macOS stores it as two."""
    return unicodedata.normalize("NFC", text)


def label_key(label: object) -> str:
    """Return a key for comparing labels. It ignores letter case, Unicode form and type."""
    return to_nfc(to_nfc(str(label)).casefold())


def is_missing(field: Labels) -> Bools:
    """Return which labels are None."""
    missing: Bools = np.equal(field, np.array(None))
    return missing


def join(parts: Sequence[Array | None], sizes: Sequence[int]) -> Array | None:
    """Concatenate one field of several surveys. A survey that lacks it gets `sizes[i]` gaps."""
    present = [part for part in parts if part is not None]
    if not present:
        return None
    widest = max(present, key=lambda part: part.shape[1:])
    gap = None if widest.dtype == object else np.nan
    joined = np.full((sum(sizes), *widest.shape[1:]), gap, widest.dtype)
    for part, end in zip(parts, np.cumsum(sizes), strict=True):
        if part is not None:
            joined[(slice(end - len(part), end), *map(slice, part.shape[1:]))] = part
    return joined


def _label(value: Any) -> str | int | None:
    equals_itself = value == value  # not true of NaN, NaT and pandas' NA
    if value is None or not (isinstance(equals_itself, bool | np.bool_) and equals_itself):
        return None
    if isinstance(value, int | float | np.number):
        return str(value) if float(value) % 1 else int(value)
    return to_nfc(_text(value)) or None


def _text(value: object) -> str:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def _float_array(given: ArrayLike, name: str, dtype: type = np.float64) -> Array:
    with _as_survey_error(f"{name} must hold numbers, with NaN for gaps"):
        values: Array = np.asarray(unmasked(given), dtype=dtype)
    if np.isinf(values).any():
        raise SurveyError(f"{name} holds an infinite value; write NaN for a gap")
    return values


def _one_per_scan(values: Array, scans: int, name: str) -> Array:
    if values.shape != (scans,):
        raise SurveyError(f"{name} has shape {values.shape}; give one for each of {scans} scans")
    return values


@contextmanager
def _as_survey_error(rule: str) -> Iterator[None]:
    try:
        yield
    except (TypeError, ValueError, OverflowError) as error:
        raise SurveyError(f"{rule} ({error})") from error
