"""JSON Lines and JSON documents: the native survey file, FIND3 dumps, whereami and serial logs."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np

from fastloc.base import forks
from fastloc.base.errors import SurveyError
from fastloc.base.text import quoted
from fastloc.survey.native import SURVEY_VERSION, VERSION_KEY
from fastloc.survey.readers.file import Block, File
from fastloc.survey.readers.tables import names
from fastloc.survey.readers.tables.records import Record, are_readings, decode, records_in, table_of
from fastloc.survey.readers.tables.table import Table

SMALL_BLOCK = 1 << 20  # bytes; up to here, parsing in Python takes less time than loading Polars

_SCANS_PER_TABLE = 20_000
_START = re.compile(r"""\{\s*(["'}]|$)|\[\s*([\[{(\]]|$)""")
_BETWEEN_VALUES = re.compile(r"(?:[\s,]|(?:#|//|```).*)*+")
_FIND3 = {"l": "zone", "d": "device"}


def read_json(file: File) -> Iterator[Table]:
    aps: list[str] = []  # that the headers declare
    first = next(filter(_START.search, file.head.split("\n")), "").rstrip()
    is_open = first.endswith(("{", "[", ",")) or first.count("[") > first.count("]")
    has_long_header = VERSION_KEY in first and "\n" not in file.head  # thousands of APs
    if is_open and not has_long_header:
        tables = _tables(_document(file), aps, file)
    else:
        tables = chain.from_iterable(_block_tables(block, aps, file) for block in file.blocks())
    return (replace(with_find3_roles(table), declared_aps=list(aps)) for table in tables)


def read_whereami(file: File) -> Iterator[Table]:
    """One place, whose name is the file's."""
    if file.path.name != "current.loc.txt":
        file.options.setdefault("file_labels", "{zone}")
    return read_json(file)


def with_find3_roles(table: Table) -> Table:
    sensors = next(
        filter(None, (re.fullmatch(r"(.*\.|)s\.\w+", name) for name in table.nested)), None
    )
    if not sensors:
        return table
    columns, parent = dict(table.columns), sensors[1]
    if isinstance(time := columns.get(f"{parent}t"), np.ndarray):
        columns[f"{parent}t"] = np.where(time, time, np.nan)  # 0 stands for no time
    roles = {role: parent + key for key, role in _FIND3.items() if parent + key in columns}
    return replace(table, columns=columns, roles=roles)


def _block_tables(block: Block, aps: list[str], file: File) -> Iterator[Table]:
    if len(block.data) > SMALL_BLOCK and not forks.polars_would_hang():
        from fastloc.survey.readers.formats.json_columns import regular_table

        line, (_, readings) = next(_scans(_lines(block, file), aps, file), (0, Record({}, {})))
        rest = block.after(line - block.line)
        if len(readings) == 1 and (table := regular_table(rest, next(iter(readings)), file)):
            return iter([table])
    return _tables(_lines(block, file), aps, file)


def _tables(values: Iterator[tuple[int, Any]], aps: list[str], file: File) -> Iterator[Table]:
    start = list(islice(values, 2))
    if len(start) == 1 and _is_long_table(start[0][1]):
        file.row_word, start = "reading", list(enumerate(start[0][1], 1))
    scans = _scans(chain(start, values), aps, file)
    while part := list(islice(scans, _SCANS_PER_TABLE)):
        lines, records = zip(*part, strict=True)
        yield table_of(records, np.array(lines), file)


def _scans(
    values: Iterable[tuple[int, Any]], aps: list[str], file: File
) -> Iterator[tuple[int, Record]]:
    for line, value in values:
        try:
            if type(value) is dict and VERSION_KEY in value:
                aps += _read_header(value, file)
            else:
                for record in records_in(value):
                    yield line, record
        except SurveyError as error:
            raise file.error(str(error), line) from error
        except RecursionError as error:
            raise file.error("is nested too deeply; write a scan to a line", line) from error


def _read_header(header: dict[str, Any], file: File) -> list[str]:
    if header[VERSION_KEY] not in (SURVEY_VERSION, str(SURVEY_VERSION)):
        raise SurveyError(f"is in survey format {quoted(header[VERSION_KEY])}; upgrade fastloc")
    aps, markers = header.get("aps", []), header.get("unheard", [])
    if not isinstance(aps, list) or not all(isinstance(ap, str) for ap in aps):
        raise SurveyError('"aps" is not a list of names; correct or remove it')
    file.options["as_is"] = True
    if isinstance(markers, list):
        file.stated_markers += map(str, markers)
    return aps


def _lines(block: Block, file: File) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(io.BytesIO(block.data), block.line):
        try:
            yield number, json.loads(line.decode())
        except (ValueError, RecursionError):
            yield from _untidy_line(line.decode(), number, file)


def _untidy_line(line: str, number: int, file: File) -> Iterator[tuple[int, Any]]:
    """A serial log has prompts and messages among its scans."""
    is_finished, line = line.endswith("\n"), line.strip().removesuffix(",")
    if not line or line.startswith(("#", "//", "```")):
        return
    if not (start := _START.search(line)) and not line.startswith("{"):
        file.notes.count("Skipped lines that hold no JSON", 1)
        return
    prefix = "" if line.startswith("{") or not start else line[: start.start()]
    try:
        value = decode(line.removeprefix(prefix))
    except SurveyError as error:
        # A last line with no end is what a power cut leaves of a recording.
        if number == 1 or is_finished:
            raise file.error(str(error), number) from error
        file.notes.count("Dropped last lines that were cut short", 1)
        return
    yield number, value | {"line prefix": prefix} if prefix and type(value) is dict else value


def _document(file: File) -> Iterator[tuple[int, Any]]:
    """Values that take several lines each."""
    text, decoder, line, last, end = file.text(), json.JSONDecoder(), 1, 0, 0
    while (start := next(_BETWEEN_VALUES.finditer(text, end)).end()) < len(text):
        line, last = line + text.count("\n", last, start), start
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            try:
                value, end = decode(text[start:]), len(text)
            except SurveyError as refusal:
                raise file.error(str(refusal), getattr(error, "lineno", line)) from error
        yield line, value


def _is_long_table(value: Any) -> bool:
    """A lone list of readings is one scan, unless its readings have labels or repeat an AP."""
    if not (type(value) is list and are_readings(value) and {*map(type, value)} == {dict}):
        return False
    roles = set(map(names.role_of, value[0]))
    aps = [str([reading.get(k) for k in value[0] if names.role_of(k) == "ap"]) for reading in value]
    return bool(roles & {"scan", "zone", "x", "longitude"}) or len(set(aps)) < 0.7 * len(aps)
