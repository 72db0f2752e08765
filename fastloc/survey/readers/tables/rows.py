"""Drop non-data rows and rows outside the requested split."""

import re
from itertools import islice

import numpy as np

from fastloc.base.arrays import Bools
from fastloc.base.text import listed, quoted
from fastloc.survey.readers.tables import cells
from fastloc.survey.readers.tables.table import Table, Text, as_text, is_gap

_TOTAL = re.compile(r"(?i)\s*(grand )?(totals?|sum|summe|gesamt|average|mean):?\s*")
_UNIT = re.compile(r"(?i)[(\[]?(dbm?|m|cm|s|ms|deg|°|%)[)\]]?")
_NUMERAL = re.compile(r"[\s'(]*[-+\u2212–]?[.,]?\d|.*-\d\d")


def drop_non_data_rows(table: Table) -> Table:
    """These are blank rows, comments, units, repeated headers, footers and totals."""
    if table.nested or not table.columns:
        return table
    if (wordy := _rows_without_numbers(table)).any():
        blank, text = np.zeros((2, len(table)), bool)
        blank[wordy], text[wordy] = _blank_or_text(table, wordy)
        table = table.drop(blank, "blank rows").drop(text[~blank], "rows of text with no number")
    first = next(iter(table.columns.values()))
    if len(table) > 2 and isinstance(first, Text):
        is_total = first.map(_TOTAL.fullmatch, False, bool)
        if is_total[-1] and is_total.sum() == 1:
            table = table.drop(is_total, "rows of totals")
    return table


def keep_split(table: Table, column: str | None) -> Table:
    """Where a column marks training and test rows, keep the kind that was asked for."""
    wanted, notes = table.source.options.get("split"), table.source.notes
    if column is None:
        return table
    splits = cells.names(table, column).renamed(str.lower)
    if wanted is None:
        if len(splits.values) > 1:
            found = listed(sorted(splits.values))
            notes.say(f"Kept every split ({found}); --split (split=) keeps one.")
        return table
    others = splits.map(wanted.lower().__ne__, True, bool)
    return table.drop(others, f"rows outside the split {quoted(wanted)}")


def _rows_without_numbers(table: Table) -> Bools:
    wordy = np.ones(len(table), bool)
    for column in sorted(table.columns.values(), key=lambda column: isinstance(column, Text)):
        if not wordy.any():
            break
        is_text = isinstance(column, Text)
        wordy &= ~as_text(column).map(_NUMERAL.match, False, bool) if is_text else is_gap(column)
    return wordy


def _blank_or_text(table: Table, wordy: Bools) -> tuple[Bools, Bools]:
    """Which rows without numbers are blank, and which are text. The rest are scans, or errors."""
    words = {
        name: column[wordy].map(lambda cell: "" if cells.is_blank(cell) else cell.strip(), "", "O")
        for name, column in table.columns.items()
        if isinstance(column, Text)
    }
    filled = np.sum([np.zeros(wordy.sum()), *(row != "" for row in words.values())], axis=0)
    first = next(iter(table.columns))
    # A scan that heard nothing may have only its zone, but then other rows have that zone too.
    labels = {"", *map(str.strip, as_text(table[first][~wordy]).values)}
    is_text = np.zeros(len(filled), bool)
    for at, opening in enumerate(words.get(first, ())):
        is_text[at] = opening not in labels and (filled[at] == 1 or opening.startswith("#"))
    for name, column in islice(words.items(), 2):  # a repeated header
        is_text |= (filled > 1) & [cell.lower() == name.strip().lower() for cell in column]
    is_text[0] |= wordy[0] and any(_UNIT.fullmatch(column[0]) for column in words.values())
    return filled == 0, (filled > 0) & is_text
