"""Nested records, as in JSON, as a table with dotted column names and nested tables of readings."""

import ast
import json
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np

from fastloc.base.arrays import Indices
from fastloc.base.errors import SurveyError
from fastloc.base.text import quoted
from fastloc.survey.readers.source import Source
from fastloc.survey.readers.tables import names
from fastloc.survey.readers.tables.table import Column, Nested, Table, column_of

_READINGS_WORD = re.compile(
    r"rssi?|wi|wifi|wlan|scan|w?aps|access|readings|levels|signals?|fingerprint|networks|"
    r"bluetooth|ble|beacons"
)
_GENERIC_WORD = re.compile(r"data|scans|samples|records|results?|items|fingerprints|measurements")


class Record(NamedTuple):
    cells: dict[str, Any]
    readings: dict[str, Any]  # each {AP: level} or list of readings, by its column name


def decode(text: str | bytes) -> Any:
    """JSON, or what Python prints for a dict or a list."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        try:
            with warnings.catch_warnings(action="ignore"):
                value = ast.literal_eval(text if isinstance(text, str) else text.decode())
            return json.loads(json.dumps(value, default=str))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            cause = getattr(error, "msg", "malformed")
            raise SurveyError(f'is not JSON ({cause}); write a scan as {{"AP": -60}}') from error


def records_in(value: Any, is_ap: Callable[[str], bool] = names.names_an_ap) -> Iterator[Record]:
    """The scans in a JSON value, at any depth. Each inherits the plain keys around it."""
    if type(value) is list and not are_readings(value):
        for item in value:
            yield from records_in(item, is_ap)
        return
    if type(value) not in (dict, list):
        raise SurveyError(f'{quoted(value)} is not a scan; write one as {{"AP": -60}}')
    record = flatten(value if type(value) is dict else {"readings": value}, is_ap)
    if _is_one_scan(record):
        yield record
        return
    groups = {key: item for key, item in value.items() if flatten({key: item}, is_ap).readings}
    around = flatten({key: item for key, item in value.items() if key not in groups}, is_ap).cells
    for key, item in groups.items():
        for cells, readings in records_in(item, is_ap) if type(item) in (dict, list) else ():
            if not names.has_word(_GENERIC_WORD, key):
                cells["outer key" if "key" in cells else "key"] = key
            yield Record(around | cells, readings)


def flatten(
    value: Mapping[str, Any], is_ap: Callable[[str], bool] = names.names_an_ap, parent: str = ""
) -> Record:
    cells, readings = record = Record({}, {})
    for key, item in value.items():
        name, kind = f"{parent}.{key}" if parent else key, type(item)
        if is_ap(key):
            readings.setdefault(parent, {})[names.ap_in(key)] = item
        elif kind is not dict and kind is not list:
            cells[name] = item
        elif _is_level_map(key, item) if kind is dict else _holds_readings(key, item):
            readings[name] = item
        elif kind is dict or (2 <= len(item) <= 3 and names.role_of(f"{key}_x") == "x"):
            inner = flatten(item if kind is dict else dict(zip("xyz", item)), is_ap, name)  # noqa: B905
            cells |= inner.cells
            readings |= inner.readings
        else:
            cells[name] = item
    if not readings and len(cells) > 1:
        _pair_up_lists(record)
    return record


def are_readings(items: list[Any]) -> bool:
    """Whether these are records such as {"bssid": ..., "rssi": ...}, or pairs of AP and level."""
    first = items[0] if items else None
    if type(first) is dict:
        return {"ap", "rssi"} <= _roles_among(tuple(first)) and not flatten(first).readings
    is_pair = type(first) is list and len(first) == 2 and type(first[0]) is str
    return is_pair or not items


def table_of(records: Sequence[Record], lines: Indices, source: Source) -> Table:
    nested = {}
    for name in dict.fromkeys(chain.from_iterable(record.readings for record in records)):
        held = [record.readings.get(name) for record in records]
        for kind in dict.fromkeys(type(each) for each in held if each is not None):
            lists: list[Any] = [each if type(each) is kind else kind() for each in held]
            parents = np.repeat(np.arange(len(lists)), list(map(len, lists)))
            table = _readings_table(name, lists, lines[parents], source)
            nested[name + " " * (name in nested)] = Nested(table, parents)
    return Table(source, _columns([record.cells for record in records]), lines, nested=nested)


def table_of_columns(
    columns: Mapping[str, Column | list[Any]], lines: Indices, source: Source
) -> Table:
    """A column given as a list may hold dicts and lists, which are flattened."""
    objects = {name: cells for name, cells in columns.items() if isinstance(cells, list)}
    rows = (dict(zip(objects, row, strict=True)) for row in zip(*objects.values(), strict=True))
    inner = table_of(
        [flatten({k: v for k, v in row.items() if v is not None}) for row in rows], lines, source
    )
    plain = {name: cells for name, cells in columns.items() if not isinstance(cells, list)}
    return replace(inner, columns={**plain, **inner.columns})


def _columns(rows: Sequence[dict[str, Any]], prefix: str = "") -> dict[str, Column]:
    keys = dict.fromkeys(chain.from_iterable(rows))
    return {prefix + key: column_of(list(map(dict.get, rows, repeat(key)))) for key in keys}


def _readings_table(name: str, lists: list[Any], lines: Indices, source: Source) -> Table:
    entries = list(chain.from_iterable(lists))
    if type(lists[0]) is dict:
        levels = list(chain.from_iterable(map(dict.values, lists)))
    elif entries and all(type(entry) is dict for entry in entries):
        return Table(source, _columns(entries, f"{name}."), lines)
    else:
        for at, entry in enumerate(entries):
            if type(entry) is not list or len(entry) != 2:
                problem = f'{quoted(entry)} is not a reading; write {{"bssid": "...", "rssi": -60}}'
                raise source.error(problem, int(lines[at]))
        entries, levels = [pair[0] for pair in entries], [pair[1] for pair in entries]
    column = column_of(levels)
    if not isinstance(column, np.ndarray):
        column = column_of(list(map(_level_in, levels)))
    ap, rssi = f"{name}.ap", f"{name}.rssi"
    return Table(
        source, {ap: column_of(entries), rssi: column}, lines, roles={"ap": ap, "rssi": rssi}
    )


def _level_in(value: Any) -> Any:
    """An AP's entry may be a record with its level, or a list of levels."""
    if type(value) is dict:
        return next((item for key, item in value.items() if names.role_of(key) == "rssi"), value)
    if type(value) is list and all(type(item) in (int, float) for item in value):
        return sum(value) / len(value) if value else None
    return value


