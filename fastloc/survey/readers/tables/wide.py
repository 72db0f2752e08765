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
    names = [ap_in(c.strip()) if table.named else f"ap{at}" for at, c in enumerate(columns, 1)]
    levels = [
        parser.numbers(table, column, [name]) for column, name in zip(columns, names, strict=True)
    ]
    matrix = np.array(levels).reshape(len(columns), len(table))
    present = matrix == matrix if matrix.dtype.kind == "f" else np.True_
    if parser.hundred_is_unheard:  # most cells, so they go before anything else is done
        if not (other := matrix != UNHEARD_MARKER).all():
            table.source.notes.say(f"Not heard: {UNHEARD_MARKER:g}.")
        present = present & other
    rows, aps = np.divmod(np.flatnonzero(np.broadcast_to(present, matrix.shape).T), len(names) or 1)
    return Readings(rows, aps, matrix.take(aps * len(table) + rows), names)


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
