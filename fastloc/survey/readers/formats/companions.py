"""Surveys spread over several tables: COMFORD's three, and `rss` and `crd` files row for row."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from fastloc.base.text import quoted
from fastloc.survey.readers.file import File
from fastloc.survey.readers.folders import comford_tables, row_aligned_files
from fastloc.survey.readers.formats.delimited import whole_table
from fastloc.survey.readers.tables import cells
from fastloc.survey.readers.tables.names import plain
from fastloc.survey.readers.tables.rows import drop_non_data_rows
from fastloc.survey.readers.tables.table import Column, Nested, Table

# What so many unnamed columns of coordinates hold, in the field's public data sets.
COORDINATES = {size: ("x", "y", "z", "floor", "building")[:size] for size in (2, 3, 4, 5)}


def read_comford(file: File) -> Iterator[Table]:
    """The table of APs says where they hang, which no method uses."""
    paths = comford_tables(file.path)
    if not paths:
        raise file.error("needs Samples.csv and RSSI.csv side by side; put them in one folder")
    samples, readings = (_table(file, paths[name]) for name in ("sample", "rssi"))
    row_of: dict[str, int] = {}
    for row, sample in enumerate(_sample_ids(samples)):
        if row_of.setdefault(sample, row) != row:
            raise samples.error(f"sample {quoted(sample)} is listed twice; remove one", row)
    owners = _sample_ids(readings)
    parents = np.array([row_of.get(owner, -1) for owner in owners], np.int64)
    if (strays := np.flatnonzero(parents < 0)).size:
        problem = f"sample {quoted(owners[strays[0]])} is not in {samples.source.name}"
        raise readings.error(f"{problem}; add it there", strays[0])
    yield replace(samples, nested={paths["rssi"].name: Nested(readings, parents)})


def read_row_aligned(file: File) -> Iterator[Table]:
    paths = row_aligned_files(file.path)
    if not paths:
        raise file.error("needs a ...rss.csv and a ...crd.csv side by side; put them in one folder")
    tables = {kind: _table(file, path) for kind, path in paths.items() if kind != "ids"}
    levels = tables["rss"]
    for table in tables.values():
        if len(table) != len(levels):
            raise table.source.error(
                f"has {len(table):,} rows and {paths['rss'].name} has {len(levels):,}; give them "
                "a row each per scan, or move one to another folder"
            )
    is_long_term = bool(re.match(r"(?i)(trn|tst)\d\d", paths["crd"].name))
    columns = _coordinates(tables["crd"], is_long_term)
    if "tms" in tables and len(tables["tms"].columns) > 1:
        file.notes.say(f"Ignored {quoted(paths['tms'].name)}, which has several times a scan.")
    elif "tms" in tables:
        columns["time"] = next(iter(tables["tms"].columns.values()))
    aps = {n if levels.named else f"AP{int(n):03}": column for n, column in levels.columns.items()}
    yield replace(levels, columns=aps | columns, named=True)


def _table(file: File, path: Path) -> Table:
    return drop_non_data_rows(whole_table(file.beside(path)))


def _sample_ids(table: Table) -> list[str]:
    name = next((name for name in table.columns if plain(name) == "sampleid"), None)
    if name is None:
        raise table.source.error("has no column sample_id; add it")
    return list(cells.names(table, name).map(str, "", object))


def _coordinates(table: Table, is_long_term: bool) -> dict[str, Column]:
    """In the long-term sets, named like trn01crd.csv, the third of three columns is the floor."""
    width = len(table.columns)
    if table.named:
        return dict(table.columns)
    if width not in COORDINATES:
        raise table.source.error("should have the columns x, y, z, floor, building; add a header")
    roles = ("x", "y", "floor") if is_long_term and width == 3 else COORDINATES[width]
    return {r: cells.numbers(table, name) for r, name in zip(roles, table.columns, strict=True)}
