"""What columns hold, judged by their content where their names do not say."""

import re
from collections.abc import Iterator, Sequence
from shlex import quote

import numpy as np

from fastloc.base.arrays import Array
from fastloc.base.text import listed
from fastloc.survey.places import group_rows
from fastloc.survey.readers.tables import names
from fastloc.survey.readers.tables.cells import small_numbers
from fastloc.survey.readers.tables.rssi import REWRITE_IT, why_not_dbm
from fastloc.survey.readers.tables.table import Table, Text, as_text

PLACE = {"zone", "x", "longitude"}

_WEAK_ENOUGH = -20  # most of an AP's levels are below this, and most other quantities are not
_TIME = re.compile(
    r"1\d{9}(\d{3})*(\.\d+)?|1\.\d+E9|(19|20)\d\d([-/.]\d\d?){2}([ T].*)?"
    r"|(\d\d?[-/.]){2}((19|20)\d\d([ T].*)?|\d\d[ T]\d.*)|\d\d?:\d\d:\d\d(\.\d+)?"
)
_ZONE_WORD = re.compile(r"zone|room|location|loc|place|label|area|class|position|spot|key|rp|poi")
_NO_ZONE_WORD = re.compile(
    r"device|phone|model|brand|user|operator|e?ssid|bssid|mac|security|encryption|auth\w*|"
    r"capabilities|flags|type|mode|band|vendor|version|prefix|file\w*"
)
TIME_WORD = re.compile(r"time|timestamp|stamp|datetime|epoch|ts|millis|at")


def aps(table: Table, free: Sequence[str]) -> list[str]:
    """The columns that hold an AP's levels."""
    source = table.source
    named = {n for n in free if names.names_an_ap(n) or source.is_known_ap(names.ap_in(n))}
    lists = [np.zeros(0, int), *(part.parents for name, part in table.nested.items() if name)]
    if np.bincount(np.concatenate(lists), minlength=len(table)).mean() >= 1:
        return [name for name in free if name in named]  # the readings are in those lists
    numbers = numeric_columns(table, [n for n in free if not (n in named or names.names_no_ap(n))])
    heard = {name: values[(values != 100) & (values != 0)] for name, values in numbers.items()}
    levels = {name for name, values in heard.items() if are_levels(values)}
    if not named and not levels:  # all unheard, or on a scale that the caller named
        on_scale = source.options.get("scale") or not any(map(len, heard.values()))
        return list(numbers) if on_scale else []
    # Among APs in whole dBm, a column of fractions is a coordinate or another sensor.
    fractional = {name for name in levels if np.mean(heard[name] % 1 != 0) > 0.5}
    rest = sorted(named or levels - fractional)
    if 0 < len(fractional) <= len(rest):
        sample = numeric_columns(table, rest[:8]).values()
        levels -= fractional if all(map(_are_whole, sample)) else set()
    never_heard = {  # every cell is the same marker
        name
        for name, values in numbers.items()
        if (values == 100).all() and (len(values) or not named)
    }
    found = named | levels | never_heard
    return [name for name in free if name in found]


def roles(table: Table, unused: list[str], is_long: bool, settled: set[str]) -> dict[str, str]:
    """Further roles for the unused columns. Those in `settled` are never guessed."""
    if not table.named:
        return _roles_without_header(table, unused, is_long, settled)
    found = {}
    stamps = [n for n in unused if names.has_word(TIME_WORD, n) and all_match(table, n, _TIME)]
    if stamps and "time" not in settled:
        found["time"] = stamps[0]
    if table.source.options.get("as_is"):
        return found
    if not settled & {"x", "y", "longitude", "latitude"}:
        pairs = _coordinates([n for n in unused if not names.has_word(names.NOT_THE_TRUTH, n)])
        found |= pairs[0] if len(pairs) == 1 else {}
    if not {*settled, *found} & PLACE:
        zones = _zone_candidates(table, unused)
        zones = [name for name in zones if names.has_word(_ZONE_WORD, name)] or zones
        zones = [name for name in zones if _are_labels(table, name)]
        found |= {"zone": zones[0]} if len(zones) == 1 else {}
    return found


def scan_id(table: Table, ap: str) -> str | None:
    """A column called id numbers a long table's scans, unless it counts rows or devices."""
    for name in table.columns:
        if names.plain(name) == "id":
            ids = as_text(table[name])
            pairs = group_rows(ids.codes, as_text(table[ap]).codes, size=len(table)).max() + 1
            return name if len(ids.values) < 0.8 * len(table) and pairs > 0.9 * len(table) else None
    return None


def label_advice(table: Table, unused: list[str]) -> Iterator[str]:
    """The options that would most likely give the scans a place."""
    zones, pairs = _zone_candidates(table, unused), _coordinates(unused)
    numeric = [name for name in unused if name in zones and numeric_columns(table, [name])]
    if len(numeric) == 2 == len(zones) and not names.has_word(_ZONE_WORD, zones[0]):
        pairs = pairs or [{"x": numeric[0], "y": numeric[1]}]
    for roles in [*pairs[:2], *({"zone": name} for name in zones[:2])]:
        yield " ".join(f"--column {quote(f'{r}={n}')}" for r, n in roles.items()) + " (columns=)"


