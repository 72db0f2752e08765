"""A column's cells as numbers, names or floors, however people wrote them."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from fastloc.base.arrays import Bools, Doubles
from fastloc.base.text import quoted
from fastloc.survey.formulas import unguard
from fastloc.survey.readers.dialect import BLANKS
from fastloc.survey.readers.table import Table

_NO_NAME = ("", "?", "#N/A")
_DRESSING = r"^'|\s|(?i:dbm?|m|deg|°|%)$"
_COMMA_GROUPS = r"^-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$"
_POINT_GROUPS = r"^-?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$"
_FLOOR = re.compile(
    r"(?:floor|level|fl|f|l)?[ ._]*([-+]?\d+)(?:[.,]0*)?(?:st|nd|rd|th)? *(?:floor|f)?"
    r"|(?:b|basement) *(\d+)|(\d+)b|(g|gf|eg|ground|ground floor)|(basement)"
)


def try_numbers(table: Table, column: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The numbers, null where a cell is blank or unreadable, and the rows that are unreadable."""
    if column.dtype.is_numeric():
        return column.cast(pl.Float64).fill_nan(None), pl.Series(dtype=pl.UInt32)
    cells = column.cast(pl.String)
    values = cells.cast(pl.Float64, strict=False)
    if values.null_count() > cells.null_count() or table.source.options.get("decimal") == ",":
        spellings = cells.drop_nulls().unique(maintain_order=True)
        bare = spellings.str.strip_chars().str.to_lowercase()
        spellings = spellings.filter(~bare.is_in(BLANKS))
        cells = cells.replace_strict(
            spellings,
            _plain_numbers(table, spellings, column),
            default=None,
            return_dtype=pl.String,
        )
        values = cells.cast(pl.Float64, strict=False)
    return values.fill_nan(None), (values.is_null() & cells.is_not_null()).arg_true()


def numbers(table: Table, name: str, cure: str = "") -> pl.Series:
    column = table.frame[name]
    values, unreadable = try_numbers(table, column)
    if len(unreadable):
        problem = f"{quoted(column[unreadable[0]])} in column {quoted(name)} is not a number"
        raise table.error(f"{problem}; correct it{cure}", unreadable[0])
    return values


def texts(table: Table, name: str) -> pl.Series:
    column = table.frame[name]
    if column.dtype.is_float():
        column = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    column = column.cast(pl.String)
    changes, distinct = {}, column.unique()
    for cell in distinct.filter(distinct.str.contains(r"^[\s'?#]|\s$|^$")):
        text = unguard(cell.strip()) if table.source.guards_formulas else cell.strip()
        if text != cell or text in _NO_NAME:
            changes[cell] = None if text in _NO_NAME else text
    return column.replace(changes) if changes else column


def loose_numbers(
    columns: Sequence[pl.Series], blanks: Collection[str] = ()
) -> tuple[Doubles, Bools]:
    """Small numbers, in which a comma is a decimal mark: (columns, rows), and the unreadable ones.

    Text is parsed once for each spelling in all the columns, of which there may be thousands.
    """
    shape = (len(columns), len(columns[0]) if columns else 0)
    values, unreadable = np.empty(shape), np.zeros(shape, bool)
    worded = []
    for at, column in enumerate(columns):
        if column.dtype.is_integer() or column.dtype.is_float():
            values[at] = column.to_numpy()
        else:
            worded.append(at)
    if worded:
        cells = pl.concat([columns[at].cast(pl.String) for at in worded]).fill_null("")
        spellings = cells.unique()
        which = cells.cast(pl.Enum(spellings)).to_physical().to_numpy().reshape(len(worded), -1)
        is_blank = spellings.str.strip_chars().str.to_lowercase().is_in([*BLANKS, *blanks])
        parsed = _undressed(spellings).str.replace(",", ".", literal=True).cast(float, strict=False)
        values[worded] = np.where(is_blank, np.nan, parsed).take(which)
        unreadable[worded] = (parsed.is_null() & ~is_blank).to_numpy().take(which)
    return values, unreadable


def floors(table: Table, name: str) -> pl.Series:
    column = texts(table, name)
    number_of: dict[str, float | None] = {}
    for cell in column.drop_nulls().unique(maintain_order=True):
        number_of[cell] = floor_number(cell)
        if number_of[cell] is None and cell.lower() not in BLANKS:
            raise table.error(
                f"{quoted(cell)} in column {quoted(name)} is not a floor; write a whole number, "
                "or leave the column out with --column floor= (columns=)",
                (column == cell).arg_true()[0],
            )
    return column.replace_strict(number_of, default=None, return_dtype=pl.Float64)


def floor_number(name: str) -> float | None:
    found = _FLOOR.fullmatch(name.lower().replace("\u2212", "-"))
    if not found:
        return None
    above, *below, ground, _ = found.groups()
    return float(above) if above else 0.0 if ground else -float(below[0] or below[1] or 1)


def _plain_numbers(table: Table, spellings: pl.Series, column: pl.Series) -> pl.Series:
    """Without units, spaces or thousands separators, and with a decimal point."""
    cells = _undressed(spellings)
    mark = table.source.options.get("decimal")
    if mark is None:
        numeric = cells.filter(cells.str.contains(r"^[-+]?[\d.,]+([eE][-+]?\d+)?$"))
        has_comma, has_point = (numeric.str.contains(sign, literal=True) for sign in ",.")
        comma_groups, point_groups = map(numeric.str.contains, (_COMMA_GROUPS, _POINT_GROUPS))
        comma = ((has_comma & ~comma_groups) | numeric.str.contains(r"\..*\.") & point_groups).any()
        point = ((has_point & ~point_groups) | numeric.str.contains(",.*,") & comma_groups).any()
        if comma and point:
            return cells.str.replace(",", ".", literal=True)
        undecided = has_comma.any() and not comma and not point
        if undecided and (has_point.any() or not table.decimal_comma_likely):
            cell = numeric.filter(has_comma)[0]
            raise table.error(
                f"the comma of {quoted(cell)} in column {quoted(column.name)} may mark decimals or "
                "thousands; name the decimal mark with --decimal (decimal=)",
                (column == spellings.filter(cells == cell)[0]).arg_true()[0],
            )
        mark = "," if comma or undecided else "."
    groups, separator = (_POINT_GROUPS, ".") if mark == "," else (_COMMA_GROUPS, ",")
    cells = cells.str.replace_all(separator, "", literal=True).zip_with(
        cells.str.contains(groups), cells
    )
    return cells.str.replace(mark, ".", literal=True)


def _undressed(cells: pl.Series) -> pl.Series:
    """Without units and spaces, and with a plain minus sign in front."""
    cells = cells.str.normalize("NFKC").str.strip_chars().str.replace_all(_DRESSING, "")
    cells = cells.str.replace(r"^[\u2212–](.*)|^\((\d[\d.,]*)\)$|^(\d[\d.,]*)-$", "-$1$2$3")
    return cells.str.replace_all(r"(\d)['\u2019](\d{3})", "$1$2")
