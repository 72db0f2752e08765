"""The one pipeline from any table to a `Survey`: rows, roles, labels, readings, scans."""

from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase

import numpy as np

from fastloc.base import limits
from fastloc.base.arrays import SparseRows
from fastloc.base.text import listed
from fastloc.survey.names import number_aps
from fastloc.survey.readers.tables.checks import check_orientation
from fastloc.survey.readers.tables.file_labels import with_file_labels
from fastloc.survey.readers.tables.labels import parse_labels, survey_fields
from fastloc.survey.readers.tables.long import long_readings
from fastloc.survey.readers.tables.packed import unpack
from fastloc.survey.readers.tables.roles import Schema, find_schema
from fastloc.survey.readers.tables.rows import drop_non_data_rows, keep_split
from fastloc.survey.readers.tables.rssi import LevelParser, Readings
from fastloc.survey.readers.tables.scans import group_into_scans
from fastloc.survey.readers.tables.table import Table, stack
from fastloc.survey.readers.tables.wide import wide_readings
from fastloc.survey.survey import Survey


def surveys_of(blocks: Iterable[Table]) -> Iterator[Survey]:
    """The scans in consecutive blocks of one source."""
    parser, schema, shape, held = None, None, None, []
    for block in blocks:
        table = with_file_labels(unpack(drop_non_data_rows(block)))
        if not len(table):
            continue
        parser = parser or LevelParser(table.source)
        if schema is None or (_shape(table) != shape and not held):  # JSON's keys can change
            schema, shape = find_schema(table), _shape(table)
            check_orientation(table, schema)
        table = keep_split(table, schema.roles.get("split"))
        if len(table) and "ap" in schema.roles:
            table.source.hold_to_limits()  # a scan's rows can be anywhere, so all are kept
            held.append(table)
        elif len(table):
            yield _survey(table, schema, parser)
    if held and schema and parser:
        yield _survey(stack(held), schema, parser)


def _shape(table: Table) -> list[list[str]]:
    return [list(part.columns) for part in (table, *(n.table for n in table.nested.values()))]


def _survey(table: Table, schema: Schema, parser: LevelParser) -> Survey:
    labels, degrees = parse_labels(table, schema.roles)
    readings, aps = _number_aps(table, schema, _raw_readings(table, schema, parser))
    height = len(table)
    if is_long := "ap" in schema.roles:
        scan_of_row, labels = group_into_scans(table, schema.roles, labels)
        height = int(scan_of_row.max()) + 1
    absent = max(height * len(aps) - len(readings.rows), 0)
    readings = parser.to_dbm(table, readings, absent, wide=bool(schema.aps))
    scans = scan_of_row[readings.rows] if is_long else readings.rows
    rss = SparseRows.from_cells(scans, readings.aps, readings.levels, (height, len(aps)))
    table.source.notes.count("Averaged repeats of an AP in a scan", len(scans) - len(rss.values))
    return Survey(rss, aps, degrees=degrees, unheard=parser.markers, **survey_fields(labels))


def _raw_readings(table: Table, schema: Schema, parser: LevelParser) -> list[Readings]:
    if "ap" in schema.roles:
        return [long_readings(table, schema.roles, parser)]
    parts = [wide_readings(table, schema.aps, parser)]
    for name, roles in schema.nested.items():
        nested, parents = table.nested[name]
        readings = long_readings(nested, roles, parser)
        parts.append(readings._replace(rows=parents[readings.rows]))
    return parts


def _number_aps(table: Table, schema: Schema, parts: list[Readings]) -> tuple[Readings, list[str]]:
    """All the readings together. Columns keep their order, and other APs follow by name."""
    in_columns = parts[0].names if schema.aps else []
    in_lists = _chosen_aps(
        table, [name for part in parts[bool(schema.aps) :] for name in part.names]
    )
    aps, number_of = number_aps(in_lists, first=[*table.declared_aps, *in_columns])
    if len(aps) > limits.MAX_APS:
        raise table.source.error(f"has over {limits.MAX_APS:,} APs; keep fewer")
    numbers = [
        np.array([*(number_of.get(name, -1) for name in part.names), -1]).take(part.aps)
        for part in parts
    ]
    rows = np.concatenate([part.rows for part in parts])
    with np.errstate(over="ignore"):
        levels = np.concatenate([part.levels for part in parts], dtype=np.float32, casting="unsafe")
    readings = Readings(rows, np.concatenate(numbers), levels, aps)
    return (readings if (kept := readings.aps >= 0).all() else readings.take(kept)), aps


def _chosen_aps(table: Table, names: list[str]) -> list[str]:
    """Where APs are not columns, the roles `aps` and `ignore` choose among their names."""
    wanted = table.source.options.get("columns") or {}

    def matching(role: str) -> set[str]:
        patterns: Sequence[str] = np.ravel(wanted.get(role) or ()).astype(str).tolist()
        return {n for p in patterns for n in names if fnmatchcase(n.lower(), p.lower())}

    unwanted = matching("ignore") | (set(names) - matching("aps") if "aps" in wanted else set())
    if unwanted:
        table.source.notes.say(f"Ignored APs: {listed(sorted(unwanted))}.")
    return [name for name in names if name not in unwanted]
