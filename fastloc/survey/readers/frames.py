"""Tables that are not text: data frames, Parquet and workbooks."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from fastloc.base import limits
from fastloc.base.text import listed, quoted
from fastloc.survey.readers import delimited
from fastloc.survey.readers.file import Block, File
from fastloc.survey.readers.source import Source
from fastloc.survey.readers.table import POLARS_ERRORS, Table, distinct_names
from fastloc.survey.readers.tabular import surveys_of
from fastloc.survey.survey import Survey

_CELLS_PER_BLOCK = 1 << 24
_DAMAGE = (*POLARS_ERRORS, OSError)


def read_frame(frame: Any, source: Source) -> Iterator[Survey]:
    """A polars or pandas frame, an Arrow table, or a dict of columns."""
    try:
        if hasattr(frame, "iloc"):
            frame = _from_pandas(frame)
        lazy = (
            frame if isinstance(frame, pl.LazyFrame) else pl.DataFrame(frame, strict=False).lazy()
        )
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise source.error(f"is not a table ({error}); give columns of one length") from error
    return surveys_of(_slices(lazy, source))


def read_parquet(file: File) -> Iterator[Survey]:
    with file.path.open("rb") as stored:
        on_disk = file.path.is_file() and stored.read(4) == b"PAR1"
    content = file.path.resolve() if on_disk else io.BytesIO(file.binary())
    return surveys_of(_slices(pl.scan_parquet(content, glob=False, hive_partitioning=False), file))


def read_workbook(file: File) -> Iterator[Survey]:
    """A sheet is read as the text of its cells, so that titles and gaps fare as they do in CSV."""
    import fastexcel

    file.row_word, file.guards_formulas = "row", True
    try:
        book = fastexcel.read_excel(file.binary())
        wanted = file.options.get("sheet")
        if wanted is not None and wanted not in book.sheet_names:
            raise file.error(
                f"has no sheet {quoted(wanted)}; choose from {listed(book.sheet_names)}"
            )
        loaded = (
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in ([wanted] if wanted else book.sheet_names)
        )
        sheets = {
            s.name: s.to_polars() for s in loaded if s.width and (wanted or s.visible == "visible")
        }
    except (fastexcel.FastExcelError, *_DAMAGE) as error:
        raise file.error("is a damaged workbook, or none; save it again as .xlsx") from error
    texts = {
        name: cells.write_csv(include_header=False, separator="\t")
        for name, cells in sheets.items()
    }
    names = [
        name for name, text in texts.items() if text.count("\t-") + text.count("\n-") > 1
    ] or list(texts)
    if len(names) > 1:
        raise file.error(f"has the sheets {listed(names)}; choose one with --sheet (sheet=)")
    for name in names:
        file.notes.say(f"Sheet: {quoted(name)}.")
        yield from surveys_of(delimited.tables([Block.of(texts[name].encode())], file))


def _from_pandas(frame: Any) -> pl.DataFrame:
    """Column by column, which needs no pyarrow and copes with columns of mixed types."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    columns = []
    for at, name in enumerate(distinct_names(list(map(str, frame.columns)))):
        column = frame.iloc[:, at]
        values = column.to_numpy()
        if values.dtype.kind not in "iufM":
            values = [
                None if gap else str(cell) for cell, gap in zip(values, column.isna(), strict=True)
            ]
        columns.append(pl.Series(name, values, nan_to_null=True))
    return pl.DataFrame(columns)


def _slices(frame: pl.LazyFrame, source: Source) -> Iterator[Table]:
    source.row_word = "row"
    try:
        kinds = frame.collect_schema()
        flat = [
            name
            for name, kind in kinds.items()
            if not (kind.is_nested() or kind in (pl.Object, pl.Binary))
        ]
        height = frame.select(pl.len()).collect().item()
        if len(flat) > limits.MAX_APS or height * len(flat) > limits.MAX_FILE_BYTES:
            raise source.error(
                f"has {height:,} rows of {len(flat):,} columns, past the limit; take a sample"
            )
        names = distinct_names(flat)
        named = [name.removeprefix("column_") for name in names] != list(
            map(str, range(len(names)))
        )
        step = _CELLS_PER_BLOCK // max(len(flat), 1)
        for start in range(0, height if flat else 0, step):
            part = frame.slice(start, step).collect()
            part = part if len(flat) == part.width else pl.DataFrame([part[name] for name in flat])
            part.columns = names if named else [str(at + 1) for at in range(len(names))]
            yield Table(source, part, start + 1 + np.arange(part.height), named)
    except _DAMAGE as error:
        cause = str(error).partition("\n")[0]
        raise source.error(
            f"cannot be read as a table ({quoted(cause)}); write it again"
        ) from error