@lru_cache(1 << 10)
def _roles_among(keys: tuple[str, ...]) -> set[str | None]:
    return {names.role_of(key.rpartition(".")[2]) for key in keys}


@lru_cache(1 << 10)
def _names_readings(name: str) -> bool:
    return names.has_word(_READINGS_WORD, name.rpartition(".")[2])


def _is_level_map(key: str, item: dict[str, Any]) -> bool:
    if key == "rss":
        return True
    if _names_readings(key) and names.names_an_ap(next(iter(item), "ap1")):
        return True
    levels = [_level_in(value) for value in item.values() if value is not None]
    if not all(type(level) in (int, float) for level in levels):
        return False
    if _names_readings(key):
        return not _roles_among(tuple(item)) & {"rssi", "time"}
    return bool(levels) and max(levels) < -20 and not any(map(names.names_no_ap, item))


def _holds_readings(key: str, items: list[Any]) -> bool:
    """Whether this is a list of readings, or of whole scans."""
    if not items:
        return _names_readings(key)
    return type(items[0]) is dict or are_readings(items) or _are_scans(items)


def _are_scans(items: Any) -> bool:
    first = items[0] if type(items) is list and items else None
    if type(first) is list:
        return bool(first) and type(first[0]) in (dict, list) and are_readings(first)
    return type(first) is dict and bool(flatten(first).readings)


def _is_one_scan(record: Record) -> bool:
    """A scan may have a list for each radio. Lists under any other names are scans of their own."""
    found = record.readings
    if len(found) > 1:
        lists = [name for name, held in found.items() if type(held) is dict or are_readings(held)]
        parents = {name.rpartition(".")[0] for name in lists}
        if len(lists) > 1 and (
            len(parents) > 1 or not all(map(_names_readings, filter(None, lists)))
        ):
            return False
    return not any(map(_are_scans, found.values()))


def _pair_up_lists(record: Record) -> None:
    """A list of APs beside a list of their levels."""
    lists = {
        names.role_of(name) or names.role_of(name.removesuffix("s")): name
        for name, cell in reversed(record.cells.items())
        if type(cell) is list
    }
    if lists.keys() >= {"ap", "rssi"}:
        aps, levels = record.cells[lists["ap"]], record.cells[lists["rssi"]]
        if len(aps) == len(levels):
            del record.cells[lists["ap"]], record.cells[lists["rssi"]]
            record.readings[lists["rssi"]] = list(map(list, zip(aps, levels, strict=True)))
