"""Text tables, a block at a time. Polars parses a large regular block, and `csv` any other."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, repeat, zip_longest

import numpy as np

from fastloc.base import forks
from fastloc.base.arrays import Indices
from fastloc.base.threads import prefetched
from fastloc.survey.native import RECORDING_COLUMNS, is_whole_row
from fastloc.survey.readers.file import Block, File, count_bytes
from fastloc.survey.readers.formats.dialect import RECORD, Dialect, sniff, split
from fastloc.survey.readers.source import Source
from fastloc.survey.readers.tables.names import names_an_ap, names_no_ap, role_of
from fastloc.survey.readers.tables.rssi import REWRITE_IT
from fastloc.survey.readers.tables.table import Column, Table, Text, is_gap, stack

SMALL_BLOCK = 1 << 17  # bytes; up to here, parsing in Python takes far less than loading Polars

_NAMES = ("zone", "scan", "ap", "split")  # roles in which 007 is not 7
_NUMBER = re.compile(r"-?\d{1,13}(\.\d*)?")
_HAS_A_NUMBER = re.compile(r"(?s)(?:[^#].*[,;|\s])?-?\d+([.,]\d+)?\s*($|[,;|\s])")


def read_csv(file: File) -> Iterator[Table]:
    file.is_spreadsheet = True
    if not file.head.startswith(",".join(RECORDING_COLUMNS) + "\n"):
        return tables(file.blocks(), file)
    file.options.setdefault("as_is", True)
    return tables((_without_torn_line(block, file) for block in file.blocks()), file)


def whole_table(file: File) -> Table:
    file.hold_to_limits()
    return stack(list(tables(file.blocks(), file)))


def tables(
    blocks: Iterable[Block], source: Source, dialect: Dialect | None = None
) -> Iterator[Table]:
    """The blocks' rows. Without a dialect, the first block's lines give one."""
    blocks = iter(blocks)
    first = next(blocks)
    dialect = dialect or sniff(first, source)
    parts = chain([(first, dialect.skip)], zip(blocks, repeat(0)))
    return prefetched(_table(block, skip, dialect, source) for block, skip in parts)


def _table(block: Block, skip: int, dialect: Dialect, source: Source) -> Table:
    width = len(dialect.names)
    if width > 16 and count_bytes(block.data, "\n") * width > 16 * len(block.data) + (1 << 24):
        raise source.error("most lines are far shorter than the header; remove them", block.line)
    use_polars = len(block.data) > SMALL_BLOCK and not forks.polars_would_hang()
    if columns := _parse_regular(block, skip, dialect, source) if use_polars else None:
        lines = block.line + skip + np.arange(len(columns[0]))
    else:
        columns, lines = _parse_any(block.after(skip), dialect, source)
    named = dict(zip(dialect.names, columns, strict=True))
    return Table(source, named, lines, dialect.named, decimal_comma_likely=dialect.separator != ",")


def _without_torn_line(block: Block, file: File) -> Block:
    """A power cut can end a recording anywhere, and half of -60 is still a number."""
    whole, line_feed, last = block.data.rpartition(b"\n")
    if not last or is_whole_row(last):
        return block
    file.notes.count("Dropped last lines that were cut short", 1)
    return block._replace(data=whole + line_feed)


def _parse_regular(
    block: Block, skip: int, dialect: Dialect, source: Source
) -> list[Column] | None:
    """None if any line needs a closer look."""
    import polars as pl

    from fastloc.survey.readers.formats.frames import POLARS_ERRORS, column_from

    data, separator, width = block.data, dialect.separator, len(dialect.names)
    if separator == " ":
        data = b"\n".join(b" ".join(line.split()) for line in data.split(b"\n"))
    if b'"' in data and (count_bytes(data, '"') % 2 or f'{separator} "'.encode() in data):
        return None
    kinds = _column_kinds(dialect, source)
    for whole, number in (pl.Int16, pl.Float64), (pl.Float32, pl.Float64), (pl.String, pl.String):
        types = {"level": whole, "number": number, "text": pl.String}
        with suppress(*POLARS_ERRORS):
            frame = pl.read_csv(
                data,
                has_header=False,
                separator=separator,
                skip_lines=skip,
                schema={str(at): types[kind] for at, kind in enumerate(kinds)},
                missing_columns="insert",
            )
            columns = list(map(column_from, frame.rechunk()))
            if is_gap(columns[-1]).any() and (  # perhaps from short rows
                b'"' in data or count_bytes(data, separator) != (frame.height + skip) * (width - 1)
            ):
                _check_short_rows(_records(block._replace(data=data).after(skip)), dialect, source)
            return columns
    return None


def _column_kinds(dialect: Dialect, source: Source) -> list[str]:
    """Parsing straight to numbers is faster, but is only safe in a column that holds no names."""
    kinds = ["text"] * len(dialect.names)
    if source.options.get("decimal"):
        return kinds
    samples = zip_longest(*dialect.sample, fillvalue="")
    for at, (name, sample) in enumerate(zip(dialect.names, samples, strict=False)):
        cells = set(sample) - {""}
        if not all(map(_NUMBER.fullmatch, cells)):
            continue
        if names_an_ap(name):
            kinds[at] = "level"
        elif names_no_ap(name):
            is_number = cells and role_of(name) not in _NAMES and not source.options.get("columns")
            kinds[at] = "number" if is_number else "text"
        elif any(cell == "100" or cell.startswith("-") for cell in cells):
            kinds[at] = "number"
    return kinds


def _records(block: Block) -> dict[int, str]:
    """Each row's text, by the number of its line."""
    if b'"' not in block.data:
        return dict(enumerate(block.data.decode().removesuffix("\n").split("\n"), block.line))
    records, line, start = {}, block.line, 0
    while start < len(block.data):
        record = next(RECORD.finditer(block.data, start))[0]
        records[line] = record.decode()
        line, start = line + 1 + record.count(b"\n"), start + len(record) + 1
    return records


