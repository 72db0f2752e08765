"""Which rows of a long table make one scan."""

from collections.abc import Iterable, Mapping

import numpy as np

from fastloc.base.arrays import Array, Bools, Doubles, Indices
from fastloc.base.text import quoted
from fastloc.survey.places import group_rows
from fastloc.survey.readers.tables import cells, guesses
from fastloc.survey.readers.tables.labels import AXES
from fastloc.survey.readers.tables.names import columns_for
from fastloc.survey.readers.tables.table import Column, Table, Text, as_text, is_gap

_LONGEST_PAUSE = 1.5  # seconds between two readings of one scan
_RARE = 0.15  # of the readings; up to here, a repeated AP is a duplicate and not a new scan


def group_into_scans(
    table: Table, roles: Mapping[str, str], labels: Mapping[str, Column]
) -> tuple[Indices, dict[str, Column]]:
    """Each row's scan, and each scan's labels."""
    places = {role: _comparable(column) for role, column in labels.items() if role != "time"}
    ids = roles.get("scan") or ("time" not in labels and guesses.scan_id(table, roles["ap"]))
    stated = "scan" in table.roles or "scan" in (table.source.options.get("columns") or ())
    if ids and (stated or len(as_text(table[ids]).values) < len(table)):
        scans = _by_id(table, ids, places, labels)
    else:  # a BSSID may be listed once for each of its network names
        names = {roles["ap"], *columns_for("ap", table.columns)}
        aps = _groups([_comparable(table[name]) for name in names], table)
        places = {role: places[role][_last_written(labels[role])] for role in places}
        time = np.asarray(labels.get("time", np.nan))
        has_time = not np.isnan(time).all()
        scans = (
            _by_time(table, aps, places, time) if has_time else _by_order(table, roles, aps, places)
        )
    return scans, {role: column[_first_rows(scans, column)] for role, column in labels.items()}


def _by_id(
    table: Table, name: str, places: Mapping[str, Array], labels: Mapping[str, Column]
) -> Indices:
    ids = cells.names(table, name)
    if (blank := is_gap(ids)).any():
        raise table.error(f"{quoted(name)} is blank; give every row its scan", blank.argmax())
    scans = _in_order(ids.codes)
    for role, column in places.items():
        firsts = _first_rows(scans, labels[role])[scans]
        clashes = np.flatnonzero((column != column[firsts]) & ~is_gap(labels[role]))
        if not len(clashes):
            continue
        by_place = _groups([scans, *places.values()], table)
        mostly = 2 * len(np.unique(scans[clashes])) > scans.max() + 1
        if mostly and scans.any() and 2 * by_place.max() < len(table):
            table.source.notes.say(f"Scans: {quoted(name)} starts again at each place.")
            return by_place
        if mostly and role in (*AXES, "heading"):  # the device moved during each scan
            continue
        row = clashes[0]
        values = (as_text(labels[role][np.array([at])]).values[0] for at in (firsts[row], row))
        raise table.error(
            f"scan {quoted(table.cell(name, row))} has both {' and '.join(map(quoted, values))} "
            f"as its {role}; correct one, or give each scan its own id",
            row,
        )
    return scans


def _by_order(
    table: Table, roles: Mapping[str, str], aps: Indices, places: Mapping[str, Array]
) -> Indices:
    runs = np.cumsum(np.diff(_groups(places.values(), table), prepend=0) != 0)
    table.source.notes.say("Scans: consecutive readings at one place, until an AP repeats.")
    pauses = np.where(np.diff(runs, prepend=0), np.inf, 0)
    scans = _cut(aps, pauses, table)
    names, levels = as_text(table[roles["ap"]]), cells.small_numbers(table[roles["rssi"]])[0]
    steps = np.diff(levels, prepend=levels[0])
    falls = np.mean((steps < 0) & (np.diff(aps, prepend=0) != 0))
    if falls > 0.5 and np.sum(steps > 0) < 0.8 * scans.max():  # sorted, with some names twice
        return _groups([runs, np.cumsum(steps > 0)], table)
    # Where each scan is sorted by name or by level, a break in that order starts the next.
    for key in np.append(np.argsort(np.argsort(names.values)), 0)[names.codes], -levels:
        if (breaks := np.diff(key, prepend=key[0]) < 0).sum() <= 1.2 * scans.max():
            hinted = _cut(aps, pauses + breaks, table)
            if hinted.max() <= 1.05 * scans.max():
                return hinted
    return scans


