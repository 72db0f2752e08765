"""A column of times as seconds since 1970. A time with no zone is taken as UTC."""

import re
import warnings
from datetime import UTC, datetime

import numpy as np
import polars as pl

from fastloc.base.arrays import Doubles
from fastloc.base.text import quoted
from fastloc.survey.readers.cells import texts, try_numbers
from fastloc.survey.readers.dialect import BLANKS
from fastloc.survey.readers.epochs import ticks_per_second
from fastloc.survey.readers.table import Table

_COMPACT = r"^((?:19|20)\d\d)(0\d|1[0-2])([0-3]\d)([0-2]\d)([0-5]\d)([0-5]\d)(\d{3})?$"
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([./-])(\d\d?)\2(?:\d\d|\d{4})(?![\d./-])")
_SPREADSHEET_DAYS = (36526, 73051)  # the years 2000 to 2100
_SPREADSHEET_1970 = 25569


def seconds(table: Table, name: str) -> pl.Series:
    column = table.frame[name]
    if column.dtype in (pl.Datetime, pl.Date):
        return _since_1970(column)
    if column.dtype == pl.Duration:
        return column.dt.total_microseconds() / 1e6
    if column.dtype == pl.String and column.head(100).str.contains(r":|/|\d-\d").any():
        return _from_text(table, column.str.strip_chars())
    stamps, unreadable = try_numbers(table, column)
    if len(unreadable):
        return _from_text(table, texts(table, name))
    known = stamps.drop_nulls().to_numpy()
    if not len(known):
        return stamps
    if 1e13 < known[0] < 1e17:
        digits = texts(table, name).str.replace_all(r"[.,]0$|\D", "")
        if digits.str.contains(_COMPACT).all():
            return _from_text(table, digits.str.replace(_COMPACT, "$1-$2-$3 $4:$5:$6.${7}0"))
    if _are_spreadsheet_days(known, name):
        return ((stamps - _SPREADSHEET_1970) * 86400).round()
    return pl.Series(name, stamps.to_numpy() / ticks_per_second(known.max()), nan_to_null=True)


def _are_spreadsheet_days(stamps: Doubles, name: str) -> bool:
    """Unlike a count of seconds, their fractions are long and yet make whole seconds."""
    if not _SPREADSHEET_DAYS[0] < stamps.min() <= stamps.max() < _SPREADSHEET_DAYS[1]:
        return False
    whole_seconds = np.allclose(stamps * 86400, np.round(stamps * 86400), 0, 0.05)
    return "date" in name.lower() or (whole_seconds and not np.allclose(stamps, stamps.round(3), 0))


def _since_1970(moments: pl.Series) -> pl.Series:
    return pl.Series(moments.dt.epoch("us").to_numpy() / 1e6, nan_to_null=True)


def _from_text(table: Table, cells: pl.Series) -> pl.Series:
    iso = cells.str.replace("T", " ", literal=True).str.strip_suffix("Z")
    moments = iso.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", strict=False, time_unit="us")
    if moments.null_count() == cells.null_count() and cells.str.contains(r"^\d{4}").all():
        return _since_1970(moments)
    spellings = [
        c for c in cells.drop_nulls().unique(maintain_order=True) if c.lower() not in BLANKS
    ]
    day_first = _is_day_first(table, cells, spellings)
    seconds_of = {}
    for cell in spellings:
        try:
            seconds_of[cell] = _parse(cell, day_first)
        except (ValueError, ArithmeticError) as error:
            raise table.error(
                f"{quoted(cell)} is not a time; write it as 2024-03-21 14:05:00, "
                "or leave the column out with --column time= (columns=)",
                (cells == cell).arg_true()[0],
            ) from error
    return cells.replace_strict(seconds_of, default=None, return_dtype=pl.Float64)


def _parse(cell: str, day_first: bool) -> float:
    from dateutil.parser import parse

    swap = day_first and bool(_YEAR_LAST.search(cell))
    with warnings.catch_warnings(action="ignore"):  # of zone names that it does not know
        moment = parse(cell[:80], default=datetime(1970, 1, 1), dayfirst=swap)
    return float(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())


def _is_day_first(table: Table, cells: pl.Series, spellings: list[str]) -> bool:
    options = table.source.options
    dates = [found for cell in spellings if (found := _YEAR_LAST.search(cell))]
    if not options.get("date_order"):
        orders = {"dmy" for date in dates if int(date[1]) > 12 or date[2] == "."}
        orders |= {"mdy" for date in dates if int(date[3]) > 12}
        unclear = next((date for date in dates if int(date[1]) != int(date[3])), None)
        if unclear and len(orders) != 1:
            raise table.error(
                f"{quoted(unclear[0])} may begin with the day or the month; "
                "say which with --date-order dmy or mdy (date_order=)",
                (cells == unclear.string).arg_true()[0],
            )
        if orders:  # holds for the file's later blocks too
            options = table.source.options = {**options, "date_order": orders.pop()}
    day_first = options.get("date_order") == "dmy"
    if dates:
        table.source.notes.say(f"Dates: {'day' if day_first else 'month'} first.")
    return day_first
