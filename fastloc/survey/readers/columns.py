"""Which column holds what: by the caller's word first, then by name, then by content."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np
import polars as pl

from fastloc.survey.readers.cells import try_numbers
from fastloc.survey.readers.options import Column
from fastloc.survey.readers.roles import MAC, ROLES, names_an_ap, names_no_ap, plain
from fastloc.survey.readers.scales import ASK_FOR_SCALE
from fastloc.survey.readers.source import listed, quoted
from fastloc.survey.readers.table import Table

_LONG_ONLY = ("ap", "rssi")
_WEAK_ENOUGH = -20  # most of an AP's levels are below this, and most other quantities are not
_NAME_THEM = "with --column ROLE=COLUMN (columns=)"


class Layout(NamedTuple):
    roles: dict[str, str]  # the column of each role
    aps: list[str]  # the columns of levels, in a wide table

    @property
    def is_long(self) -> bool:
        return "ap" in self.roles


def find_layout(table: Table) -> Layout:
    names = table.frame.columns
    chosen = {
        role: _resolve(table, wanted)
        for role, wanted in (table.source.options.get("columns") or {}).items()
    }
    taken = {name for columns in chosen.values() for name in columns}
    free = [name for name in names if name not in taken]
    roles = {role: columns[0] for role, columns in chosen.items() if columns and role in ROLES}
    roles |= _by_name(table, free, chosen)
    free = [name for name in free if name not in roles.values()]
    aps = [] if "ap" in roles else chosen.get("aps") or _ap_columns(table, free)
    free = (
        [name for name in free if name not in set(aps)]
        if len(free) > len(aps) or "aps" in chosen
        else []
    )
    if not table.named:
        aps = _guess_unnamed(table, free, aps, roles, asked=bool(chosen))
    elif not {"zone", "x", "longitude"} & {*roles, *chosen}:
        words = [name for name in free if not names_no_ap(name) and _repeats_words(table, name)]
        roles |= {"zone": words[0]} if len(words) == 1 else {}
    if not aps and not ("ap" in roles and "rssi" in roles):
        raise _no_levels(table, free)
    layout = Layout(roles, aps)
    _report(table, layout)
    return layout


def _resolve(table: Table, wanted: Column | Sequence[Column] | None) -> list[str]:
    """The columns meant by a name, a number counted from 1, a pattern, or a list of those."""
    names = table.frame.columns
    if wanted is None or wanted == "":
        return []
    if isinstance(wanted, list | tuple | range):
        return list(dict.fromkeys(name for one in wanted for name in _resolve(table, one)))
    text = str(wanted).strip()
    if isinstance(wanted, str) and text in names:
        return [text]
    if text.isdecimal() and 1 <= int(text) <= len(names):
        return [names[int(text) - 1]]
    found = [name for name in names if name.lower() == text.lower()]
    found = found or [name for name in names if fnmatchcase(name.lower(), text.lower())]
    if not found:
        raise table.source.error(f"has no column {quoted(wanted)}; choose from {listed(names)}")
    return found


def _by_name(table: Table, free: list[str], chosen: dict[str, list[str]]) -> dict[str, str]:
    called: dict[str, list[str]] = {}
    for name in free:
        called.setdefault(plain(name), []).append(name)
    has = [role in chosen or any(alias in called for alias in ROLES[role]) for role in _LONG_ONLY]
    is_long = (
        all(has) and "aps" not in chosen and ("ap" in chosen or not any(map(names_an_ap, free)))
    )
    roles = {}
    for role, aliases in ROLES.items():
        if role not in chosen and (is_long or role not in _LONG_ONLY):
            found = next((called.pop(alias) for alias in aliases if alias in called), [])
            if len(found) > 1 and not table.frame[found[0]].equals(table.frame[found[1]]):
                raise table.source.error(
                    f"the columns {listed(found)} both give the {role}; choose one by number {_NAME_THEM}"
                )
            roles |= {role: found[0]} if found else {}
    in_degrees = {"longitude", "latitude"}
    has_xy = {"x", "y"} <= {*roles, *chosen} and not in_degrees & set(chosen)
    unused = in_degrees if has_xy else {"x", "y"} if in_degrees <= {*roles, *chosen} else set()
    return {role: name for role, name in roles.items() if role not in unused}


def _ap_columns(table: Table, free: list[str]) -> list[str]:
    named = set(filter(names_an_ap, free))
    unknown = {
        name: _values(table, name) for name in free if name not in named and not names_no_ap(name)
    }
    numeric = {name: values for name, values in unknown.items() if values is not None}
    heard = {name: v[(v != 100) & (v != 0)] for name, v in numeric.items()}
    levels = {
        name
        for name, v in heard.items()
        if len(v) and np.median(v) <= _WEAK_ENOUGH and np.mean(v > 0) < 0.1
    }
    if not named and not levels:  # all unheard, or on a scale that the caller has named
        on_scale = table.source.options.get("scale") or not any(map(len, heard.values()))
        return list(numeric) if on_scale else []
    # Among APs in whole dBm, a column of fractions is a coordinate or another sensor.
    fractional = {name for name in levels if np.mean(heard[name] % 1 != 0) > 0.5}
    others = [name for name in free if name in named] or list(levels - fractional)
    if (
        fractional
        and len(others) >= len(fractional)
        and all(_is_whole(table, name) for name in others[:8])
    ):
        levels -= fractional
    silent = {name for name, v in numeric.items() if (v == 100).all() and (len(v) or not named)}
    return [name for name in free if name in named or name in levels or name in silent]


def _values(table: Table, name: str) -> "np.ndarray | None":
    """A column's numbers, if it has more of them than of words."""
    column = table.frame[name]
    if column.dtype.is_numeric():
        numbers = column.drop_nulls().to_numpy()
        return numbers[np.isfinite(numbers)]
    if column.dtype not in (pl.String, pl.Null):
        return None
    values, unreadable = try_numbers(table, column)
    numbers = values.drop_nulls().to_numpy()
    is_marker = len(numbers) and numbers.max() < 0 and column.gather(unreadable).n_unique() == 1
    return numbers[np.isfinite(numbers)] if len(unreadable) <= len(numbers) or is_marker else None


