"""Tables with a row per reading."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from fastloc.base import limits
from fastloc.base.arrays import Indices, SparseRows
from fastloc.base.text import quoted
from fastloc.survey.readers import cells, labels
from fastloc.survey.readers.levels import Levels
from fastloc.survey.readers.scans import number_aps
from fastloc.survey.readers.table import Table
from fastloc.survey.survey import Survey


def long_survey(table: Table, roles: dict[str, str]) -> Survey:
    """A row with neither AP nor level stands for a scan that heard nothing."""
    aps, ap_of_row = _aps(table, roles["ap"])
    levels = Levels(table.source).heard(table, [roles["rssi"]], long=True)
    heard, dbm = levels.rows, levels.values
    if (nameless := ap_of_row[heard] < 0).any():
        raise table.error("has a level but no AP; name it or remove the row", heard[nameless][0])
    table.source.notes.count(
        "Dropped readings without a level", (ap_of_row >= 0).sum() - len(heard)
    )
    places = labels.place_columns(table, roles)
    scan_of_row = _find_scans(table, roles, places, ap_of_row)
    firsts = _first_rows(scan_of_row)
    if len(firsts) == len(heard) > 20 and len(aps) > 1 and "scan" not in roles:
        raise table.source.error(
            "nothing shows which readings make one scan; name the column that does with "
            "--column scan=COLUMN (columns=)"
        )
    readings = SparseRows.from_cells(
        scan_of_row[heard], ap_of_row[heard], dbm, (len(firsts), len(aps))
    )
    table.source.notes.count(
        "Averaged repeats of an AP in a scan", len(heard) - len(readings.values)
    )
    places = {role: _per_scan(column, scan_of_row, firsts) for role, column in places.items()}
    return labels.survey_of(table.take(firsts), roles, places, readings, aps)


def _aps(table: Table, name: str) -> tuple[list[str], Indices]:
    """The APs, and each row's index among them or -1."""
    kind = table.frame[name].dtype
    declared = kind.categories.to_list() if isinstance(kind, pl.Enum) else []
    spellings = cells.texts(table, name)
    distinct = spellings.drop_nulls().unique(maintain_order=True)
    if len(distinct) > limits.MAX_APS:
        raise table.source.error(f"has over {limits.MAX_APS:,} APs; keep fewer")
    aps, column_of = number_aps(distinct, declared)
    codes = spellings.cast(pl.Enum(distinct)).to_physical().cast(pl.Int64).fill_null(-1)
    return aps, np.array([*map(column_of.__getitem__, distinct), -1])[codes.to_numpy()]


def _find_scans(
    table: Table, roles: dict[str, str], places: dict[str, pl.Series], ap_of_row: Indices
) -> Indices:
    notes = table.source.notes
    if "scan" in roles:
        return _by_id(table, roles["scan"], places)
    clock = [table.frame[roles[role]] for role in ("date", "time") if role in roles]
    if clock:
        scan_of_row = _groups([*clock, *places.values()], table)
        if scan_of_row.max() + 1 < 0.8 * len(scan_of_row) or ap_of_row.max() < 1:
            notes.say("Scans: the readings that share a time and a place.")
            return scan_of_row
    notes.say("Scans: consecutive readings at one place, until an AP repeats.")
    scans, seen, scan, last_place = [], set[int](), -1, -1
    for ap, place in zip(ap_of_row.tolist(), _groups(places.values(), table).tolist(), strict=True):
        if ap in seen or place != last_place:
            seen, scan, last_place = set(), scan + 1, place
        seen.add(ap)
        scans.append(scan)
    return np.array(scans)


def _by_id(table: Table, name: str, places: dict[str, pl.Series]) -> Indices:
    ids = table.frame[name]
    ids = ids.str.strip_chars() if ids.dtype == pl.String else ids
    if ids.has_nulls():
        raise table.error(
            f"{quoted(name)} is blank; give every row its scan", ids.is_null().arg_true()[0]
        )
    scan_of_row = _groups([ids], table)
    firsts = _first_rows(scan_of_row)
    for role, column in places.items():
        agreed = _per_scan(column, scan_of_row, firsts).gather(scan_of_row)
        if role == "zone":
            column, agreed = _folded(column), _folded(agreed)
        clashes = (column != agreed).arg_true().to_numpy()
        if not len(clashes):
            continue
        by_place = _groups([ids, *places.values()], table)
        restarts = len(firsts) > 1 and 2 * len(np.unique(scan_of_row[clashes])) > len(firsts)
        if restarts and 2 * by_place.max() < len(by_place):
            table.source.notes.say(f"Scans: {quoted(name)} starts again at each place.")
            return by_place
        row = int(clashes[0])
        raise table.error(
            f"scan {quoted(ids[row])} has both {quoted(agreed[row])} and {quoted(column[row])} as "
            f"its {role}; correct one, or give each scan its own id",
            row,
        )
    return scan_of_row


def _folded(names: pl.Series) -> pl.Series:
    distinct = names.drop_nulls().unique()
    return names.replace({name: " ".join(name.lower().split()) for name in distinct})


def _groups(columns: Iterable[pl.Series], table: Table) -> Indices:
    """Numbers the distinct rows of these columns in the order in which they first appear."""
    keys = pl.DataFrame([column.alias(str(at)) for at, column in enumerate(columns)])
    if not keys.width:
        return np.zeros(table.frame.height, np.int64)
    first = (
        keys.with_row_index().select(pl.first("index").over(keys.columns)).to_series().to_numpy()
    )
    groups: Indices = (np.cumsum(first == np.arange(len(first))) - 1)[first]
    return groups


def _first_rows(groups: Indices) -> Indices:
    return np.flatnonzero(np.diff(np.maximum.accumulate(groups), prepend=-1))


def _per_scan(column: pl.Series, scan_of_row: Indices, firsts: Indices) -> pl.Series:
    """Each scan's first value that is not blank."""
    if column.has_nulls():
        filled = column.is_not_null().arg_true().to_numpy()
        scans, first = np.unique(scan_of_row[filled], return_index=True)
        firsts = firsts.copy()
        firsts[scans] = filled[first]
    return column.gather(firsts)
