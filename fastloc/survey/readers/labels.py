"""The step that every table ends in: its label columns parsed, and joined to its readings."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fastloc.base.arrays import Doubles, Labels, SparseRows
from fastloc.base.text import listed, quoted
from fastloc.survey.readers import cells, times
from fastloc.survey.readers.roles import METRES_PER_UNIT, unit_of
from fastloc.survey.readers.table import TEXT, Table
from fastloc.survey.survey import Survey

_NAMES = ("zone", "building", "device")
_COMPASS = {
    point: str(45 * at) for at, point in enumerate(("n", "ne", "e", "se", "s", "sw", "w", "nw"))
}
_COMPASS |= {"north": "0", "east": "90", "south": "180", "west": "270"}


def place_columns(table: Table, roles: dict[str, str]) -> dict[str, pl.Series]:
    """Each row's labels but its time, by role."""
    found = {role: cells.texts(table, roles[role]) for role in _NAMES if role in roles}
    for role in ("x", "y", "z", "longitude", "latitude"):
        if role in roles:
            found[role] = _coordinates(table, roles[role])
    if "floor" in roles:
        found["floor"] = cells.floors(table, roles["floor"])
    if "heading" in roles:
        found["heading"] = _headings(table, roles["heading"])
    return found


def survey_of(
    table: Table,
    roles: dict[str, str],
    places: dict[str, pl.Series],
    readings: SparseRows,
    aps: Sequence[str],
) -> Survey:
    """`table` and `places` have a row per scan."""
    position, degrees = _position(table, roles, places)
    names = {role: as_objects(places[role]) for role in _NAMES if role in places}
    numbers = {role: places[role].to_numpy() for role in ("heading", "floor") if role in places}
    time = _times(table, roles)
    return Survey(readings, aps, position=position, degrees=degrees, time=time, **names, **numbers)


def as_objects(names: pl.Series) -> Labels:
    """Rows share one string for each name."""
    distinct = names.drop_nulls().unique()
    codes = names.cast(pl.Enum(distinct)).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
    shared: Labels = np.array([*distinct, None], object)[codes]
    return shared


def _coordinates(table: Table, name: str) -> pl.Series:
    values = cells.numbers(table, name)
    if (unit := unit_of(name)) not in METRES_PER_UNIT:
        return values
    table.source.notes.say(f"Converted {quoted(name)} from {unit} to metres.")
    return values * METRES_PER_UNIT[unit]


def _headings(table: Table, name: str) -> pl.Series:
    if table.frame[name].dtype in TEXT:
        spelled = cells.texts(table, name).str.to_lowercase().replace(_COMPASS)
        table = table.with_frame(spelled.to_frame())
    return cells.numbers(
        table, name, cure=", or leave the column out with --column heading= (columns=)"
    )


def _times(table: Table, roles: dict[str, str]) -> Doubles | None:
    found = [roles[role] for role in ("date", "time") if role in roles]
    if len(found) == 2:
        clock = cells.texts(table, found[1]).str.strip_prefix("1899-12-31 ")  # a workbook's day 0
        if clock.str.contains(r"^\d\d?:\d\d").all():
            day = cells.texts(table, found[0]).str.strip_suffix(" 00:00:00")
            table = table.with_frame((day + " " + clock).alias(found[1]).to_frame())
    return times.seconds(table, found[-1]).to_numpy() if found else None


def _position(
    table: Table, roles: dict[str, str], places: dict[str, pl.Series]
) -> tuple[Doubles | None, bool]:
    axes = [role for role in ("x", "longitude", "y", "latitude") if role in places]
    if not axes:
        return None, False
    names = [roles[axis] for axis in axes]
    if axes not in (["x", "y"], ["longitude", "latitude"]):
        raise table.source.error(
            f"a position needs x and y, or longitude and latitude, and there is only "
            f"{listed(names)}; name both with --column ROLE=COLUMN (columns=)"
        )
    position = np.column_stack([places[axis].to_numpy() for axis in (*axes, "z") if axis in places])
    gaps = np.isnan(position)
    broken = (gaps[:, 0] != gaps[:, 1]) | np.isinf(position).any(axis=1)
    if not gaps[:, -1].all():
        broken |= gaps[:, -1] & ~gaps[:, 0]
    if broken.any():
        raise table.error("a coordinate is missing; give all of them or none", int(broken.argmax()))
    return position, _in_degrees(table, position[~gaps[:, 0], :2], axes[0], names)


def _in_degrees(table: Table, points: Doubles, axis: str, names: list[str]) -> bool:
    if not len(points):
        return False
    asked = axis in (table.source.options.get("columns") or {})
    extent = max(np.ptp(points[:, 0]), np.ptp(points[:, 1]))
    on_the_globe = bool((np.abs(points) <= (180, 90)).all()) if axis != "x" or extent < 1 else False
    if axis == "x":
        if on_the_globe and 0 < extent < 0.005 and np.abs(points).max() > 1 and not asked:
            raise table.source.error(
                f"{listed(names)} span so little that they look like degrees; give them the roles "
                "longitude and latitude, or x and y, with --column ROLE=COLUMN (columns=)"
            )
        return False
    # A building is far less than a degree across.
    degrees = on_the_globe and (
        asked or extent < 1 or not np.allclose(points.round(3), points, 0, 1e-9)
    )
    reading = "degrees" if degrees else "too far apart or out of range for degrees, so metres"
    table.source.notes.say(f"Positions: {listed(names)} are {reading}.")
    return bool(degrees)
