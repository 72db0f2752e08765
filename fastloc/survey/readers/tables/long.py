"""Tables with a row for each reading: which columns name the AP and give its level."""

import re
from collections.abc import Mapping, Sequence
from shlex import quote

import numpy as np

from fastloc.base.text import quoted
from fastloc.survey.readers.tables import cells, guesses, names
from fastloc.survey.readers.tables.rssi import LevelParser, Readings
from fastloc.survey.readers.tables.table import Table, Text, as_text, concatenate, is_gap

_ANDROID_MASK = "02:00:00:00:00:00"  # every BSSID, when an app lacks the location permission
_ADDRESS = re.compile(rf"{names.MAC}:?|(?=.*[a-fA-F])[0-9a-fA-F]{{12}}|(?i:w?ap)[-_ ]?\d+")
_NETWORK_NAME = re.compile(r"(?i)(?<!b)ssid|minor|\.(name|id)$")
_LEVEL_NAME = re.compile("(?i)rss|dbm|sig|pwr")
_SAMPLE_ROWS = 5000
_OFTEN = 0.3  # of the rows; a scan's label changes less often, and its AP more often


def reading_roles(table: Table, free: Sequence[str], stated: Mapping[str, str]) -> dict[str, str]:
    """The columns `ap` and `rssi`, or nothing if this is no long table."""
    roles = {role: stated[role] for role in ("ap", "rssi") if role in stated}
    if len(roles) == 2 or (not roles and sum(map(names.names_an_ap, free)) > 1):
        return roles
    sample = table.take(np.arange(min(len(table), _SAMPLE_ROWS)))
    if not (rssi := roles.get("rssi") or _level_column(sample, free)):
        return {}
    others = [name for name in free if name != rssi]
    aps = [roles["ap"]] if "ap" in roles else _ap_columns(sample, others)
    if "ap" not in roles and all(len(as_text(sample[name]).values) < 2 for name in aps):
        _refuse_unnamed_aps(sample, others, rssi)
    return {"ap": aps[0], "rssi": rssi} if aps else {}


def ap_properties(table: Table, ap: str, free: Sequence[str]) -> list[str]:
    """The columns that describe each row's AP and not its scan, such as its name or channel."""
    aps = as_text(table[ap][np.arange(min(len(table), _SAMPLE_ROWS))])

    def follows_ap(name: str) -> bool:
        column = as_text(table[name][np.arange(len(aps))])
        pairs = np.unique(aps.codes * (len(aps) + 1) + column.codes)
        return _changes_often(column) and len(pairs) <= 1.1 * len(np.unique(aps.codes))

    return list(filter(follows_ap, free)) if len(aps) >= 2 * len(aps.values) else []


def long_readings(table: Table, roles: Mapping[str, str], parser: LevelParser) -> Readings:
    """A row with neither AP nor level stands for a scan that heard nothing."""
    aps = _ap_names(table, roles["ap"])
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


def _level_column(table: Table, free: Sequence[str]) -> str | None:
    """Where several have a fitting name, the one in dBm wins."""
    named = names.columns_for("rssi", free)
    numbers = guesses.numeric_columns(table, free)
    in_dbm = [name for name, values in numbers.items() if guesses.are_levels(values)]
    others = [name for name in in_dbm if not names.role_of(name)]
    others = list(filter(_LEVEL_NAME.search, others)) or others
    is_level = any(_LEVEL_NAME.search(n) or not names.names_no_ap(n) for n in others)
    only = others if len(others) == 1 and is_level and not names.is_ap_id(others[0]) else []
    return next(iter([name for name in named if name in in_dbm] or only or named), None)


def _ap_columns(table: Table, free: Sequence[str]) -> list[str]:
    """The best first. An address is better than a network's name, which several APs may share."""
    addresses = [name for name in free if guesses.all_match(table, name, _ADDRESS)]
    changing = [name for name in addresses if _changes_often(as_text(table[name]))]
    named = names.columns_for("ap", free)
    networks = [n for n in free if _NETWORK_NAME.search(n) and names.role_of(n) in ("ap", None)]
    best = [name for name in named if name not in networks]
    return [*best, *changing, *named, *networks, *(() if table.named else addresses)]


def _refuse_unnamed_aps(table: Table, free: Sequence[str], rssi: str) -> None:
    for name in free:
        column = table[name]
        is_name = isinstance(column, Text) and not guesses.numeric_columns(table, [name])
        if is_name and names.role_of(name) in (None, "device"):
            column = as_text(column)
            if _changes_often(column) and 1 < len(column.values) <= len(table) / 3:
                raise table.source.error(
                    f"no column is known to name the AP of each level in {quoted(rssi)}; it is "
                    f"probably --column {quote(f'ap={name}')} (columns=)"
                )


def _changes_often(column: Text) -> bool:
    return bool(np.count_nonzero(np.diff(column.codes)) > _OFTEN * len(column))


def _ap_names(table: Table, name: str) -> Text:
    """Where the column has only a placeholder, another column that names APs stands in."""
    aps = _real_names(table, name)
    if name.lower().endswith("minor") and (major := name[:-4] + "ajor") in table.columns:
        majors = as_text(table[major]).map("{}-".format, "", object)
        return Text.of((majors + aps.map(str, "", object)).tolist())  # an iBeacon's id
    for other in names.columns_for("ap", table.columns.keys() - {name}):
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
        lambda ap: None if names.is_placeholder(ap) or aps.values == [_ANDROID_MASK] else ap
    )
