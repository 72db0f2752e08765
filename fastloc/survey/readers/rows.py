"""The rows of a table that are no scans, or none of those that were asked for."""

import re
from itertools import islice

import numpy as np
import polars as pl

from fastloc.base.arrays import Bools
from fastloc.base.text import listed, quoted
from fastloc.survey.readers.cells import texts
from fastloc.survey.readers.dialect import BLANKS
from fastloc.survey.readers.table import TEXT, Table

_TOTAL = re.compile(r"(?i)\s*(grand )?(totals?|sum|summe|gesamt|average|mean):?\s*")
_UNIT = r"(?i)^[(\[]?(dbm?|m|cm|s|ms|deg|°|%)[)\]]?$"
_NUMERAL = r"^[\s'(]*[-+\u2212–]?[.,]?\d"


def without_furniture(table: Table) -> Table:
    """Without blank rows, comments, units, repeated headers, footers and totals."""
    wordy = _rows_without_numbers(table.frame)
    if wordy.any():
        blank, text = np.zeros((2, len(wordy)), bool)
        blank[wordy], text[wordy] = _judge(table.frame, wordy)
        table = table.drop(blank, "blank rows").drop(text[~blank], "rows of text with no number")
    first = table.frame.to_series()
    if len(first) > 2 and _TOTAL.fullmatch(last := str(first[-1])) and (first == last).sum() == 1:
        table = table.drop(np.arange(len(first)) == len(first) - 1, "rows of totals")
    return table


def _judge(frame: pl.DataFrame, wordy: Bools) -> tuple[Bools, Bools]:
    """Which rows without numbers are blank, and which mere text. The rest are scans, or errors."""
    rows, first = np.flatnonzero(wordy), frame.columns[0]
    words = {}
    for column in frame[rows]:
        if column.dtype in TEXT and column.count():
            cells = column.cast(pl.String).str.strip_chars().fill_null("")
            words[column.name] = cells.set(cells.str.to_lowercase().is_in(BLANKS), "")
    filled = np.zeros(len(rows), int)
    for cells in words.values():
        filled += (cells != "").to_numpy()
    opening = words.get(first, pl.Series([""] * len(rows)))
    labels = frame[first].filter(~wordy).cast(pl.String).str.strip_chars().unique()
    # A scan that heard nothing may be just its zone, but other rows have that zone too.
    is_remark = (filled == 1) & ((opening != "") & ~opening.is_in(labels.implode())).to_numpy()
    is_comment = (opening.str.starts_with("#") & ~opening.is_in(labels.implode())).to_numpy()
    is_header = np.zeros(len(rows), bool)
    for name, cells in islice(words.items(), 2):
        is_header |= (cells.str.to_lowercase() == name.strip().lower()).to_numpy() & (filled > 1)
    is_units = np.zeros(len(rows), bool)
    for cells in islice(words.values(), 20):
        is_units |= cells.str.contains(_UNIT).to_numpy() & (rows == 0)
    return filled == 0, (filled > 0) & (is_remark | is_comment | is_header | is_units)


def _rows_without_numbers(frame: pl.DataFrame) -> Bools:
    """Columns of numbers come first, and one or two of them usually settle every row."""
    wordy = np.ones(frame.height, bool)
    is_text = [isinstance(kind, TEXT) for kind in frame.dtypes]
    for at in np.lexsort((frame.null_count().row(0), is_text)):
        column = frame.to_series(at)
        if is_text[at]:
            wordy &= ~column.cast(pl.String).str.contains(_NUMERAL).fill_null(False).to_numpy()
        else:
            wordy &= column.is_null().to_numpy()
        if not wordy.any():
            break
    return wordy


def of_split(table: Table, column: str | None) -> Table:
    """The rows of the split that was asked for, where a column marks train and test rows."""
    wanted = table.source.options.get("split")
    if column is None:
        return table
    splits = texts(table, column).str.to_lowercase()
    if wanted is None:
        if (names := splits.drop_nulls().unique().sort().to_list())[1:]:
            table.source.notes.say(
                f"Kept every split ({listed(names)}); --split (split=) keeps one."
            )
        return table
    return table.drop(
        splits.ne_missing(wanted.lower()).to_numpy(), f"rows outside the split {quoted(wanted)}"
    )
