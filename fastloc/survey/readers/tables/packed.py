"""Readings packed into a row of a table: a list in one cell, or pairs of AP and level columns."""

import re
from contextlib import suppress
from dataclasses import replace
from shlex import quote
from typing import Any

import numpy as np

from fastloc.base.errors import SurveyError
from fastloc.survey.readers.tables import guesses, records
from fastloc.survey.readers.tables.cells import is_blank, parse
from fastloc.survey.readers.tables.names import MAC, role_of
from fastloc.survey.readers.tables.table import Nested, Table, Text, concatenate

_STRUCTURE = re.compile(r"""\s*(\{\s*['"]|\[\s*[\[{('"]|[\[(]\s*-?[\d.]+\s*,)""")
_LEVEL = re.compile(r"(?<![\w-])-\d+(?:\.\d+)?")
_MAC = re.compile(MAC)


def unpack(table: Table) -> Table:
    stated = (table.source.options.get("columns") or {}).items()
    taken = {key for role, keys in stated if role != "aps" for key in np.ravel(keys or ())}
    texts = {n: c for n, c in table.columns.items() if isinstance(c, Text) and n not in taken}
    lists = {
        name: _parsed(table, name)
        for name, column in texts.items()
        if role_of(name) != "ap"
        if any(_STRUCTURE.match(cell) or _pairs_in(cell) for cell in column.values[:5])
    }
    if lists:
        inner = records.table_of_columns({**table.columns, **lists}, table.lines, table.source)
        labels = {name: texts[name] for name in lists if name in inner.columns}  # not expanded
        return replace(
            table, columns={**inner.columns, **labels}, nested={**table.nested, **inner.nested}
        )
    return _pair_up(table, texts)


def _pairs_in(cell: str) -> list[list[str]]:
    """Each BSSID with its level, whatever separates them. Empty unless all have one."""
    aps, levels = _MAC.findall(cell), _LEVEL.findall(cell)
    return list(map(list, zip(aps, levels, strict=True))) if len(aps) == len(levels) else []


def _parsed(table: Table, name: str) -> list[Any]:
    def value(cell: str) -> Any:
        with suppress(SurveyError):
            return records.decode(cell)
        if not (pairs := _pairs_in(cell)) and not is_blank(cell.strip("[]{} ")):
            raise ValueError(cell)
        return pairs or None

    complaint = f"is not a complete list; correct it, or give --column {quote(f'ignore={name}')}"
    return list(parse(table, name, value, f"{complaint} (columns=)", None))


def _pair_up(table: Table, texts: dict[str, Text]) -> Table:
    """Such as bssid1, rssi1, bssid2, rssi2. There, rssi1 is not one AP's column."""

    def numbered(role: str) -> list[str]:
        stems = {name: re.sub(r"\d+$", "", name) for name in table.columns}
        return [name for name, stem in stems.items() if stem != name and role_of(stem) == role]

    aps = [name for name in texts if any(map(_MAC.fullmatch, texts[name].values[:5]))]
    aps = aps or [
        n for n in numbered("ap") if n in texts and not guesses.numeric_columns(table, [n])
    ]
    if len(aps) < 2:
        return table
    numbers = guesses.numeric_columns(table, list(table.columns))
    levels = numbered("rssi") or [n for n, values in numbers.items() if guesses.are_levels(values)]
    if len(levels) != len(aps):
        return table
    parents = np.tile(np.arange(len(table)), len(levels))
    pairs = Table(table.source, {}, table.lines[parents]).with_roles(
        ap=concatenate([table[name] for name in aps]),
        rssi=concatenate([table[name] for name in levels]),
    )
    others = {name: c for name, c in table.columns.items() if name not in {*aps, *levels}}
    nested = {**table.nested, "pairs of columns": Nested(pairs, parents)}
    return replace(table, columns=others, nested=nested)
