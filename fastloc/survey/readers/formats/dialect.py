"""How a text table is laid out: its separator, and which of its first lines is the header."""

import csv
import re
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from fastloc.base import limits
from fastloc.survey.formulas import unguard
from fastloc.survey.readers.file import Block
from fastloc.survey.readers.source import Source
from fastloc.survey.readers.tables.cells import BLANKS
from fastloc.survey.readers.tables.names import names_an_ap, role_of
from fastloc.survey.readers.tables.table import distinct_names

_SAMPLE_LINES = 30
_SAMPLE_CELLS = 16  # of a row, which are enough to tell a header
_NUMBER = re.compile(r"[-+\u2212]?\d+([.,]\d*)?([eE][-+]?\d+)?")
_LEVEL = re.compile(r"^[-\u2212]\d|[:=] ?-\d\d")
# A line, in which a quoted cell may go on over a few more.
RECORD = re.compile(
    rb'(?:(?<![^\n,;|\t ])"(?:[^"\n]|"")*+(?:\n(?:[^"\n]|"")*+){0,20}+"(?![^\n,;|\t ])'
    rb'|[^\n"]++|")*+'
)
_CONTENT = re.compile(rb"[^\s,;]")
_QUOTED = re.compile(r'"[^"]*"')


class Dialect(NamedTuple):
    separator: str  # a space stands for any run of blanks
    names: list[str]
    named: bool
    skip: int  # lines before the first row
    sample: list[list[str]]  # the first rows


def sniff(block: Block, source: Source) -> Dialect:
    lines = _first_lines(block.data)
    if not lines:
        raise source.error("holds no scans; check that it is the right file")
    separator = _separator(list(lines.values()))
    if max(line.count(separator) for line in lines.values()) > limits.MAX_APS:
        raise source.error(f"has over {limits.MAX_APS:,} columns; keep fewer APs")
    rows = {at: split(line, separator) for at, line in lines.items()}
    width = _usual(list(map(len, rows.values())))
    header = max(rows, key=lambda at: _header_score(rows[at][:_SAMPLE_CELLS]))
    has_levels = any(_has_level(row[:_SAMPLE_CELLS]) for row in rows.values())
    if _is_header(rows[header], width, has_levels):
        names = [unguard(name) for name in rows[header]]
        names[0] = names[0].lstrip("#% ")
        sample = [row for at, row in rows.items() if at > header]
        if sample and all(
            len(row) == len(names) + 1 and row[-1] and row[0].isdigit() for row in sample
        ):
            names.insert(0, "index")  # R leaves the name of its row numbers out
        if header > min(rows):
            source.notes.count("Skipped lines above the header", sum(at < header for at in rows))
        return Dialect(
            separator, distinct_names(names), True, header + 1 + lines[header].count("\n"), sample
        )
    first = next(
        (at for at, row in rows.items() if len(row) >= width and _has_number(row)), min(rows)
    )
    source.notes.count("Skipped lines above the table", sum(at < first for at in rows))
    names = [str(number) for number in range(1, max(width, len(rows[first])) + 1)]
    return Dialect(separator, names, False, first, [row for at, row in rows.items() if at >= first])


def split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = " ".join(line.split())
    cells = line.split(separator)
    if '"' in line:
        with suppress(csv.Error):
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return list(map(str.strip, cells))


def _first_lines(data: bytes) -> dict[int, str]:
    """Those that are not blank, by index."""
    lines: dict[int, str] = {}
    at = last_start = end = 0
    while len(lines) < _SAMPLE_LINES and (found := _CONTENT.search(data, end)):
        start = data.rfind(b"\n", 0, found.start()) + 1
        at += data.count(b"\n", last_start, start)
        last_start, end = start, next(RECORD.finditer(data, start)).end()
        lines[at] = data[start:end].decode()
    return lines


def _separator(lines: list[str]) -> str:
    """The one that gives most lines the same number of cells. A decimal comma loses ties."""
    bare = [_QUOTED.sub("", line) for line in lines if not line.startswith("#")] or lines
    counts = {mark: [n for line in bare if (n := line.count(mark))] for mark in "\t;|,"}
    common = [mark for mark, found in counts.items() if 2 * len(found) >= len(bare)]
    if not common:
        return (
            max(counts, key=lambda mark: len(counts[mark]))
            if len(bare) < 8 and any(counts.values())
            else " "
        )
    if len(common) > 1 and "," in common and not any(re.search(r"\D,|,\D", line) for line in bare):
        common.remove(",")
    return max(common, key=lambda mark: counts[mark].count(_usual(counts[mark])))


def _usual(counts: list[int]) -> int:
    frequency = Counter(counts)
    return max(frequency, key=lambda count: (frequency[count], count))


def _header_score(cells: list[str]) -> tuple[bool, int, int]:
    known = sum(bool(role_of(cell.lstrip("#% "))) or names_an_ap(cell) for cell in cells)
    filled = sum(cell.lower() not in BLANKS and cell != "100" for cell in cells)
    return not _has_level(cells), known, filled


def _is_header(row: list[str], width: int, table_has_levels: bool) -> bool:
    cells = [cell for cell in row[:_SAMPLE_CELLS] if cell.lower() not in BLANKS]
    if _has_level(cells):
        return False
    if sum(bool(role_of(cell)) for cell in cells) > 1:
        return True
    numbers = [cell for cell in cells if _NUMBER.fullmatch(cell) and len(cell) != 12]
    # APs may be named by numbers, unless this row can be a scan that heard nothing.
    are_names = table_has_levels and len({*numbers} - {"100"}) == len(numbers) > 1
    are_names &= all(row[1:_SAMPLE_CELLS]) and all(map(str.isdigit, numbers))
    return are_names if numbers else 2 * len(cells) > min(width, _SAMPLE_CELLS)


def _has_level(cells: list[str]) -> bool:
    return any(map(_LEVEL.search, cells))


def _has_number(cells: list[str]) -> bool:
    return any(map(_NUMBER.fullmatch, cells))
