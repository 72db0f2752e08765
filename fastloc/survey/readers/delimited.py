"""Text tables, a block at a time."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, zip_longest

import numpy as np
import polars as pl

from fastloc.survey.readers.dialect import Dialect, sniff, split
from fastloc.survey.readers.file import Block, File
from fastloc.survey.readers.roles import names_an_ap, names_no_ap, role_of
from fastloc.survey.readers.source import Source
from fastloc.survey.readers.table import Table, stack

Schema = dict[str, type[pl.DataType]]

_SMALL_INTEGERS = re.compile(r"(-?\d{1,3})?(\n(-?\d{1,3})?)*")
_DECIMALS = re.compile(r"[-\d.\n]*")
_ANY_LEVEL = re.compile(r"(?m)^(-|100$)")
_MEASURES = ("x", "y", "z", "longitude", "latitude", "heading", "rssi")


def tables(
    blocks: Iterable[Block], source: Source, dialect: Dialect | None = None
) -> Iterator[Table]:
    """The blocks' rows. Without a dialect, the first block's lines give one."""
    blocks = iter(blocks)
    first = next(blocks)
    dialect = dialect or sniff(first, source)
    schema = _schema(dialect, source)
    for block in chain([without_lines(first, dialect.skip)], blocks):
        if block.data:
            frame = _parse(block, dialect, schema, source)
            lines = block.line + np.arange(frame.height)
            yield Table(source, frame, lines, dialect.named, dialect.separator != ",")


def whole_table(file: File) -> Table:
    file.hold_to_limits()
    parts = list(tables(file.blocks(), file))
    if not parts:
        raise file.error("has no rows; check that it is the right file")
    return stack(parts)


def without_lines(block: Block, count: int) -> Block:
    start = 0
    for _ in range(count):
        start = block.data.find(b"\n", start) + 1 or len(block.data)
    return Block(block.line + count, block.data[start:])


def _schema(dialect: Dialect, source: Source) -> Schema:
    """Parsing straight to numbers is faster, but is only for columns that cannot be labels."""
    columns = zip_longest(*dialect.sample, fillvalue="")
    chosen = repr(source.options.get("columns"))
    schema: Schema = dict.fromkeys(dialect.names, pl.String)
    for name, cells in zip(dialect.names, columns, strict=False):
        sample = "\n".join(set(cells))
        if names_an_ap(name) or (not names_no_ap(name) and _ANY_LEVEL.search(sample)):
            if _SMALL_INTEGERS.fullmatch(sample):
                schema[name] = pl.Int16
            elif _DECIMALS.fullmatch(sample):
                schema[name] = pl.Float32 if names_an_ap(name) else pl.Float64
        elif role_of(name) in _MEASURES and _DECIMALS.fullmatch(sample) and chosen == "None":
            schema[name] = pl.Float64
    if source.options.get("decimal") == ",":
        return {name: kind if kind is pl.Int16 else pl.String for name, kind in schema.items()}
    return schema


def _parse(block: Block, dialect: Dialect, schema: Schema, source: Source) -> pl.DataFrame:
    data, separator = block.data, dialect.separator
    if separator == " ":
        data = re.sub(rb"(?m)^ | $", b"", re.sub(rb"[ \t]{2,}|\t", b" ", data))
    if b'"' in data and separator != " ":
        data = _without_space_around_quotes(data, separator.encode())
    if len(schema) > 32 and block.lines * len(schema) > 16 * len(data) + (1 << 22):
        raise source.error("most lines are far shorter than the header; remove them", block.line)
    as_floats: Schema = {n: pl.Float64 if kind is pl.Int16 else kind for n, kind in schema.items()}
    for attempt in (schema, as_floats, dict.fromkeys(schema, pl.String)):
        with suppress(pl.exceptions.PolarsError):
            frame = _read(data, separator, attempt)
            if frame[:, -1].has_nulls():
                _check_short_rows(Block(block.line, data), dialect, source)
            return frame
    return _read(
        _evened(Block(block.line, data), dialect, source),
        separator,
        dict.fromkeys(schema, pl.String),
    )


def _read(data: bytes, separator: str, schema: Schema) -> pl.DataFrame:
    return pl.read_csv(
        data,
        has_header=False,
        separator=separator,
        schema=schema,
        missing_columns="insert",
        raise_if_empty=False,
    )


def _without_space_around_quotes(data: bytes, separator: bytes) -> bytes:
    """`a, "b"` as `a,"b"`, leaving what is between quotes alone."""
    if separator + b' "' not in data and b'" ' + separator not in data:
        return data
    parts = data.split(b'"')
    parts[::2] = [part.strip(b" ") if part.strip(b" ") else part for part in parts[::2]]
    return b'"'.join(parts)


def _evened(block: Block, dialect: Dialect, source: Source) -> bytes:
    """The slow way, for stray quotes and separators: each line as well-formed CSV."""
    _check_short_rows(block, dialect, source)
    width, lines = len(dialect.names), []
    for number, line in enumerate(block.data.decode().split("\n"), block.line):
        cells = (
            [line]
            if line.startswith("#") and line.count(dialect.separator) >= width
            else split(line, dialect.separator)
        )
        if any(cells[width:]):
            raise source.error(
                f"has {len(cells)} cells where the table has {width} columns; "
                f"put quotes around any cell that holds {dialect.separator!r}",
                number,
            )
        if line.count('"') % 2 and dialect.separator in cells[-1]:
            raise source.error("has a quote that is never closed; close or remove it", number)
        escaped = ('"' + cell.replace('"', '""') + '"' if cell else "" for cell in cells[:width])
        lines.append(dialect.separator.join(escaped))
    return "\n".join(lines).encode()


def _check_short_rows(block: Block, dialect: Dialect, source: Source) -> None:
    """A lost cell shifts the rest under other APs, unless this file just omits trailing blanks."""
    separator, width = dialect.separator, len(dialect.names)
    text = pl.Series([block.data.decode()])
    if b'"' in block.data:
        text = text.str.replace_all(r'"[^"]*"', "0")
    lines = text.str.split("\n").explode()
    cells = lines.str.count_matches(separator, literal=True) + 1
    is_short = (cells < width) & (cells > 1)
    if not is_short.any():
        return
    is_row = lines.str.contains(
        r"(^|[,;|\s])-?\d+([.,]\d+)?\s*($|[,;|\t ])"
    ) & ~lines.str.starts_with("#")
    short = (is_short & is_row).arg_true()
    spells_blanks = (lines.str.ends_with(separator) & is_row).any()
    omits_blanks = not spells_blanks and (
        len(short) > 1 or 2 * separator in lines.filter(is_row).str.join("\n").item()
    )
    last = dialect.names[-1]
    optional = names_no_ap(last) and not role_of(last)
    short = short.filter(cells[short] < width - optional)
    if len(short) and not omits_blanks:
        raise source.error(
            f"has {cells[short[0]]} cells where the table has {width} columns; complete or remove it",
            block.line + short[0],
        )
