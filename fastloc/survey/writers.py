"""Write a survey as JSON Lines, CSV, ARFF or Parquet. `read` can read each of them back."""

import gzip
import io
import re
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import pairwise
from pathlib import Path
from typing import IO, cast

import numpy as np
import polars as pl

from fastloc.base import forks
from fastloc.base.arrays import spans, starts_of
from fastloc.base.errors import InputError
from fastloc.base.files import PathLike, atomic_writer
from fastloc.base.progress import with_progress
from fastloc.survey import native
from fastloc.survey.formulas import guard
from fastloc.survey.readers.tables.names import AP_PREFIX, ap_in, names_an_ap
from fastloc.survey.survey import Survey

_CELLS_PER_BLOCK = 1 << 23
_TEXT_FIELDS = ("building", "device", "zone")  # Weka takes the last attribute as the class
_UNWRITABLE_SUFFIXES = (".xls", ".xlsx", ".ods", ".tsv", ".zip", ".bz2", ".xz", ".zst", ".floc")


def write(survey: Survey, path: PathLike, *, unheard: float | None = None) -> None:
    """Write a survey to a file. An existing file is replaced only if writing succeeds.

    Parameters
    ----------
    survey : Survey
        The scans to write.
    path : str or path-like
        The suffix chooses the format: .csv, .arff or .parquet. Any other name, such as .jsonl,
        gives fastloc's own format. Add .gz to compress the file.
    unheard : float, optional
        In CSV and ARFF, the number to write for an AP that was not heard. The default is a gap.
    """
    kind, compressed = format_of(path)
    forks.refuse_if_polars_would_hang()
    with atomic_writer(path) as stored:
        packed = gzip.GzipFile("", "wb", 3, stored, 0) if compressed else nullcontext(stored)
        with packed as opened:
            file = cast(IO[bytes], opened)
            if kind == ".parquet":
                buffer = io.BytesIO()  # Polars would turn a full disk into an error of its own
                _long_table(survey).write_parquet(buffer)
                file.write(buffer.getbuffer())
            else:
                writer = {".csv": _csv, ".arff": _arff}.get(kind)
                for text in writer(survey, unheard) if writer else _native(survey):
                    file.write(text.encode())


def format_of(path: PathLike) -> tuple[str, bool]:
    """Return the suffix that decides the format, and whether to compress."""
    name = Path(path).name.lower()
    kind = Path(name.removesuffix(".gz")).suffix
    if kind in _UNWRITABLE_SUFFIXES:
        raise InputError(f"{path}: cannot write {kind}; use .jsonl, .csv, .arff or .parquet")
    return kind, name.endswith(".gz")


def _labels(survey: Survey) -> pl.DataFrame:
    axes = ("longitude", "latitude", "z") if survey.degrees else "xyz"
    numbers = dict(zip(axes, () if survey.position is None else survey.position.T, strict=False))
    numbers |= {name: getattr(survey, name) for name in ("heading", "floor", "time")}
    columns = [
        pl.Series(name, values, nan_to_null=True).cast(pl.Int64 if name == "floor" else pl.Float64)
        for name, values in numbers.items()
        if values is not None
    ]
    for name in _TEXT_FIELDS:
        if (labels := getattr(survey, name)) is not None:
            columns.append(
                pl.Series(name, [None if v is None else str(v) for v in labels], pl.String)
            )
    return pl.DataFrame(columns)


