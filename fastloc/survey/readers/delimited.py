"""Text tables, a block at a time."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain, zip_longest

import numpy as np
import polars as pl

from fastloc.survey.readers import repairs
from fastloc.survey.readers.dialect import Dialect, sniff
from fastloc.survey.readers.file import Block, File, count_bytes
from fastloc.survey.readers.pipeline import ahead
from fastloc.survey.readers.roles import names_an_ap, names_no_ap, role_of
from fastloc.survey.readers.source import Source
from fastloc.survey.readers.table import POLARS_ERRORS, Table, stack

Schema = dict[str, pl.DataType]

_INTEGER, _LEVEL, _NUMBER, _TEXT = pl.Int16(), pl.Float32(), pl.Float64(), pl.String()
_NARROW = 32  # columns; up to here, parsing as integers saves less than a failed attempt costs
_MEASURES = ("x", "y", "z", "longitude", "latitude", "heading", "rssi", "time")


def tables(
    blocks: Iterable[Block], source: Source, dialect: Dialect | None = None
) -> Iterator[Table]:
    """The blocks' rows. Without a dialect, the first block's lines give one."""
    blocks = iter(blocks)
    first = next(blocks)
    dialect = dialect or sniff(first, source)
    parser = _Parser(dialect, source)
    return ahead(chain([parser.table(first, dialect.skip)], map(parser.table, blocks)))


def whole_table(file: File) -> Table:
    file.hold_to_limits()
    return stack(list(tables(file.blocks(), file)))


class _Parser:
    """Tries the fastest column types first, and for a file's later blocks the last that worked."""

    def __init__(self, dialect: Dialect, source: Source) -> None:
        self.dialect, self.source = dialect, source
        fastest = _schema(dialect, source)
        floats = {name: _NUMBER if kind is _INTEGER else kind for name, kind in fastest.items()}
        self.as_text: Schema = dict.fromkeys(fastest, _TEXT)
        usable = not source.options.get("decimal")
        self.schemas = [fastest, floats] * usable + [self.as_text]

    def table(self, block: Block, skip: int = 0) -> Table:
        block = block._replace(data=repairs.without_padding(block.data, self.dialect.separator))
        if block.lines * len(self.as_text) > 16 * len(block.data) + (1 << 24):
            problem = "most lines are far shorter than the header; remove them"
            raise self.source.error(problem, block.line)
        frame = self._frame(block, skip)
        lines = block.line + skip + np.arange(frame.height)
        return Table(self.source, frame, lines, self.dialect.named, self.dialect.separator != ",")

    def _frame(self, block: Block, skip: int) -> pl.DataFrame:
        stray_quote = b'"' in block.data and count_bytes(block.data, '"') % 2  # polars may panic
        for at, schema in enumerate([] if stray_quote else self.schemas):
            with suppress(*POLARS_ERRORS):
                frame = self._read(block.data, schema, skip)
                self.schemas = self.schemas[at:]
                if frame.to_series(-1).has_nulls() and not self._all_full(
                    block, frame.height + skip
                ):
                    repairs.check_short_rows(block.after(skip), self.dialect, self.source)
                return frame
        block = block.after(skip)
        block = block._replace(data=repairs.well_formed(block, self.dialect, self.source))
        repairs.check_short_rows(block, self.dialect, self.source)
        try:
            return self._read(block.data, self.as_text)
        except POLARS_ERRORS as error:
            raise self.source.error("is not a table; check its quotes", block.line) from error

    def _all_full(self, block: Block, lines: int) -> bool:
        separators = count_bytes(block.data, self.dialect.separator)
        return b'"' not in block.data and separators == lines * (len(self.as_text) - 1)

    def _read(self, data: bytes, schema: Schema, skip: int = 0) -> pl.DataFrame:
        return pl.read_csv(
            data,
            has_header=False,
            separator=self.dialect.separator,
            skip_lines=skip,
            schema=schema,
            missing_columns="insert",
            raise_if_empty=False,
        )


def _schema(dialect: Dialect, source: Source) -> Schema:
    """Parsing straight to numbers is faster, but is only for columns that cannot be names."""
    schema: Schema = dict.fromkeys(dialect.names, _TEXT)
    samples = zip_longest(*dialect.sample, fillvalue="")
    trust_names = not source.options.get("columns")
    for name, sample in zip(dialect.names, samples, strict=False):
        cells = set(sample)
        kinds = set(map(_kind, cells))
        if "text" in kinds:
            continue
        is_whole = kinds == {"small"} and len(schema) > _NARROW
        if names_an_ap(name):
            schema[name] = _INTEGER if is_whole else _LEVEL
        elif not names_no_ap(name) and any(cell == "100" or cell[:1] == "-" for cell in cells):
            schema[name] = _INTEGER if is_whole else _NUMBER
        elif trust_names and role_of(name) in _MEASURES and cells != {""}:
            schema[name] = _NUMBER
    return schema


@lru_cache(1 << 10)
def _kind(cell: str) -> str:
    if re.fullmatch(r"(-?\d{1,3})?", cell):
        return "small"
    return "number" if re.fullmatch(r"-?\d{1,13}(\.\d*)?", cell) else "text"
