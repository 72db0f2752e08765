"""Each row's labels: where, when and with which device it was taken."""

from collections.abc import Mapping
from shlex import quote
from typing import Any

import numpy as np

from fastloc.base.arrays import Doubles
from fastloc.base.text import listed
from fastloc.survey.readers.tables import cells, times, units
from fastloc.survey.readers.tables.table import Column, Table, Text

AXES = ("x", "y", "z")


def parse_labels(table: Table, roles: Mapping[str, str]) -> tuple[dict[str, Column], bool]:
    """The labels by role, and whether x and y are degrees of longitude and latitude."""
    labels: dict[str, Column] = {
        role: cells.names(table, roles[role])
        for role in ("zone", "building", "device")
        if role in roles
    }
    position, degrees = _position(table, roles)
    labels |= dict(zip(AXES, position, strict=False))
    if "floor" in roles:
        labels["floor"] = cells.floors(table, roles["floor"])
    if name := roles.get("heading"):
        labels["heading"] = units.in_degrees(cells.headings(table, name), name, table.source)
    if (time := times.seconds(table, roles.get("time"), roles.get("date"))) is not None:
        labels["time"] = time
    return labels, degrees


def survey_fields(labels: Mapping[str, Column]) -> dict[str, Any]:
    """The labels as `Survey` takes them."""
    fields = {
        role: column.map(str, None, object) if isinstance(column, Text) else column
        for role, column in labels.items()
    }
    axes = [fields.pop(axis) for axis in AXES if axis in fields]
    return fields | {"position": np.column_stack(axes) if axes else None}


def _position(table: Table, roles: Mapping[str, str]) -> tuple[list[Doubles], bool]:
    axes = [role for role in ("x", "longitude", "y", "latitude") if role in roles]
    if not axes:
        return [], False
    names = [roles[axis] for axis in (*axes, "z") if axis in roles]
    if axes not in (["x", "y"], ["longitude", "latitude"]):
        is_class = axes == ["y"] and "zone" not in roles  # as in scikit-learn's X and y
        cure = quote(f"zone={names[0]}") if is_class else f"{axes[0]}="
        raise table.source.error(
            f"a position needs x and y, or longitude and latitude, and there is only "
            f"{listed(names[: len(axes)])}; name both with --column ROLE=COLUMN, or else read it "
            f"with --column {cure} (columns=)"
        )
    position = np.array([cells.numbers(table, name) for name in names])
    at_zero = (position[:2] == 0).all(axis=0)
    others = position[:2, ~at_zero]
    is_far = others.size > 2 and np.ptp(others, axis=1).max() < 1e-2 * np.abs(others).max()
    if axes[0] == "longitude" and is_far:
        table.source.notes.count("Left out positions at 0, 0, which is no GPS fix", at_zero.sum())
        position[:, at_zero] = np.nan
    gaps = np.isnan(position)
    broken = (gaps[0] != gaps[1]) | np.isinf(position).any(axis=0)
    if not gaps[-1].all():
        broken |= gaps[-1] & ~gaps[0]
    if broken.any():
        raise table.error("a coordinate is missing; give all of them or none", broken.argmax())
    degrees = _are_degrees(table, position[:2, ~gaps[0]], axes[0], names[:2])
    return [
        values if degrees and at < 2 else units.in_metres(values, name, table.source)
        for at, (name, values) in enumerate(zip(names, position, strict=True))
    ], degrees


def _are_degrees(table: Table, points: Doubles, axis: str, names: list[str]) -> bool:
    options = table.source.options
    if not points.size or options.get("position_unit"):
        return False
    stated = axis in {*(options.get("columns") or ()), *table.roles} or options.get("as_is")
    across_180 = points[0] + 360 * (points[0] < 0)
    longitudes = min(np.ptp(points[0]), np.ptp(across_180))
    extent = max(longitudes, np.ptp(points[1]))
    on_the_globe = bool((np.abs(points.T) <= (180, 90)).all())
    if axis == "x":
        if on_the_globe and 0 < extent < 0.005 and np.abs(points).max() > 1 and not stated:
            raise table.source.error(
                f"{listed(names)} span so little that they look like degrees; give them the roles "
                "longitude and latitude, or x and y, with --column ROLE=COLUMN (columns=)"
            )
        return False
    # A building is far less than a degree across.
    degrees = on_the_globe and (
        stated or extent < 1 or not np.allclose(points.round(3), points, 0, 1e-9)
    )
    reading = "degrees" if degrees else "too far apart or out of range for degrees, so metres"
    table.source.notes.say(f"Positions: {listed(names)} are {reading}.")
    return bool(degrees)
