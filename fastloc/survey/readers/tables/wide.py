"""Tables with a row for each scan and a column for each AP."""

from collections.abc import Sequence

import numpy as np

from fastloc.base.limits import UNHEARD_MARKER
from fastloc.base.text import listed
from fastloc.survey.names import ap_key
from fastloc.survey.readers.tables.names import AP_PREFIX, ap_in, is_placeholder
from fastloc.survey.readers.tables.rssi import LevelParser, Readings
from fastloc.survey.readers.tables.table import Table


def wide_readings(table: Table, columns: Sequence[str], parser: LevelParser) -> Readings:
    if table.named:
        nameless = [c for c in columns if not c.startswith(AP_PREFIX) and is_placeholder(c)]
        if nameless:
            table.source.notes.say(f"Ignored columns that name no AP: {listed(nameless)}.")
        columns = [column for column in columns if column not in nameless]
        _refuse_twins(table, columns)
    elif columns:
        notes = table.source.notes
        notes.unnamed_aps = notes.unnamed_aps or len(columns)
        if notes.unnamed_aps != len(columns):
            raise table.source.error(
                f"has no header and {len(columns)} APs, where an earlier file has "
                f"{notes.unnamed_aps}, so they cannot be matched; give each file a header"
            )
    names = [ap_in(c.strip()) if table.named else f"ap{at}" for at, c in enumerate(columns, 1)]
    rows, levels, has_marker = [np.zeros(0, np.int64)], [np.zeros(0, np.int8)], False
    for column, name in zip(columns, names, strict=True):
        values = parser.numbers(table, column, [name])
        present = values != (UNHEARD_MARKER if parser.hundred_is_unheard else np.nan)
        has_marker = has_marker or not present.all()
        if values.dtype.kind == "f":
            present &= ~np.isnan(values)
        rows.append(present.nonzero()[0])
        levels.append(values.take(rows[-1]))
    if has_marker:
        table.source.notes.say(f"Not heard: {UNHEARD_MARKER}.")
    aps = np.repeat(np.arange(len(columns)), list(map(len, rows[1:])))
    readings = Readings(np.concatenate(rows), aps, np.concatenate(levels), names)
    narrow = readings.rows.astype(np.min_scalar_type(len(table)))  # which NumPy sorts by radix
    return readings.take(np.argsort(narrow, kind="stable"))


def _refuse_twins(table: Table, columns: Sequence[str]) -> None:
    """One BSSID under two network names is one AP, but the same name twice is a mistake."""
    first_of: dict[int, str] = {}
    for column in columns:
        if (twin := first_of.setdefault(ap_key(column), column)) != column:
            number = list(table.columns).index(column) + 1
            raise table.source.error(
                f"the columns {listed([twin.strip(), column.strip()])} are the same AP; rename "
                f"one, or leave it out with --column ignore={number} (columns=)"
            )
