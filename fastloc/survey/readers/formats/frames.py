"""Data frames and Parquet files."""

import io
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from fastloc.base import forks, limits
from fastloc.base.arrays import Indices
from fastloc.base.text import quoted
from fastloc.survey.readers.file import File
from fastloc.survey.readers.source import Source
from fastloc.survey.readers.tables.records import table_of_columns
from fastloc.survey.readers.tables.table import Column, Table, Text, distinct_names

POLARS_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)

_CELLS_PER_BLOCK = 1 << 24


def read_frame(frame: Any, source: Source) -> Iterator[Table]:
    """A Polars or pandas frame, an Arrow table, or a dict of columns."""
    forks.refuse_if_polars_would_hang()
    try:
        if hasattr(frame, "iloc"):
            frame = _from_pandas(frame)
        if not isinstance(frame, pl.LazyFrame):
            frame = pl.DataFrame(frame, strict=False).lazy()
    except (TypeError, ValueError, *POLARS_ERRORS) as error:
        raise source.error(f"is not a table ({error}); give columns of one length") from error
    return _slices(frame, source)


def read_parquet(file: File) -> Iterator[Table]:
    forks.refuse_if_polars_would_hang()
    content = file.path.resolve() if file.is_plain() else io.BytesIO(file.binary())
    return _slices(pl.scan_parquet(content, glob=False, hive_partitioning=False), file)


def column_from(series: pl.Series) -> Column:
    kind = series.dtype
    if kind.is_numeric():
        return (series.cast(float) if kind.is_decimal() else series).to_numpy()
    if kind in (pl.Datetime, pl.Date, pl.Duration):
        ticks = series.dt.total_microseconds() if kind == pl.Duration else series.dt.epoch("us")
        return np.asarray(ticks.to_numpy() / 1e6)
    codes, values = categories_of(series.cast(pl.String))
    names = Text.of([*values, None])
    return Text(names.codes.take(codes), names.values)


def categories_of(texts: pl.Series) -> tuple[Indices, pl.Series]:
    """Each row's index among the distinct texts, or -1, and those texts."""
    categories = pl.Categories.random()
    coded = texts.to_frame().lazy().select(pl.all().cast(pl.Categorical(categories))).collect()
    codes = coded.to_series().to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
    return codes, categories.to_series()


def _from_pandas(frame: Any) -> pl.DataFrame:
    """Column by column, which needs no pyarrow and copes with columns of mixed types."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    columns = []
    for at, name in enumerate(distinct_names(map(str, frame.columns))):
        column = frame.iloc[:, at]
        values = column.to_numpy()
        if values.dtype.kind not in "iufM":
            cells = (cell.tolist() if isinstance(cell, np.ndarray) else cell for cell in values)
            values = [None if gap else str(c) for c, gap in zip(cells, column.isna(), strict=True)]
        columns.append(pl.Series(name, values, nan_to_null=True))
    return pl.DataFrame(columns)


def _slices(frame: pl.LazyFrame, source: Source) -> Iterator[Table]:
    source.row_word = "row"
    try:
        kinds = frame.collect_schema()
        height = frame.select(pl.len()).collect().item()
        if len(kinds) > limits.MAX_APS or height * len(kinds) > limits.MAX_FILE_BYTES:
            problem = f"has {height:,} rows of {len(kinds):,} columns, past the limit"
            raise source.error(f"{problem}; take a sample")
        names = distinct_names(kinds)
        named = any(name.removeprefix("column_") != str(at) for at, name in enumerate(names))
        names = names if named else [str(at + 1) for at in range(len(names))]
        declared = kinds["ap"].categories if isinstance(kinds.get("ap"), pl.Enum) else []  # type: ignore[attr-defined]
        step = _CELLS_PER_BLOCK // max(len(kinds), 1)
        for start in range(0, height, step):
            part = frame.slice(start, step).collect()
            columns = dict(zip(names, map(_cells, part), strict=True))
            table = table_of_columns(columns, start + 1 + np.arange(part.height), source)
            yield replace(table, named=named, declared_aps=list(declared))
    except POLARS_ERRORS as error:
        cause = quoted(str(error).partition("\n")[0])
        raise source.error(f"cannot be read as a table ({cause}); write it again") from error


def _cells(series: pl.Series) -> Column | list[Any]:
    is_object = series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary)
    return series.to_list() if is_object else column_from(series)
