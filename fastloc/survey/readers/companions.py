"""Surveys spread over several tables: COMFORD's three, and `rss` and `crd` files row for row."""

from collections.abc import Iterator

import polars as pl

from fastloc.base.text import quoted
from fastloc.survey.readers.cells import numbers, texts
from fastloc.survey.readers.delimited import whole_table
from fastloc.survey.readers.file import File
from fastloc.survey.readers.folders import comford_tables, row_aligned_files
from fastloc.survey.readers.roles import plain
from fastloc.survey.readers.rows import without_furniture
from fastloc.survey.readers.table import Table
from fastloc.survey.readers.tabular import surveys_of
from fastloc.survey.survey import Survey

_COORDINATES = {2: "x y", 3: "x y z", 4: "x y z floor", 5: "x y z floor building"}


def read_comford(file: File) -> Iterator[Survey]:
    """The table of APs says where they hang, which no method uses."""
    paths = comford_tables(file.path)
    if not paths:
        raise file.error("needs Samples.csv and RSSI.csv side by side; put them in one folder")
    samples, readings = (_table(file.beside(paths[name])) for name in ("sample", "rssi"))
    ids, owners = _sample_ids(samples), _sample_ids(readings)
    if len(twice := ids.is_duplicated().arg_true()):
        raise samples.error(
            f"sample {quoted(ids[twice[0]])} is listed twice; remove one", twice[-1]
        )
    if len(strays := (~owners.is_in(ids.implode()).fill_null(False)).arg_true()):
        problem = (
            f"sample {quoted(owners[strays[0]])} is not in {samples.source.name}; add it there"
        )
        raise readings.error(problem, strays[0])
    own = [name for name in readings.frame.columns if name not in samples.frame.columns]
    right = readings.frame.with_columns(owners, pl.Series("\0line", readings.lines))
    right = right.select(owners.name, *(name for name in own if name != owners.name), "\0line")
    joined = samples.frame.with_columns(ids).join(
        right, left_on=ids.name, right_on=owners.name, how="left", maintain_order="left_right"
    )
    readings.source.name = f"{readings.source.name} with {paths['sample'].name}"
    lines = joined.drop_in_place("\0line").fill_null(1).to_numpy()
    return surveys_of([Table(readings.source, joined, lines, True, samples.decimal_comma_likely)])


def read_row_aligned(file: File) -> Iterator[Survey]:
    paths = row_aligned_files(file.path)
    if not paths:
        raise file.error("needs a ...rss.csv and a ...crd.csv side by side; put them in one folder")
    tables = {kind: _table(file.beside(path)) for kind, path in paths.items() if kind != "ids"}
    levels, places = tables["rss"], tables["crd"]
    for table in tables.values():
        if table.frame.height != levels.frame.height:
            raise table.source.error(
                f"has {table.frame.height:,} rows and {paths['rss'].name} has "
                f"{levels.frame.height:,}; give them a row each per scan"
            )
    columns = _coordinates(places, by_floor=paths["crd"].name[3:5].isdigit())
    if "tms" in tables:
        columns.append(tables["tms"].frame.to_series().alias("time"))
    aps = [
        column.alias(column.name if levels.named else f"AP{int(column.name):03}")
        for column in levels.frame
    ]
    if {column.name for column in columns} & {column.name for column in aps}:
        raise levels.source.error("has coordinates of its own; move it away from its companion")
    return surveys_of([levels.with_frame(pl.DataFrame(columns + aps))])


def _table(file: File) -> Table:
    return without_furniture(whole_table(file))


def _sample_ids(table: Table) -> pl.Series:
    name = next((name for name in table.frame.columns if plain(name) == "sampleid"), None)
    if name is None:
        raise table.source.error("has no column sample_id; add it")
    return texts(table, name)


def _coordinates(table: Table, by_floor: bool) -> list[pl.Series]:
    """In the long-term sets, named like trn01crd.csv, the third of three columns is the floor."""
    if table.named:
        return table.frame.get_columns()
    if table.frame.width not in _COORDINATES:
        raise table.source.error("should have the columns x, y, z, floor, building; add a header")
    roles = "x y floor" if by_floor and table.frame.width == 3 else _COORDINATES[table.frame.width]
    return [
        numbers(table, name).alias(role)
        for name, role in zip(table.frame.columns, roles.split(), strict=True)
    ]
