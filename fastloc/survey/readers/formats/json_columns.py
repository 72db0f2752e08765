"""Large blocks of regular JSON Lines, parsed by column and not by line."""

import io
import re
from contextlib import suppress

import numpy as np
import polars as pl

from fastloc.survey.readers.file import Block
from fastloc.survey.readers.formats.frames import POLARS_ERRORS, categories_of, column_from
from fastloc.survey.readers.source import Source
from fastloc.survey.readers.tables.names import names_an_ap
from fastloc.survey.readers.tables.table import Nested, Table, as_text

_READING = r'^\s*"(?<ap>[^"\\]+)"\s*:\s*(?<rssi>-?\d+(?:\.\d+)?)\s*$'


def regular_table(block: Block, name: str, source: Source) -> Table | None:
    """None unless each line has one {AP: level} under this dotted name, beside plain values."""
    key = re.escape(name.rpartition(".")[2].encode())
    if opening := re.search(rb'"%b": ?\{' % key, block.data):
        with suppress(*POLARS_ERRORS):
            return _table(block, name, opening[0].decode(), source)
    return None


def _table(block: Block, name: str, opening: str, source: Source) -> Table | None:
    before, rest = pl.read_lines(block.data)["line"].str.splitn(opening, 2).struct.unnest()
    inside, after = rest.str.splitn("}", 2).struct.unnest()
    if after.has_nulls():
        return None
    others = (before + f"{opening[:-1]}null" + after).str.join("\n").item().encode()
    frame = pl.read_ndjson(io.BytesIO(others), infer_schema_length=None)
    while structs := [column.name for column in frame if column.dtype == pl.Struct]:
        frame = frame.unnest(structs, separator=".")
    lists = inside.str.split(",")
    codes, entries = categories_of(lists.explode())
    aps, levels = entries.str.extract_groups(_READING).struct.unnest()
    is_plain = not any(c.dtype.is_nested() or names_an_ap(c.name) for c in frame)
    if not (is_plain and name in frame.columns and aps.is_null().equals(entries == "")):
        return None
    lines = block.line + np.arange(frame.height)
    parents = np.repeat(np.arange(frame.height), lists.list.len().to_numpy())
    readings = Table(source, {}, lines[parents]).with_roles(
        ap=as_text(column_from(aps))[codes], rssi=levels.cast(pl.Float32).to_numpy().take(codes)
    )
    columns = {column.name: column_from(column) for column in frame if column.name != name}
    return Table(source, columns, lines, nested={name: Nested(readings, parents)})
