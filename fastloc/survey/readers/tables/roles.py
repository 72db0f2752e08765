"""Which column holds what. The caller decides first, then the format, then names and content."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np

from fastloc.base.text import listed, quoted
from fastloc.survey.readers.options import ColumnKey
from fastloc.survey.readers.tables import guesses
from fastloc.survey.readers.tables.long import ap_properties, reading_roles
from fastloc.survey.readers.tables.names import ROLES, alias_in, plain, role_of
from fastloc.survey.readers.tables.table import Table, as_text, is_gap

_LONG = {"ap", "rssi"}
_METRES = {"x", "y"}
_DEGREES = {"longitude", "latitude"}
_MOST_LISTED = 40


class Schema(NamedTuple):
    roles: dict[str, str]  # the column of each role; a long table has ap and rssi
    aps: list[str]  # the columns of levels in a wide table, in its order
    nested: dict[str, dict[str, str]]  # the roles in each nested table of readings


def find_schema(table: Table) -> Schema:
    wanted = table.source.options.get("columns") or {}
    chosen = {role: _resolve(table, role, keys) for role, keys in wanted.items()}
    free = list(table.columns)
    while not table.named and free[1:] and is_gap(table[free[-1]]).all():
        free.pop()  # each line ends with a separator
    roles = _stated_roles(table, chosen)
    free = _without(free, roles.values(), *chosen.values())
    nested = {}
    for name, (part, _) in table.nested.items():
        stated = _stated_roles(part, chosen)
        found = reading_roles(part, _without(part.columns, *chosen.values()), stated)
        if len(found) == 2 and name not in chosen.get("ignore", ()):
            nested[name] = found
    aps = [name for name in table.columns if name in chosen.get("aps", ())]
    if not (nested or aps or any(role in chosen and role not in roles for role in _LONG)):
        roles |= reading_roles(table, free, roles)
    if len(half := _LONG & roles.keys()) == 1:
        raise table.source.error(
            f"a long table needs the roles ap and rssi, and has only {half.pop()}; name both with "
            "--column ROLE=COLUMN (columns=)"
        )
    usable = _without(free, roles.values())
    if "ap" in roles:
        usable = _without(usable, ap_properties(table, roles["ap"], usable))
    roles |= _roles_by_name(table, usable, {*chosen, *roles})
    if "ap" not in roles and "aps" not in chosen:
        aps = guesses.aps(table, _without(usable, roles.values()))
    unused = _without(usable, roles.values(), aps)
    if not (aps or nested or "ap" in roles):
        raise table.source.error(guesses.why_no_levels(table, unused))
    roles |= guesses.roles(table, unused, "ap" in roles, {*chosen, *roles})
    if not roles.keys() & guesses.PLACE:
        table.source.notes.label_advice += guesses.label_advice(
            table, _without(unused, roles.values())
        )
    schema = Schema(roles, aps, nested)
    _report(table, schema, _without(free, roles.values(), aps))
    return schema


def _roles_by_name(table: Table, free: Sequence[str], settled: set[str]) -> dict[str, str]:
    called: dict[str, list[str]] = {}
    for name in free:
        called.setdefault(alias_in(name), []).append(name)
    present = settled | {role for role, aliases in ROLES.items() if called.keys() & aliases}
    has_metres = present >= _METRES and not settled & _DEGREES
    other_axes = _DEGREES if has_metres else _METRES if present >= _DEGREES else ()
    roles = {}
    for role in _without(ROLES, settled, other_axes, _LONG):
        found = next((called[alias] for alias in ROLES[role] if alias in called), [])
        found = [name for name in found if alias_in(name) == plain(name)] or found
        if len(found) > 1 and role not in ("time", "date") and _differ(table, *found[:2]):
            number = list(table.columns).index(found[0]) + 1
            raise table.source.error(
                f"the columns {listed(found)} both give the {role}; choose one by name or "
                f"number, as in --column {role}={number} (columns=)"
            )
        if found:
            roles[role] = found[0]
    return roles


def _stated_roles(table: Table, chosen: dict[str, list[str]]) -> dict[str, str]:
    taken = {name for names in chosen.values() for name in names}
    overruled = {*chosen}
    if overruled & (_METRES | _DEGREES) and not table.roles.keys() & overruled:
        overruled |= _METRES | _DEGREES
    by_format = {r: n for r, n in table.roles.items() if r not in overruled and n not in taken}
    return by_format | {
        role: names[0]
        for role, names in chosen.items()
        if role in ROLES and names and names[0] in table.columns
    }


def _differ(table: Table, first: str, second: str) -> bool:
    one, other = (as_text(table[name]).map(str, "", object) for name in (first, second))
    return not np.array_equal(one, other)


def _without(names: Iterable[str], *taken: Iterable[str]) -> list[str]:
    unwanted = set[str]().union(*taken)
    return [name for name in names if name not in unwanted]


def _resolve(table: Table, role: str, key: ColumnKey | Sequence[ColumnKey] | None) -> list[str]:
    """The columns meant by a name, a number counted from 1, a pattern, or a list of those."""
    if key is None or key == "":
        return []
    if isinstance(key, list | tuple | range):
        return list(dict.fromkeys(name for one in key for name in _resolve(table, role, one)))
    names = [*table.columns, *table.nested]
    names += [name for part in table.nested.values() for name in part.table.columns]
    text = str(key).strip()
    if isinstance(key, str) and text in names:
        return [text]
    if text.isdecimal() and 1 <= int(text) <= len(names):
        return [names[int(text) - 1]]
    text = text.lower()
    found = [name for name in names if text in (name.lower(), name.lower().rpartition(".")[2])]
    found = found or [name for name in names if fnmatchcase(name.lower(), text)]
    may_be_an_ap = role in ("aps", "ignore") and (table.nested or "ap" in map(role_of, names))
    if not (found or may_be_an_ap):
        raise table.source.error(f"has no column {quoted(key)}; choose from {listed(names, 20)}")
    return found


def _report(table: Table, schema: Schema, ignored: list[str]) -> None:
    notes = table.source.notes
    if schema.aps:
        notes.say(f"APs: {len(schema.aps):,} columns ({listed(schema.aps)}).")
    told = {role: name for role, name in schema.roles.items() if table.roles.get(role) != role}
    if taken := [f"{role} from {quoted(name)}" for role, name in told.items()]:
        notes.say(f"Columns: {', '.join(taken)}.")
    if lists := [name for name in schema.nested if name]:
        notes.say(f"Readings: from {listed(lists)}.")
    unread = [
        column
        for name, part in table.nested.items()
        for column in _without(part.table.columns, schema.nested.get(name, {}).values())
    ]
    if ignored or unread:
        notes.say(f"Ignored columns: {listed(ignored + unread, _MOST_LISTED)}.")
