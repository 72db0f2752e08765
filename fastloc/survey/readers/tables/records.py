"""Nested records, as in JSON, as a table with dotted column names and nested tables of readings."""

import ast
import json
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain, repeat, zip_longest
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
    r"bluetooth|ble|bt|beacons"
)
_GENERIC_WORD = re.compile(r"data|scans|samples|records|results?|items|fingerprints|measurements")

_POINT = re.compile(r"(?i)pos|loc|coord|point|xy")
_AP_KEY = re.compile(r"(?i)ssid|mac|addr|^(name|id|minor)$")
_LEVEL_KEY = re.compile(r"(?i)rss|dbm|signal|^(level|value|mean|avg|median)$")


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


def records_in(value: Any) -> Iterator[Record]:
    """The scans in a JSON value, at any depth. Each inherits the plain keys around it."""
    if type(value) is list and not are_readings(value):
        for item in value:
            yield from records_in(item)
        return
    if type(value) not in (dict, list):
        raise SurveyError(f'{quoted(value)} is not a scan; write one as {{"AP": -60}}')
    record = flatten(value if type(value) is dict else {"readings": value})
    if scan := _as_one_scan(record):
        yield from _samples_of(scan)
        return
    groups = {key: item for key, item in value.items() if flatten({key: item}).readings}
    around = flatten({key: item for key, item in value.items() if key not in groups}).cells
    for key, item in groups.items():
        for cells, readings in records_in(item) if type(item) in (dict, list) else ():
            if not names.has_word(_GENERIC_WORD, key):
                cells["outer key" if "key" in cells else "key"] = key
            yield Record(around | cells, readings)


def flatten(value: Mapping[str, Any], parent: str = "") -> Record:
    cells, readings = record = Record({}, {})
    for key, item in value.items():
        name, kind = f"{parent}.{key}" if parent else key, type(item)
        if names.names_an_ap(key):
            readings.setdefault(parent, {})[names.ap_in(key)] = item
        elif kind is not dict and kind is not list:
            cells[name] = item
        elif _is_level_map(key, item) if kind is dict else _holds_readings(key, item):
            readings[name] = item
        elif kind is dict or (2 <= len(item) <= 3 and _POINT.search(key) and _are_numbers(item)):
            inner = flatten(item if kind is dict else dict(zip("xyz", item, strict=False)), name)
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
        return _are_reading_keys(tuple(first)) and not flatten(first).readings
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
    """An AP's entry may be a record with its level."""
    if type(value) is not dict:
        return value
    best = names.columns_for("rssi", value) or list(filter(_LEVEL_KEY.search, value))
    return value[best[0]] if best else value


def _are_numbers(items: Iterable[Any]) -> bool:
    return all(type(item) in (int, float) for item in items)


@lru_cache(1 << 10)
def _are_reading_keys(keys: tuple[str, ...]) -> bool:
    roles = set(map(names.role_of, keys))
    has_ap = "ap" in roles or any(map(_AP_KEY.search, keys))
    return has_ap and ("rssi" in roles or any(map(_LEVEL_KEY.search, keys)))


@lru_cache(1 << 10)
def _names_readings(name: str) -> bool:
    return names.has_word(_READINGS_WORD, name.rpartition(".")[2])


def _is_level_map(key: str, item: dict[str, Any]) -> bool:
    """Whether this is {AP: level}."""
    if key == "rss" or (_names_readings(key) and names.names_an_ap(next(iter(item), "ap1"))):
        return True
    levels = [_level_in(value) for value in item.values() if value is not None]
    levels = [-99 if type(v) is str and re.match(r"-\d\d\b", v) else v for v in levels]
    if not _are_numbers(levels):
        return False
    if _names_readings(key):
        return not set(map(names.role_of, item)) & {"rssi", "time"}
    is_other = names.names_no_ap(key) or 2 * sum(map(names.names_no_ap, item)) >= len(item)
    return bool(levels) and max(levels) < -20 and not is_other


def _holds_readings(key: str, items: list[Any]) -> bool:
    """Whether this is a list of readings, or of whole scans."""
    return are_readings(items) or _are_scans(items) if items else _names_readings(key)


def _are_scans(items: Any) -> bool:
    first = items[0] if type(items) is list and items else None
    if type(first) is list:
        return bool(first) and type(first[0]) in (dict, list) and are_readings(first)
    if type(first) is not dict or are_readings(items):
        return False
    flat = [key for key, v in first.items() if _are_numbers([v]) and -110 < v < -20]
    return bool(flatten(first).readings) or sum(not names.names_no_ap(key) for key in flat) > 1


def _as_one_scan(record: Record) -> Record | None:
    """A scan may have a list for each radio. Lists under any other names are separate scans."""
    cells, lists = record
    if any(map(_are_scans, lists.values())):
        return None
    if len(lists) < 2:
        return record
    if len({name.rpartition(".")[0] for name in lists}) > 1:
        return None
    radios = [n for n in lists if not n or (_names_readings(n) and not n[-1].isdigit())]
    if len(radios) < len(lists) and not any(map(_READINGS_WORD.fullmatch, radios)):
        return None
    # Beside "rssi" or "wifi", any other list holds something else, such as frequencies.
    others = dict.fromkeys(name for name in lists if name not in radios)
    return Record(cells | others, {name: lists[name] for name in radios})


def _samples_of(record: Record) -> Iterator[Record]:
    """{AP: [level, ...]} holds a scan for each place in the lists."""
    name, levels = next(iter(record.readings.items()), ("", None))
    if type(levels) is not dict or not levels or any(type(v) is not list for v in levels.values()):
        yield record
        return
    samples = list(zip_longest(*levels.values()))
    lists = {k: v for k, v in record.cells.items() if type(v) is list and len(v) == len(samples)}
    for at, sample in enumerate(samples):
        cells = record.cells | {key: values[at] for key, values in lists.items()}
        yield Record(cells, record.readings | {name: dict(zip(levels, sample, strict=True))})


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
