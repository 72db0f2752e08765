"""Readings packed into a row of a table: a list in one cell, or pairs of AP and level columns."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from fastloc.base.errors import SurveyError
from fastloc.base.text import quoted
from fastloc.survey.readers.tables import records
from fastloc.survey.readers.tables.cells import is_blank, small_numbers
from fastloc.survey.readers.tables.names import MAC
from fastloc.survey.readers.tables.table import Nested, Table, Text, concatenate

_STRUCTURE = re.compile(r"""\s*(\{\s*['"]|\[\s*[\[{(]|[\[(]\s*-?[\d.]+\s*,)""")
_READING = re.compile(rf"({MAC})[\s=:,|(]+(-\d+(?:\.\d+)?)")
_MAC = re.compile(rf"\s*{MAC}\s*")


def unpack(table: Table) -> Table:
    texts = {name: c.values for name, c in table.columns.items() if isinstance(c, Text)}
    addresses = []
    for name, values in texts.items():
        if any(_STRUCTURE.match(value) or _READING.search(value) for value in values[:5]):
            table = _expand(table, name)
        elif values and all(_MAC.fullmatch(value) or is_blank(value) for value in values[:5]):
            addresses += [name] if _MAC.fullmatch(max(values[:5], key=len)) else []
    return _pair_up(table, addresses) if len(addresses) > 1 else table


def _expand(table: Table, name: str) -> Table:
    column = table[name]
    assert isinstance(column, Text)

    def parse(cell: str) -> Any:
        pairs = list(map(list, _READING.findall(cell)))
        try:
            if _STRUCTURE.match(cell) or not (pairs or is_blank(cell.strip("[]{} "))):
                return records.decode(cell.strip())
            return pairs or None
        except SurveyError as error:
            if pairs:
                return pairs
            raise table.error(
                f"{quoted(cell)} is not a complete list; correct it, or leave the column out with "
                f"--column {quoted(f'ignore={name}')} (columns=)",
                np.argmax(column.codes == column.values.index(cell)),
            ) from error

    chosen = (table.source.options.get("columns") or {}).items()
    if any(name in np.ravel(keys or ()).tolist() for role, keys in chosen if role != "aps"):
        return table
    parsed = [*map(parse, column.values), None]
    cells = [parsed[code] for code in column.codes]
    inner = records.table_of_columns({**table.columns, name: cells}, table.lines, table.source)
    if not inner.nested and name in inner.columns:  # it was only a label that looks like a list
        return table
    return replace(table, columns=inner.columns, nested={**table.nested, **inner.nested})


def _pair_up(table: Table, addresses: list[str]) -> Table:
    """Such as bssid1, rssi1, bssid2, rssi2."""

    def holds_levels(name: str) -> bool:
        values = small_numbers(table[name])[0]
        return bool(np.sum(values < -20) > np.sum(values > 0))

    levels = list(filter(holds_levels, table.columns))
    if len(levels) != len(addresses):
        return table
    columns = {
        addresses[0]: concatenate([table[name] for name in addresses]),
        levels[0]: concatenate([table[name] for name in levels]),
    }
    parents = np.tile(np.arange(len(table)), len(levels))
    roles = {"ap": addresses[0], "rssi": levels[0]}
    pairs = Nested(Table(table.source, columns, table.lines[parents], roles=roles), parents)
    others = {name: c for name, c in table.columns.items() if name not in {*addresses, *levels}}
    return replace(table, columns=others, nested={**table.nested, "pairs of columns": pairs})
