"""Which column holds what: by the caller's word first, then by name, then by content."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import chain
from typing import NamedTuple

from fastloc.base.text import listed, quoted
from fastloc.survey.readers.guesses import NAME_THEM, Guesses
from fastloc.survey.readers.options import Column
from fastloc.survey.readers.roles import ROLES, names_an_ap, plain
from fastloc.survey.readers.scales import ASK_FOR_SCALE
from fastloc.survey.readers.table import Table

_LONG = {"ap", "rssi"}
_METRES = {"x", "y"}
_DEGREES = {"longitude", "latitude"}
_MOST_LISTED = 40


class Layout(NamedTuple):
    roles: dict[str, str]  # the column of each role
    aps: list[str]  # the columns of levels in a wide table, in its order; none in a long one


def find_layout(table: Table) -> Layout:
    wanted = table.source.options.get("columns") or {}
    chosen = {role: _resolve(table, columns) for role, columns in wanted.items()}
    free = table.frame.columns
    while not table.named and free[1:] and not table.frame[free[-1]].count():
        free.pop()  # each line ends with a separator
    free = _without(free, *chosen.values())
    roles = {role: columns[0] for role, columns in chosen.items() if columns and role in ROLES}
    roles |= _by_name(table, free, set(chosen))
    guesses = Guesses(table, _without(free, roles.values()))
    aps = sorted(chosen.get("aps", []), key=table.frame.get_column_index) or guesses.aps()
    if not table.named:
        shaped = guesses.shaped(aps)
        roles |= {role: name for role, name in shaped.items() if role not in chosen}
        if "ap" in roles and len(aps) == 1:
            roles.setdefault("rssi", aps[0])
        if aps and not chosen:
            left = _without(guesses.free, aps, roles.values())
            roles |= guesses.labels(left, needs_scan="ap" in roles and "time" not in roles)
    elif not {"zone", "x", "longitude"} & {*roles, *chosen}:
        roles |= guesses.zone()
    if "ap" in roles and not {"scan", "time"} & {*roles, *chosen}:
        roles |= guesses.scan_id(roles["ap"])
    layout = Layout(roles, [] if "ap" in roles else aps)
    if not layout.aps and not roles.keys() >= _LONG:
        if len(guesses.numbers) > 1 and not table.source.options.get("scale"):
            raise table.source.error(ASK_FOR_SCALE)
        raise table.source.error(
            f"none of the columns {listed(table.frame.columns)} holds Wi-Fi levels; if some do, "
            f"give them the role aps, or ap and rssi, {NAME_THEM}"
        )
    _report(table, layout)
    return layout


def _without(names: list[str], *taken: Iterable[str]) -> list[str]:
    unwanted = set(chain(*taken))
    return [name for name in names if name not in unwanted]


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


def _by_name(table: Table, free: list[str], chosen: set[str]) -> dict[str, str]:
    called: dict[str, list[str]] = {}
    for name in free:
        called.setdefault(plain(name), []).append(name)
    present = chosen | {role for role, aliases in ROLES.items() if called.keys() & aliases}
    is_wide = "aps" in chosen or ("ap" not in chosen and any(map(names_an_ap, free)))
    unused = set(_LONG) if is_wide or not present >= _LONG else set()
    if present >= _METRES and not chosen & _DEGREES:
        unused |= _DEGREES
    elif present >= _DEGREES:
        unused |= _METRES
    roles = {}
    for role in _without(list(ROLES), chosen, unused):
        found = next((called.pop(alias) for alias in ROLES[role] if alias in called), [])
        if len(found) > 1 and not table.frame[found[0]].equals(table.frame[found[1]]):
            problem = f"the columns {listed(found)} both give the {role}"
            raise table.source.error(f"{problem}; choose one by number {NAME_THEM}")
        if found:
            roles[role] = found[0]
    return roles


def _report(table: Table, layout: Layout) -> None:
    notes = table.source.notes
    if layout.aps:
        notes.say(f"APs: {len(layout.aps):,} columns ({listed(layout.aps)}).")
    if layout.roles:
        taken = ", ".join(f"{role} from {quoted(name)}" for role, name in layout.roles.items())
        notes.say(f"Columns: {taken}.")
    if ignored := _without(table.frame.columns, layout.aps, layout.roles.values()):
        notes.say(f"Ignored columns: {listed(ignored, _MOST_LISTED)}.")