def why_no_levels(table: Table, unused: list[str]) -> str:
    numbers = numeric_columns(table, [name for name in unused if not names.names_no_ap(name)])
    shown = listed([*table.columns, *table.nested])
    if len(numbers) > 1 and not table.source.options.get("scale"):
        return why_not_dbm(np.concatenate(list(numbers.values())))
    if not any(map(are_levels, numeric_columns(table, list(table.columns)).values())):
        return f"the layout is unknown: none of the columns {shown} holds levels; {REWRITE_IT}"
    return (
        f"none of the columns {shown} holds Wi-Fi levels; if some do, give them the role aps, or "
        "ap and rssi, with --column ROLE=COLUMN (columns=)"
    )


def _roles_without_header(
    table: Table, unused: list[str], is_long: bool, settled: set[str]
) -> dict[str, str]:
    """A time is known by its shape. One other column is the zone, and two are x and y."""
    stamps = [name for name in unused[:20] if all_match(table, name, _TIME)]
    found = {"time": stamps[0]} if len(stamps) == 1 and "time" not in settled else {}
    if settled & PLACE:
        return found
    left = [name for name in unused if name not in found.values()]
    numbers = numeric_columns(table, left)
    whole = {name for name, values in numbers.items() if _are_whole(values)}
    if is_long and not {*found, *settled} & {"time", "scan"} and left and left[0] in whole:
        found["scan"] = left.pop(0)
    left = [name for name in left if name not in whole or not _count_rows(numbers[name])]
    numeric = [name for name in left if name in numbers]
    words = [name for name in left if name not in numbers]
    if len(left) == 1 and (words or left[0] in whole):
        return found | {"zone": left[0]}
    if len(numeric) == 2 and len(words) <= 1 and int(numeric[1]) == int(numeric[0]) + 1:
        return found | dict(zip(("x", "y", "zone"), numeric + words, strict=False))
    if left and table.source.options.get("like") is None:
        raise table.source.error(
            f"has no header, and the columns {listed(list(map(int, left)))} hold no levels; add a "
            "header, or give their roles with --column ROLE=COLUMN (columns=), as in "
            + (f"zone={left[0]}" if len(numeric) < 2 else f"x={numeric[0]} and y={numeric[1]}")
        )
    return found


def _coordinates(unused: list[str]) -> list[dict[str, str]]:
    """Columns whose names differ only in their axis, such as robot_x and robot_y."""
    axis_of = {"x": "x", "y": "y", "z": "z"}
    axis_of |= {word: role for role in ("longitude", "latitude") for word in names.ROLES[role]}
    groups: dict[tuple[str, ...], dict[str, str]] = {}
    for name in unused:
        words = names.words_of(name)
        for word in axis_of.keys() & words:
            groups.setdefault(tuple(w for w in words if w != word), {})[axis_of[word]] = name
    return [g for g in groups.values() if {*g} >= {"x", "y"} or {*g} >= {"longitude", "latitude"}]


def _zone_candidates(table: Table, unused: list[str]) -> list[str]:
    """The likeliest first. Scans are taken one place after another, so a zone seldom changes."""

    def rank(name: str) -> tuple[bool, bool, float]:
        column = as_text(table[name])
        changes = np.count_nonzero(np.diff(column.codes)) / len(column.values)
        return len(column.values) == len(table), not names.has_word(_ZONE_WORD, name), changes

    def is_possible(name: str) -> bool:
        count = len(as_text(table[name]).values)
        is_id = count < len(table) and re.search("(?i)id$|unnamed|^row$", name)
        is_other = (names.names_no_ap(name) and not is_id) or all_match(table, name, _TIME)
        fits = names.has_word(_ZONE_WORD, name) or not is_other
        return count > 1 and fits and not names.has_word(_NO_ZONE_WORD, name)

    return sorted(filter(is_possible, unused), key=rank)


def _are_labels(table: Table, name: str) -> bool:
    column = table[name]
    repeats = isinstance(column, Text) and len(column.values) < np.sum(column.codes >= 0)
    is_id = names.names_no_ap(name) and not names.has_word(_ZONE_WORD, name)
    return bool(repeats) and not is_id and not numeric_columns(table, [name])


def all_match(table: Table, name: str, pattern: re.Pattern[str]) -> bool:
    cells = as_text(table[name][np.arange(min(len(table), 100))]).values
    cells = [cell for cell in cells if not names.is_placeholder(cell)]
    return bool(cells) and all(pattern.fullmatch(cell.strip()) for cell in cells)


def numeric_columns(table: Table, candidates: Sequence[str]) -> dict[str, Array]:
    """The numbers of each column that has mostly numbers, or a word for unheard beside levels."""
    found = {}
    for name in candidates:
        values, unreadable = small_numbers(table[name])
        numbers = values[np.isfinite(values)]
        if unreadable is None or unreadable.sum() <= len(numbers) or are_levels(numbers):
            found[name] = numbers
    return found


def are_levels(values: Array) -> bool:
    """They may include one positive marker for unheard."""
    positive = values[values > 0]
    if len(positive) and positive.min() == positive.max():
        values = values[values <= 0]
    weak = np.count_nonzero(values <= _WEAK_ENOUGH)
    return bool(len(values) and 2 * weak >= len(values) and np.mean(values > 0) < 0.1)


def _are_whole(values: Array) -> bool:
    return not (values % 1).any()


def _count_rows(values: Array) -> bool:
    return len(values) > 4 and bool((np.diff(values) == 1).all())
