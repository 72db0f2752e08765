"""The units of levels, positions and headings."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from fastloc.base.arrays import Array, Doubles
from fastloc.base.errors import InputError
from fastloc.base.limits import STRONGEST_DBM, WEAKEST_DBM
from fastloc.base.text import quoted
from fastloc.survey.readers.source import Source
from fastloc.survey.readers.tables.names import unit_of


class Scale(NamedTuple):
    meaning: str
    lowest: float
    highest: float
    to_dbm: Callable[[Array], Array]


SCALES = {
    "dbm": Scale("dBm", WEAKEST_DBM, STRONGEST_DBM, lambda level: level),
    "nmcli": Scale("nmcli percent, 0.6 q - 100 dBm", 0, 100, lambda q: np.round(0.6 * q - 100)),
    "netsh": Scale("netsh percent, q / 2 - 100 dBm", 0, 200, lambda q: q / 2 - 100),
    "iwlist": Scale("iwlist quality, q - 110 dBm", 0, 110, lambda q: q - 110),
    "negated": Scale("dBm without the minus sign", 0, 150, lambda level: -level),
}
DEGREES_PER_UNIT = {"degrees": 1.0, "radians": 180 / math.pi, "quarters": 90.0, "eighths": 45.0}

_LENGTHS = {
    1.0: "m metres meters",
    0.01: "cm centimetres centimeters",
    0.001: "mm millimetres millimeters",
    1000.0: "km",
    0.0254: "in inch inches",
    0.3048: "ft feet foot",
    0.9144: "yd yards",
}
_METRES_PER_UNIT = {name: size for size, names in _LENGTHS.items() for name in names.split()}
_SIZELESS = ("px", "pixel", "pixels", "cells", "tiles", "grid", "steps")


def metres_per_unit(unit: str | float) -> float:
    with suppress(TypeError, ValueError):
        if 0 < (size := _METRES_PER_UNIT.get(str(unit).lower()) or float(unit)) < math.inf:
            return size
    raise InputError(
        f"there is no position unit {unit!r}; choose from m, cm, mm, km, in, ft and yd, "
        "or give the size of one unit in metres"
    )


def in_metres(values: Doubles, name: str, source: Source) -> Doubles:
    unit = source.options.get("position_unit") or unit_of(name)
    if unit in _SIZELESS:
        raise source.error(
            f"{quoted(name)} is in {unit}; give the size of one in metres, as in "
            "--position-unit 0.05 (position_unit=)"
        )
    is_length = unit in _METRES_PER_UNIT or source.options.get("position_unit")
    if (size := metres_per_unit(unit) if is_length else 1) != 1:
        source.notes.say(f"Converted {quoted(name)} to metres, at {size:g} m a unit.")
    return values * size


def in_degrees(values: Doubles, name: str, source: Source) -> Doubles:
    named = {"rad": "radians", "radians": "radians", "deg": "degrees", "degrees": "degrees"}
    unit = source.options.get("heading_unit") or named.get(unit_of(name))
    if unit is None and not source.options.get("as_is"):
        _refuse_small_headings(values, name, source)
    if unit not in (None, "degrees"):
        source.notes.say(f"Converted {quoted(name)} from {unit} to degrees.")
    return values * DEGREES_PER_UNIT[unit or "degrees"]


def _refuse_small_headings(values: Doubles, name: str, source: Source) -> None:
    """Nobody surveys several directions that all lie within 8° of north."""
    if np.fmax.reduce(np.abs(values), initial=0) > 8:
        return
    distinct = np.unique(values[~np.isnan(values)])
    if len(distinct) > 1:
        codes = "quarters" if np.ptp(distinct) <= 3 else "eighths"
        likely = "radians" if (distinct % 1).any() else codes
        raise source.error(
            f"the headings in {quoted(name)} run only from {distinct[0]:g} to {distinct[-1]:g}; "
            f"name their unit, which is probably --heading-unit {likely} (heading_unit=); "
            "the units are degrees, radians, and quarters or eighths of a turn"
        )
