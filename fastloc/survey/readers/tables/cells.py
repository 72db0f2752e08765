"""A column's cells as numbers, names, floors or headings, however people wrote them."""

import re
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import lru_cache
from typing import Any
from unicodedata import normalize

import numpy as np

from fastloc.base.arrays import Array, Bools, Doubles
from fastloc.base.text import quoted
from fastloc.survey.formulas import SPREADSHEET_GAPS, unguard
from fastloc.survey.readers.tables.table import Column, Table, Text, as_text

BLANKS = frozenset("|na|n/a|#n/a|nan|null|none|nil|<na>|?|-|--|–|\u2014".split("|"))  # noqa: SIM905

_UNIT_OR_SPACE = re.compile(r"^'|\s|(?i:dbm?|m|deg|°|%)$|(?<=\d)['\u2019](?=\d{3})")
_OTHER_MINUS = re.compile(r"^[\u2212–](.*)|^\((\d[\d.,]*)\)$|^(\d[\d.,]*)-$")
_GROUPED_BY = {
    ",": re.compile(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ".": re.compile(r"-?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_OTHER_MARK = {",": ".", ".": ","}
_FLOOR = re.compile(
    r"(?:floor|level|fl|f|l)?[ ._]*([-+]?\d+)(?:[.,](?:0*|0{8}\d+))?(?:st|nd|rd|th)? *(?:floor|f)?"
    r"|(?:b|basement) *(\d+)|(\d+)b|(g|gf|eg|ground|ground floor)|(basement)"
)
_COMPASS = {
    point: 45 * turn
    for turn, points in enumerate(
        ("n north", "ne northeast", "e east", "se southeast",
         "s south", "sw southwest", "w west", "nw northwest")
    )
    for point in points.split()
}  # fmt: skip


def is_blank(cell: str) -> bool:
    return cell.strip().lower() in BLANKS


def parse(
    table: Table, name: str, convert: Callable[[str], Any], complaint: str, gap: Any = np.nan
) -> Array:
    """Convert a column's cells. A ValueError becomes the complaint, with the cell's line."""
    column = as_text(table[name])

    def checked(cell: str) -> Any:
        try:
            return gap if is_blank(cell) else convert(cell.strip())
        except (ValueError, ArithmeticError) as error:
            row = np.argmax(column.codes == column.values.index(cell))
            raise table.error(f"{quoted(cell)} in {quoted(name)} {complaint}", row) from error

    return column.map(checked, gap, object if gap is None else float)


def numbers(table: Table, name: str, complaint: str = "is not a number; correct it") -> Doubles:
    column = table[name]
    if not isinstance(column, Text):
        return column.astype(float)
    mark = table.source.options.get("decimal")
    if mark != ",":
        with suppress(ValueError):
            return column.map(float)
    mark = mark or _decimal_mark(table, name, column)
    return parse(table, name, lambda cell: _number(cell, mark), complaint)


def small_numbers(column: Column, blanks: Collection[str] = ()) -> tuple[Array, Bools | None]:
    """Levels and the like, in which a comma is a decimal mark. Also the unreadable rows, if any."""
    if not isinstance(column, Text):
        return column, None
    parsed = [
        np.nan if blanks and c.strip().lower() in blanks else _small_number(c)
        for c in column.values
    ]
    values = np.array([*parsed, np.nan], float).take(column.codes)
    if None not in parsed:
        return values, None
    return values, np.array([*(value is None for value in parsed), False]).take(column.codes)


def names(table: Table, name: str) -> Text:
    def tidy(cell: str) -> str | None:
        text = cell.strip()
        if not table.source.is_spreadsheet:
            return text
        return None if text in SPREADSHEET_GAPS else unguard(text)

    return as_text(table[name]).renamed(tidy)


def floors(table: Table, name: str) -> Doubles:
    cure = "write a whole number, or leave the column out with --column floor= (columns=)"
    return parse(table, name, floor_number, f"is not a floor; {cure}")


def floor_number(name: str) -> float:
    found = _FLOOR.fullmatch(name.lower().replace("\u2212", "-"))
    if not found:
        raise ValueError(name)
    above, *below, ground, _ = found.groups()
    return float(above) if above else 0.0 if ground else -float(below[0] or below[1] or 1)


def headings(table: Table, name: str) -> Doubles:
    def degrees(cell: str) -> float:
        point = _COMPASS.get(re.sub("[- ]", "", cell.lower()))
        return _number(cell, None) if point is None else point

    cure = "correct it, or leave the column out with --column heading= (columns=)"
    if isinstance(table[name], Text):
        return parse(table, name, degrees, f"is not a heading; {cure}")
    return numbers(table, name)


@lru_cache(1 << 12)
def _small_number(cell: str) -> float | None:
    try:
        return np.nan if is_blank(cell) else _number(cell, None)
    except ValueError:
        return None


def _number(cell: str, decimal_mark: str | None) -> float:
    """Without a decimal mark, both a comma and a point are one."""
    cell = _bare(cell)
    if decimal_mark and _GROUPED_BY[_OTHER_MARK[decimal_mark]].fullmatch(cell):
        cell = cell.replace(_OTHER_MARK[decimal_mark], "")
    return float(cell.replace(decimal_mark or ",", "."))


def _bare(cell: str) -> str:
    """Without units and spaces, and with a plain minus sign in front."""
    return _OTHER_MINUS.sub(r"-\1\2\3", _UNIT_OR_SPACE.sub("", normalize("NFKC", cell).strip()))


def _decimal_mark(table: Table, name: str, column: Text) -> str | None:
    """None if the column uses both."""
    cells = {_bare(cell): cell for cell in column.values}
    numeric = [cell for cell in cells if re.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?", cell)]
    proven = {
        _OTHER_MARK[mark] if grouped.fullmatch(cell) else mark
        for mark, grouped in _GROUPED_BY.items()
        for cell in numeric
        if mark in cell and not (grouped.fullmatch(cell) and cell.count(",") + cell.count(".") == 1)
    }
    unclear = next((cells[cell] for cell in numeric if "," in cell), None)
    if proven or unclear is None:
        return None if len(proven) > 1 else next(iter(proven), ".")
    if table.decimal_comma_likely and not any("." in cell for cell in numeric):
        return ","
    raise table.error(
        f"the comma of {quoted(unclear)} in {quoted(name)} may mark decimals or thousands; "
        "name the decimal mark with --decimal (decimal=)",
        np.argmax(column.codes == column.values.index(unclear)),
    )