def _is_whole(table: Table, name: str) -> bool:
    values = _values(table, name)
    return values is not None and not (values % 1).any()


def _repeats_words(table: Table, name: str) -> bool:
    column = table.frame[name]
    is_text = column.dtype in (pl.String, pl.Categorical, pl.Enum) and _values(table, name) is None
    return is_text and 1 < column.drop_nulls().n_unique() < column.count()


def _matches(table: Table, name: str, pattern: str) -> bool:
    cells = table.frame[name].drop_nulls().head(100).cast(pl.String).str.strip_chars()
    return len(cells) > 0 and cells.str.contains(pattern).all()


def _guess_unnamed(
    table: Table, free: list[str], aps: list[str], roles: dict[str, str], asked: bool
) -> list[str]:
    """Add the roles that content alone settles, and return the APs that are left."""
    free = [name for name in free if table.frame[name].count()]
    shapes = {"time": r"^(1\d{9}(\d{3})*(\.\d+)?$|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ T]|$))"}
    if len(aps) == 1:
        shapes["ap"] = rf"^{MAC}$|^(?i:w?ap)[-_ ]?\d+$"
    for role, shape in shapes.items():
        found = [name for name in free if role not in roles and _matches(table, name, shape)]
        if len(found) == 1:
            roles[role] = found[0]
            free.remove(found[0])
    if "ap" in roles and "rssi" not in roles:
        levels = aps or _ap_columns(table, free)
        if len(levels) == 1:
            roles["rssi"], aps = levels[0], []
    if asked or not (aps or "rssi" in roles):
        return aps
    if "ap" in roles and "time" not in roles and free and _is_whole(table, free[0]):
        roles["scan"] = free.pop(0)
    numeric = [name for name in free if _values(table, name) is not None]
    words = [name for name in free if name not in numeric]
    if len(free) == 1 and (
        words or (_is_whole(table, free[0]) and not _counts_rows(table, free[0]))
    ):
        roles["zone"] = free[0]
    elif (
        len(numeric) == 2
        and len(words) <= 1
        and int(numeric[1]) == int(numeric[0]) + 1
        and not _counts_rows(table, numeric[0])
    ):
        roles |= dict(zip(("x", "y", "zone"), numeric + words, strict=False))
    elif len(numeric) == 1 and len(words) <= 1 and _counts_rows(table, numeric[0]):
        roles |= dict(zip(("zone",), words, strict=False))
    elif free:
        raise table.source.error(
            f"has no header, and the columns {listed(list(map(int, free)))} hold no levels; "
            f"add a header, or give their roles {_NAME_THEM}"
        )
    return aps


def _counts_rows(table: Table, name: str) -> bool:
    values = _values(table, name)
    return values is not None and len(values) > 4 and bool((np.diff(values) == 1).all())


def _no_levels(table: Table, free: list[str]) -> Exception:
    numeric = [name for name in free if not names_no_ap(name) and _values(table, name) is not None]
    if len(numeric) > 1 and not table.source.options.get("scale"):
        return table.source.error(ASK_FOR_SCALE)
    return table.source.error(
        f"none of the columns {listed(table.frame.columns)} holds Wi-Fi levels; if some do, give "
        f"them the role aps, or ap and rssi, {_NAME_THEM}"
    )


def _report(table: Table, layout: Layout) -> None:
    notes = table.source.notes
    used = {*layout.aps, *layout.roles.values()}
    if layout.aps:
        notes.say(f"APs: {len(layout.aps):,} columns ({listed(layout.aps)}).")
    if layout.roles:
        taken = ", ".join(f"{role} from {quoted(name)}" for role, name in layout.roles.items())
        notes.say(f"Columns: {taken}.")
    if ignored := [name for name in table.frame.columns if name not in used]:
        notes.say(
            f"Ignored columns: {', '.join(map(quoted, ignored[:40]))}{', ...' * (len(ignored) > 40)}."
        )