def _by_time(table: Table, aps: Indices, places: Mapping[str, Array], time: Doubles) -> Indices:
    """Loggers stamp each scan, each reading, or only each second or minute."""
    by_time = np.argsort(group_rows(places.get("device"), time, size=len(table)), kind="stable")
    fixed = [
        column
        for role, column in places.items()
        if role not in (*AXES, "heading")
        or np.sum(np.abs(np.diff(column[by_time])) > 0) < 0.6 * (len(table) - 1)
    ]  # a position that changes with each reading cannot tell scans apart
    place = _groups(fixed, table)
    order = np.lexsort((time, place))
    pauses = np.nan_to_num(np.diff(time[order], prepend=np.nan))
    moved = np.diff(place[order], prepend=0) != 0
    typical, long = np.percentile(pauses[~moved], (50, 90)) if not moved.all() else (0, 0)
    is_stamped_by_scan = np.all((pauses[~moved] == 0) | (pauses[~moved] > _LONGEST_PAUSE))
    pauses[moved | (pauses > max(_LONGEST_PAUSE, 3 * typical, long / 4))] = np.inf
    aps = aps[order]
    repeats = _repeat_number(_groups([np.cumsum(pauses > 0), aps], table))
    duplicates = repeats > 0
    # If several scans share a time, nearly every AP repeats. Otherwise, repeats are duplicates.
    some_repeat = np.sum(repeats == 1) < 0.7 * np.sum(repeats == 0)
    if duplicates.mean() <= _RARE or (is_stamped_by_scan and some_repeat):
        aps = np.where(duplicates, aps.max() + 1 + np.arange(len(aps)), aps)
    table.source.notes.say("Scans: readings close in time and at one place, until an AP repeats.")
    scans = np.empty(len(table), np.int64)
    scans[order] = _cut(aps, pauses, table)
    return _in_order(scans)


def _cut(aps: Indices, pauses: Doubles, table: Table) -> Indices:
    """Number the scans. One ends at an infinite pause, or at the longest before an AP repeats."""
    size = len(aps)
    runs = np.cumsum(np.isinf(pauses))
    key = _groups([runs, aps], table)
    by_key = np.argsort(key, kind="stable")
    again = np.diff(key[by_key]) == 0
    if again.any() and np.mean(np.diff(by_key)[again] == 1) > 0.9 and key.max() > runs.max():
        return _groups([runs, _repeat_number(key)], table)  # the rows are sorted by AP
    following, previous = np.full((2, size), size)
    following[by_key[:-1][again]], previous[by_key[1:][again]] = (
        by_key[1:][again],
        by_key[:-1][again],
    )
    first_repeat = np.minimum.accumulate(following[::-1])[::-1]
    starts: Bools = np.isinf(pauses)
    start = 0
    while (repeat := first_repeat[start]) < size:
        start = repeat - pauses[repeat : previous[repeat] : -1].argmax()
        starts[start] = True
    return np.cumsum(starts) - int(starts[0])


def _last_written(column: Column) -> Indices:
    """For each row, the latest with a value. Some files label only a scan's first reading."""
    return np.maximum.accumulate(np.where(is_gap(column), 0, np.arange(len(column))))


def _repeat_number(groups: Indices) -> Indices:
    """How many earlier rows are in each row's group."""
    order = np.argsort(groups, kind="stable")
    numbers = np.empty(len(groups), np.int64)
    numbers[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return numbers


def _comparable(column: Column) -> Array:
    if isinstance(column, Text):
        return column.renamed(lambda name: " ".join(name.lower().split())).codes
    return column


def _groups(columns: Iterable[Array], table: Table) -> Indices:
    """Number the distinct rows of these columns in the order in which they first appear."""
    return _in_order(group_rows(*columns, size=len(table)))


def _in_order(groups: Indices) -> Indices:
    numbers: Indices = np.argsort(np.argsort(_first_rows(groups)))
    return numbers[groups]


def _first_rows(groups: Indices, column: Column | None = None) -> Indices:
    """The first row of each group or, given a column, the first in which it has a value."""
    rows = np.arange(len(groups))
    firsts = np.full(groups.max() + 1, 2 * len(rows))
    np.minimum.at(firsts, groups, rows if column is None else rows + len(rows) * is_gap(column))
    return firsts % len(rows)
