"""Tables with a row for each reading."""

from collections.abc import Mapping

import numpy as np

from fastloc.base.text import quoted
from fastloc.survey.readers.tables import cells
from fastloc.survey.readers.tables.names import columns_for, is_placeholder
from fastloc.survey.readers.tables.rssi import LevelParser, Readings
from fastloc.survey.readers.tables.table import Table, Text, concatenate, is_gap

_ANDROID_MASK = "02:00:00:00:00:00"  # every BSSID, without the permission to know the location


def long_readings(table: Table, roles: Mapping[str, str], parser: LevelParser) -> Readings:
    """A row with neither AP nor level stands for a scan that heard nothing."""
    aps = ap_names(table, roles["ap"])
    named = aps.codes >= 0
    is_text = isinstance(table[roles["rssi"]], Text)
    levels = parser.numbers(table, roles["rssi"], list(aps.map(str, "", object)) if is_text else ())
    heard = ~np.isnan(levels)
    if heard.any() and not named.any():
        raise table.source.error(
            f"{quoted(roles['ap'])} names no AP; the system may have hidden the names, so allow "
            "the scanning program to use location services and scan again"
        )
    table.source.notes.count("Dropped readings that name no AP", np.sum(heard & ~named))
    table.source.notes.count("Dropped readings without a level", np.sum(named & ~heard))
    readings = Readings(np.arange(len(table)), aps.codes, levels, aps.values)
    return readings if (kept := named & heard).all() else readings.take(kept)


def ap_names(table: Table, name: str) -> Text:
    """Where the column has only a placeholder, another column that names APs stands in."""
    aps = _real_names(table, name)
    for other in columns_for("ap", table.columns.keys() - {name}):
        spare = _real_names(table, other)
        # One address for all networks is a mask, or the scanning device's own.
        masked = len(aps.values) == 1 and len(spare.values) > 2
        needed = (is_gap(aps) | masked) & ~is_gap(spare)
        if needed.any():
            what = f"Readings named by {quoted(other)}, for lack of a real {quoted(name)}"
            table.source.notes.count(what, needed.sum())
            both = concatenate([aps, spare])
            aps = both[np.arange(len(table)) + len(table) * needed]  # type: ignore[assignment]
    return aps


def _real_names(table: Table, name: str) -> Text:
    aps = cells.names(table, name)
    if table.source.options.get("as_is") or table.declared_aps:
        return aps
    return aps.renamed(
        lambda ap: None if is_placeholder(ap) or aps.values == [_ANDROID_MASK] else ap
    )
