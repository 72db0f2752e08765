"""A column of times as seconds since 1970. A time with no zone is taken as UTC."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from fastloc.base.arrays import Doubles
from fastloc.base.errors import SurveyError
from fastloc.base.text import quoted
from fastloc.survey.readers.tables import cells
from fastloc.survey.readers.tables.table import Table, Text, as_text

_COMPACT = re.compile(r"((?:19|20)\d\d(?:0\d|1[0-2])[0-3]\d)[-_ ]?([0-2]\d[0-5]\d[0-5]\d)(\d{3})?")
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([./-])(\d\d?)\2(?:\d\d|\d{4})(?![\d./-])")
_COLON_BEFORE_FRACTION = re.compile(r"(\d:\d\d:\d\d):(\d{1,9})")
_DASHED_CLOCK = re.compile(r"^(\d{4}-\d\d-\d\d)[-_ T](\d\d)[-_.:](\d\d)[-_.:](\d\d)")
_SPREADSHEET_DAYS = (36526, 73051)  # the years 2000 to 2100
_SPREADSHEET_1970 = 25569
_YEARS = range(1969, 2101)
_MOST_UNREADABLE = 0.1  # of the rows; up to here they are gaps


def seconds(table: Table, time: str | None, date: str | None) -> Doubles | None:
    """From a column of times, a column of dates, or the two together."""
    if time and date:
        table = _with_dates(table, time, date)
    if not (name := time or date):
        return None
    column, role = table[name], "time" if time else "date"
    if isinstance(column, Text) and any(re.search(r":|/|\d-\d", c) for c in column.values[:100]):
        return _from_text(table, name, role)
    try:
        stamps = cells.numbers(table, name)
    except SurveyError:
        return _from_text(table, name, role)
    known = stamps[np.isfinite(stamps)]
    if not len(known):
        return stamps
    is_compact = 1e13 < known[0] < 1e17 and all(map(_COMPACT.fullmatch, as_text(column).values))
    if is_compact or (role == "date" and 19700101 < known[0] < 21000101):
        return _from_text(table, name, role)
    if _are_spreadsheet_days(known, name):
        return ((stamps - _SPREADSHEET_1970) * 86400).round()
    return stamps / ticks_per_second(known.max())


def ticks_per_second(stamp: float) -> float:
    """The unit of a Unix time. Any date from 1973 on is in just one of these ranges."""
    if 4e9 < stamp < 9e11:  # after 2096 or before 1998, so Android's microseconds since boot
        return 1e6
    return 1.0 if stamp < 1e11 else 1e3 if stamp < 1e14 else 1e6 if stamp < 1e17 else 1e9


def _with_dates(table: Table, time: str, date: str) -> Table:
    clocks = cells.names(table, time).renamed(lambda c: c.removeprefix("1899-12-31 "))  # Excel
    if not all(re.match(r"\d\d?:\d\d", clock) for clock in clocks.values):
        return table
    days = cells.names(table, date).map(lambda day: day.removesuffix(" 00:00:00"), "", object)
    moments = days + clocks.map(" {}".format, "", object)
    return replace(table, columns={time: Text.of(moments.tolist())})


def _are_spreadsheet_days(stamps: Doubles, name: str) -> bool:
    """Unlike a count of seconds, their fractions are long and yet make whole seconds."""
    if not _SPREADSHEET_DAYS[0] < stamps.min() <= stamps.max() < _SPREADSHEET_DAYS[1]:
        return False
    whole_seconds = np.allclose(stamps * 86400, np.round(stamps * 86400), 0, 0.05)
    return "date" in name.lower() or (whole_seconds and not np.allclose(stamps, stamps.round(3), 0))


def _from_text(table: Table, name: str, role: str) -> Doubles:
    column = as_text(table[name]).renamed(lambda c: None if cells.is_blank(c) else c.strip())
    day_first = _is_day_first(table, column)
    with warnings.catch_warnings(action="ignore"):  # of zone names that dateutil does not know
        stamps = column.map(lambda cell: _parse(cell, day_first))
    unreadable = np.isnan(stamps) & (column.codes >= 0)
    if unreadable.mean() > _MOST_UNREADABLE:
        row = int(unreadable.argmax())
        raise table.error(
            f"{quoted(table.cell(name, row))} is not a time; write it as 2024-03-21 14:05:00, "
            f"or leave the column out with --column {role}= (columns=)",
            row,
        )
    table.source.notes.count("Left out times that could not be read", unreadable.sum())
    return stamps


def _parse(cell: str, day_first: bool) -> float:
    """NaN if it is no time."""
    if compact := _COMPACT.fullmatch(cell):
        cell = f"{compact[1]}T{compact[2]}.{compact[3] or 0}"
    with suppress(ValueError):
        return _timestamp(datetime.fromisoformat(cell))
    with suppress(ValueError):
        return (stamp := float(cell)) / ticks_per_second(stamp)
    from dateutil.parser import parse

    cell = _COLON_BEFORE_FRACTION.sub(r"\1.\2", _DASHED_CLOCK.sub(r"\1 \2:\3:\4", cell[:80]))
    if re.search(r"\d\.\d\d?\.0\d\d\b", cell):  # such as a room number; no year is written so
        return np.nan
    with suppress(ValueError, ArithmeticError):
        swap = day_first and bool(_YEAR_LAST.search(cell))
        return _timestamp(parse(cell, default=datetime(1970, 1, 1), dayfirst=swap))
    return np.nan


def _timestamp(moment: datetime) -> float:
    if moment.year not in _YEARS:
        raise ValueError(f"no survey is from the year {moment.year}")
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _is_day_first(table: Table, column: Text) -> bool:
    options = table.source.options
    dates = [found for cell in column.values if (found := _YEAR_LAST.search(cell))]
    if dates and not options.get("date_order"):
        options["date_order"] = _date_order(table, column, dates)  # for later blocks too
    day_first = options.get("date_order") == "dmy"
    if dates:
        table.source.notes.say(f"Dates: {'day' if day_first else 'month'} first.")
    return day_first


def _date_order(table: Table, column: Text, dates: Sequence[re.Match[str]]) -> str | None:
    orders = {"dmy" for date in dates if int(date[1]) > 12 or date[2] == "."}
    orders |= {"mdy" for date in dates if int(date[3]) > 12}
    unclear = next((date for date in dates if int(date[1]) != int(date[3])), None)
    if unclear and len(orders) != 1:
        raise table.error(
            f"{quoted(unclear[0])} may begin with the day or the month; "
            "say which with --date-order dmy or mdy (date_order=)",
            np.argmax(column.codes == column.values.index(unclear.string)),
        )
    return next(iter(orders), None)