def _parse_any(block: Block, dialect: Dialect, source: Source) -> tuple[list[Column], Indices]:
    """Row by row, for stray quotes, spare separators and long comments."""
    separator, width, rows = dialect.separator, len(dialect.names), []
    records = _records(block) if block.data else {}
    for line, record in records.items():
        cells = split(record, separator)
        if any(cells[width:]) and record.startswith("#"):
            cells = [record]
        if any(cells[width:]):
            cure = f"put quotes around any cell that holds {separator!r}"
            raise _wrong_width(len(cells), cure, dialect, source, line)
        if record.count('"') % 2 and record.rpartition('"')[0].rstrip()[-1:] in ("", separator):
            raise source.error("has a quote that is never closed; close or remove it", line)
        rows.append(cells)
    if any(len(cells) < width for cells in rows):
        _check_short_rows(records, dialect, source)
    columns = list(zip_longest([""] * width, *rows, fillvalue=""))[:width]
    return [Text.of(cells[1:]) for cells in columns], np.array(list(records), np.int64)


def _check_short_rows(records: dict[int, str], dialect: Dialect, source: Source) -> None:
    """A lost cell shifts the rest under other APs, unless the file omits all trailing blanks."""
    separator, last = dialect.separator, dialect.names[-1]
    least = len(dialect.names) - (names_no_ap(last) and not role_of(last))  # a remark is optional
    rows = {line: re.sub(r'"[^"]+"', "0", record) for line, record in records.items()}
    widths = {
        line: len(row.split()) if separator == " " else row.count(separator) + 1
        for line, row in rows.items()
    }
    short = [n for n, cells in widths.items() if 1 < cells < least and _HAS_A_NUMBER.match(rows[n])]
    if short:
        scans = list(filter(_HAS_A_NUMBER.match, rows.values()))
        has_gaps = len(short) > 1 or any(2 * separator in row for row in scans)
        if not has_gaps or any(row.endswith(separator) for row in scans) or separator == " ":
            raise _wrong_width(widths[short[0]], "complete or remove it", dialect, source, short[0])


def _wrong_width(cells: int, cure: str, dialect: Dialect, source: Source, line: int) -> Exception:
    widths = [len(row) for row in dialect.sample]
    is_markup = any(row[0].startswith("<") for row in dialect.sample if row)
    if is_markup or (len(widths) > 4 and widths.count(len(dialect.names)) < 0.8 * len(widths)):
        return source.error(f"the layout is unknown: its lines differ in shape; {REWRITE_IT}")
    problem = f"has {cells} cells where the table has {len(dialect.names)} columns"
    return source.error(f"{problem}; {cure}", line)