def _blocks(survey: Survey, width: int) -> Iterator[tuple[int, int]]:
    step = max(_CELLS_PER_BLOCK // max(width, 1), 1)
    for start in with_progress(range(0, len(survey), step), "Writing"):
        yield start, min(start + step, len(survey))


def _native(survey: Survey) -> Iterator[str]:
    yield from native.header_lines(survey.aps, survey.unheard)
    labels, readings, aps = _labels(survey), survey.readings, np.array(survey.aps, object)
    for start, stop in _blocks(survey, 16 * int(readings.lengths.max(initial=1))):
        block = readings.take(np.arange(start, stop))
        distinct, which = np.unique(block.values, return_inverse=True)
        shortest = [float(str(level)) if level % 1 else int(level) for level in distinct]
        names, levels = aps[block.columns].tolist(), np.array(shortest, object)[which].tolist()
        rows = labels[start:stop].to_dicts() if labels.width else [{}] * (stop - start)
        for row, (first, end) in zip(rows, pairwise(block.starts.tolist()), strict=True):
            yield native.scan_line(row, dict(zip(names[first:end], levels[first:end], strict=True)))


def _column_names(survey: Survey) -> list[str]:
    return [
        ap if names_an_ap(ap) and ap_in(ap) == ap == guard(ap) else AP_PREFIX + ap
        for ap in survey.aps
    ]


def _wide_blocks(survey: Survey, unheard: float | None) -> Iterator[tuple[slice, pl.DataFrame]]:
    values = np.append(survey.readings.values, unheard or 0)
    kind = pl.Float32 if (values % 1).any() or abs(unheard or 0) > 1e9 else pl.Int32
    schema = _column_names(survey)
    for start, stop in _blocks(survey, len(schema)):
        dense = survey.readings.take(np.arange(start, stop)).to_dense(
            np.nan if unheard is None else unheard
        )
        columns = (
            pl.Series(name, column, nan_to_null=True)
            for name, column in zip(schema, dense.T.copy(), strict=True)
        )
        yield slice(start, stop), pl.DataFrame([column.cast(kind) for column in columns])


def _map_text(labels: pl.DataFrame, spell: Callable[[str], str]) -> pl.DataFrame:
    return labels.with_columns(
        labels[name].replace({text: spell(text) for text in labels[name].drop_nulls().unique()})
        for name in _TEXT_FIELDS
        if name in labels.columns
    )


def _csv(survey: Survey, unheard: float | None) -> Iterator[str]:
    labels = _map_text(_labels(survey), guard)
    for rows, levels in _wide_blocks(survey, unheard):
        block = pl.DataFrame([*labels[rows], *levels])
        yield block.write_csv(include_header=not rows.start)


def _arff(survey: Survey, unheard: float | None) -> Iterator[str]:
    labels = _map_text(_labels(survey), _arff_text)
    yield "@relation survey\n\n"
    for name in _column_names(survey):
        yield f"@attribute {_arff_text(name)} numeric\n"
    for column in labels:
        values = (
            ",".join(column.drop_nulls().unique().sort()) if column.name in _TEXT_FIELDS else None
        )
        yield f"@attribute {column.name} {'numeric' if values is None else f'{{{values}}}'}\n"
    yield "\n@data\n"
    for rows, levels in _wide_blocks(survey, unheard):
        block = pl.DataFrame([*levels, *labels[rows]])
        yield block.write_csv(include_header=False, null_value="?", quote_style="never")


def _arff_text(text: str) -> str:
    if re.fullmatch(r"[\w.:-]+", text):
        return text
    escaped = re.sub(r"['\\]", r"\\\g<0>", text)
    return "'" + escaped.translate({10: r"\n", 13: r"\r", 9: r"\t"}) + "'"


def _long_table(survey: Survey) -> pl.DataFrame:
    """Return a row for each reading. An empty scan gets one row without AP or level."""
    readings = survey.readings
    heights = np.maximum(readings.lengths, 1)
    scans = np.repeat(np.arange(len(survey)), heights)
    filled = spans(starts_of(heights)[:-1], readings.lengths)
    columns, levels = np.full(len(scans), len(survey.aps)), np.full(len(scans), np.nan, np.float32)
    columns[filled], levels[filled] = readings.columns, readings.values
    aps = pl.Series("ap", [*survey.aps, None], pl.Enum(survey.aps))
    labels = [column.gather(scans) for column in _labels(survey)]
    rssi = pl.Series("rssi", levels, nan_to_null=True)
    return pl.DataFrame([pl.Series("scan", scans), *labels, aps.gather(columns), rssi])
