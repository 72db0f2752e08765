"""One scan as JSON: our own, FIND3's and FIND's, a bare {AP: level}, or a list of readings."""

import json
import math
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from fastloc.base.errors import SurveyError
from fastloc.base.limits import WEAKEST_DBM
from fastloc.base.text import quoted
from fastloc.survey.readers.epochs import ticks_per_second
from fastloc.survey.readers.roles import ROLES, ap_in, names_an_ap, names_no_ap, plain, role_of
from fastloc.survey.readers.scales import ASK_FOR_SCALE, SCALES
from fastloc.survey.readers.scans import Scan, averaged

_AXES = {"longitude": "x", "latitude": "y"}
_LEVELS_KEYS = ("rss", "rssi", "wifi", "wifi-fingerprint", "scan", "aps", "readings", "levels")


def parse_scan(line: str | bytes, scale: str | None = None) -> Scan:
    """The scan on one line of JSON Lines."""
    return scan_of(decode(line), scale)


def decode(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "malformed")
        raise SurveyError(f'is not JSON ({cause}); write a scan as {{"AP": -60}}') from error


def scan_of(record: Any, scale: str | None = None) -> Scan:
    if isinstance(record, list):
        return Scan(_levels(record, scale))
    if not isinstance(record, dict):
        raise SurveyError(f'{quoted(record)} is not a scan; write one as {{"AP": -60}}')
    if isinstance(record.get("sensor_data"), dict):
        record = record["sensor_data"]
    if isinstance(record.get("s"), dict):
        record = _from_find3(record)
    keys = _meanings(tuple(record))
    for key in keys.levels:
        if isinstance(record[key], (dict, list)):
            return _labelled(_levels(record[key], scale), record, keys)
    rss = {ap_in(key): level for key, level in record.items() if _is_reading(key, level)}
    if record and not rss:
        raise SurveyError(f'{quoted(record)} holds no levels; write a scan as {{"AP": -60}}')
    return _labelled(_levels(rss, scale), record, keys)


def _from_find3(record: dict[str, Any]) -> dict[str, Any]:
    """Its `gps` is the phone's own guess, not a surveyed position, and is left out."""
    rss = record["s"].get("wifi") or {}
    return {
        "rss": rss,
        "zone": record.get("l"),
        "device": record.get("d"),
        "time": record.get("t") or None,
    }


def _is_reading(key: str, value: Any) -> bool:
    return names_an_ap(key) or (type(value) in (int, float) and not names_no_ap(key))


def _levels(given: dict[str, Any] | list[Any], scale: str | None) -> dict[str, float]:
    if isinstance(given, dict):
        levels = given.values()
        try:  # the usual scan needs no loop; the sum catches a NaN
            if min(levels) >= WEAKEST_DBM and max(levels) < 0 and sum(levels) < 0:
                return given
        except (TypeError, ValueError, OverflowError):
            pass
    pairs = given.items() if isinstance(given, dict) else map(_reading, given)
    heard = [(ap, _number(level, ap)) for ap, level in pairs if level not in (None, "")]
    heard = [(ap, level) for ap, level in heard if not math.isnan(level)]
    if any(level < 0 for _, level in heard) or scale is None:
        heard = [(ap, level) for ap, level in heard if level != 100]
        if scale is None and heard and all(level >= 0 for _, level in heard):
            raise SurveyError(ASK_FOR_SCALE)
        scale = "dbm"
    unit = SCALES[scale]
    for ap, level in heard:
        if not WEAKEST_DBM <= level <= unit.highest:
            raise SurveyError(
                f"{quoted(ap)} has the level {level:g}, which is not {unit.meaning}; "
                "leave out an unheard AP"
            )
    dbm = unit.to_dbm(np.array([level for _, level in heard])).tolist()
    return averaged(zip((ap for ap, _ in heard), dbm, strict=True))


def _reading(entry: Any) -> tuple[str, Any]:
    if isinstance(entry, dict):
        fields = {plain(key): value for key, value in entry.items()}
        ap, level = (next((n for n in ROLES[role] if n in fields), "") for role in ("ap", "rssi"))
        if ap and level:
            return str(fields[ap]), fields[level]
    raise SurveyError(f'{quoted(entry)} is not a reading; write {{"bssid": "...", "rssi": -60}}')


def _labelled(rss: dict[str, float], record: dict[str, Any], keys: "_Keys") -> Scan:
    labels = {
        field: parse(value, key)
        for key, field, parse in keys.labels
        if (value := record[key]) is not None
    }
    if ("x" in labels) != ("y" in labels):
        raise SurveyError("the position has only one coordinate; give both or neither")
    return Scan(rss, degrees=keys.degrees, **labels)


class _Keys(NamedTuple):
    """What a record's keys mean. The lines of a log mostly have the same ones."""

    levels: list[str]
    labels: list[tuple[str, str, Callable[[Any, str], Any]]]  # key, field of Scan, parser
    degrees: bool


@lru_cache(256)
def _meanings(keys: tuple[str, ...]) -> _Keys:
    found = [(key, role) for key in keys if (role := role_of(key) or "") in _READERS]
    found.sort(key=lambda pair: -ROLES[pair[1]].index(plain(pair[0])))  # the best name comes last
    roles = {role for _, role in found}
    degrees = bool(roles & _AXES.keys()) and not roles & {"x", "y"}
    labels = [
        (key, _AXES.get(role, role), _READERS[role])
        for key, role in found
        if degrees or role not in _AXES
    ]
    return _Keys([key for key in _LEVELS_KEYS if key in keys], labels, degrees)


def _number(value: Any, what: str) -> float:
    if type(value) in (float, int) and -1e300 < value < 1e300:
        return float(value)
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, bool) and not math.isinf(number := float(value)):
            return number
    raise SurveyError(f"{quoted(what)} is {quoted(value)}, not a number; correct or remove it")


def _text(value: Any, what: str) -> str | None:
    if isinstance(value, (dict, list)):
        raise SurveyError(f"{quoted(what)} is {quoted(value)}, not a name; correct or remove it")
    return str(value).encode(errors="replace").decode().strip() or None


def _seconds(value: Any, what: str) -> float:
    if isinstance(value, str) and "-" in value:
        with suppress(ValueError, OverflowError):
            moment = datetime.fromisoformat(value)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    stamp = _number(value, what)
    return stamp / ticks_per_second(stamp)


_READERS: dict[str, Callable[[Any, str], Any]] = {
    **dict.fromkeys(("x", "y", "z", "longitude", "latitude", "heading", "floor"), _number),
    **dict.fromkeys(("zone", "building", "device"), _text),
    "time": _seconds,
}
