"""The rows of a table that are no scans: blank lines, comments, repeated headers and totals."""

import numpy as np
import polars as pl

from fastloc.survey.readers.cells import texts
from fastloc.survey.readers.source import listed, quoted
from fastloc.survey.readers.table import Table

_SUMMARY = r"(?i)^(grand |sub)?(totals?|sum|summe|gesamt|average|mean):?$"
_HAS_A_NUMBER = r"^\s*[-+\u2212]?\d[\d.,]*\s*(?i:dbm|%)?$"


def without_furniture(table: Table) -> Table:
    """A row with a number in its first column, or a few after it, is kept without a closer look."""
    frame = table.frame
    first = frame.to_series(0)
    typed = next((column for column in frame.iter_columns() if column.dtype.is_numeric()), None)
    suspect = first.is_null() if typed is None else typed.is_null()
    if first.dtype == pl.String:
        label = first.str.strip_chars()
        suspect |= label.str.contains(_SUMMARY).fill_null(True)
        if typed is None:
            suspect |= ~label.str.contains(_HAS_A_NUMBER).fill_null(False)
    if not suspect.any():
        return table
    rows = suspect.arg_true().to_numpy()
    kinds = np.full(frame.height, -1)
    kinds[rows] = _kinds(frame.filter(suspect), table.named)
    # A zone may be called Total, but a total is one of the last rows and the only one.
    totals = np.flatnonzero(kinds == 3)
    if (len(totals) and (kinds[totals[0] :] < 0).any()) or len(totals) > 2:
        kinds[totals] = -1
    for kind, what in enumerate(("blank rows", "comments", "repeated headers", "rows of totals")):
        table.source.notes.count(f"Dropped {what}", (kinds == kind).sum())
    return table.take(np.flatnonzero(kinds < 0)) if (kinds >= 0).any() else table


def _kinds(frame: pl.DataFrame, named: bool) -> "np.ndarray":
    """0 blank, 1 comment, 2 header, 3 total, or -1."""
    words = [name for name, kind in frame.schema.items() if kind == pl.String]
    cells = [pl.col(name).str.strip_chars() for name in words]
    others = (
        [pl.col(name).is_not_null() for name in frame.columns if name not in set(words)]
        if len(words) < frame.width
        else []
    )
    filled = pl.any_horizontal(
        pl.lit(False), *others, *(cell.fill_null("") != "" for cell in cells)
    )
    kind = pl.when(~filled).then(0)
    if words and words[0] == frame.columns[0]:
        numeric = pl.any_horizontal(
            pl.lit(False), *others, *(c.str.contains(_HAS_A_NUMBER) for c in cells[1:])
        ).fill_null(False)
        is_header = pl.all_horizontal(
            pl.lit(named),
            *(
                cell.fill_null(name.strip()).str.to_lowercase() == name.strip().lower()
                for cell, name in zip(cells[:3], words, strict=False)
            ),
        )
        kind = (
            kind.when(is_header & ~pl.any_horizontal(pl.lit(False), *others))
            .then(2)
            .when(cells[0].str.contains("^(#|//)") & ~numeric)
            .then(1)
            .when(cells[0].str.contains(_SUMMARY))
            .then(3)
        )
    return frame.select(kind.otherwise(-1)).to_series().to_numpy()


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
