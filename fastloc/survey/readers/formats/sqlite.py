"""SQLite databases: the table that holds levels, joined to the tables that it refers to."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing

import numpy as np

from fastloc.base import limits
from fastloc.base.text import quoted
from fastloc.survey.readers.file import File
from fastloc.survey.readers.formats.sheets import choose_sheet
from fastloc.survey.readers.tables.names import plain, role_of
from fastloc.survey.readers.tables.table import Table, column_of, distinct_names

_LEVEL = re.compile(r"-([2-9]\d|1[0-4]\d)\b")


def read_sqlite(file: File) -> Iterator[Table]:
    file.row_word = "row"
    if not file.is_plain():
        raise file.error("is a compressed or piped database; unpack it into a file")
    try:
        with closing(sqlite3.connect(f"{file.path.resolve().as_uri()}?mode=ro", uri=True)) as db:
            db.text_factory = lambda text: text.decode(errors="replace")
            query = (
                "select name from sqlite_master where type = 'table' and name not like 'sqlite%'"
            )
            tables = [name for (name,) in db.execute(query)]
            with_levels = [name for name in tables if _holds_levels(db, name)]
            by_name = [name for name in with_levels if "rssi" in map(role_of, _columns(db, name))]
            chosen = choose_sheet(tables, by_name or with_levels, "table", file)
            names, query = _joined(db, chosen, tables)
            rows = db.execute(query).fetchmany(limits.MAX_SCANS + 1)
    except sqlite3.Error as error:
        raise file.error(
            f"cannot be read as a database ({quoted(str(error))}); copy it again"
        ) from error
    if len(rows) > limits.MAX_SCANS:
        raise file.error(f"has over {limits.MAX_SCANS:,} rows; take a sample")
    columns = dict(
        zip(distinct_names(names), map(column_of, zip(*rows, strict=True)), strict=False)
    )
    yield Table(file, columns, np.arange(1, len(rows) + 1))


def _holds_levels(db: sqlite3.Connection, table: str) -> bool:
    rows = db.execute(f"select * from {_identifier(table)} limit 20")
    return any(_LEVEL.search(re.sub(r"\w-", "", str(cell))) for row in rows for cell in row)


def _columns(db: sqlite3.Connection, table: str) -> list[str]:
    return [name for (name,) in db.execute("select name from pragma_table_info(?)", [table])]


def _references(
    db: sqlite3.Connection, table: str, tables: list[str]
) -> dict[str, tuple[str, str]]:
    """The table and key that each column refers to: as declared, or as scan_id does to scans."""
    found: dict[str, tuple[str, str]] = {}
    for column in _columns(db, table):
        for other in tables:
            if plain(column) in (f"{plain(other)}id", f"{plain(other).removesuffix('s')}id"):
                keys = [key for key in _columns(db, other) if plain(key) in ("id", plain(column))]
                found |= {column: (other, keys[0])} if keys else {}
    query = 'select "from", "table", "to" from pragma_foreign_key_list(?)'
    return found | {own: (other, key or "rowid") for own, other, key in db.execute(query, [table])}


def _joined(db: sqlite3.Connection, table: str, tables: list[str]) -> tuple[list[str], str]:
    """The names of all columns, such as `room.name` for a joined one, and their query."""
    selected, joins, pending = [], [_identifier(table)], {table: ""}
    unjoined = [other for other in tables if other != table]
    while pending:
        current, prefix = pending.popitem()
        references = _references(db, current, unjoined)
        for column in _columns(db, current):
            cell = f"{_identifier(current)}.{_identifier(column)}"
            other, key = references.get(column, ("", ""))
            if other not in unjoined:
                selected.append((prefix + column, cell))
                continue
            unjoined.remove(other)
            pending[other] = re.sub(r"(?i)_?id$", "", column) + "."
            joins.append(
                f"{_identifier(other)} on {cell} = {_identifier(other)}.{_identifier(key)}"
            )
    names, cells = zip(*selected, strict=True)
    return list(names), f"select {', '.join(cells)} from {' left join '.join(joins)}"


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
