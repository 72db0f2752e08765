"""Mannheim traces: `t=ms;id=device;pos=x,y,z;degree=d;BSSID=dBm,Hz,mode;...`, a scan to a line.

A trace has millions of fields but few distinct ones, so each distinct one is parsed just once.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from fastloc.base.arrays import Array, Bools, Doubles, Indices, SparseRows
from fastloc.base.limits import STRONGEST_DBM, WEAKEST_DBM
from fastloc.base.text import quoted
from fastloc.survey.readers.file import Block, File
from fastloc.survey.readers.pipeline import ahead
from fastloc.survey.readers.scans import number_aps
from fastloc.survey.survey import Survey

_ACCESS_POINT = 3  # the other mode is an ad hoc peer
_LABELS = ["id", "pos", "degree"]
_FORM = "t=ms;id=device;pos=x,y,z;degree=d;BSSID=dBm,Hz,mode"


class _Fields(NamedTuple):
    """A block's scans, and their fields after the time."""

    lines: Indices  # (scans,)
    time: Doubles
    scan: Array  # (fields,)
    kind: Array  # (fields,) a row of `distinct`
    distinct: pl.Series


def read_trace(file: File) -> Iterator[Survey]:
    file.notes.say("Levels: dBm.")
    for fields in ahead(_split(block, file) for block in file.blocks()):
        if len(fields.lines):
            yield _survey(fields, file)


def _split(block: Block, file: File) -> _Fields:
    text = pl.col("line").str.strip_chars()
    rows = (
        pl.scan_lines(block.data, row_index_name="row")
        .filter(text != "", ~text.str.starts_with("#"))
        .select("row", text.str.splitn(";", 2).struct.rename_fields(["time", "rest"]))
        .unnest("line")
        .with_columns(pl.col("rest").fill_null("").str.split(";"))
        .collect()
    )
    lines = block.line + rows["row"].to_numpy().astype(np.int64)
    time = rows["time"].str.strip_chars("tT= ").cast(pl.Float64, strict=False).to_numpy()
    if not (timed := np.isfinite(time)).all():
        row = int(timed.argmin())
        raise _misfit(rows["time"][row], lines[row], file)
    kinds = pl.Categories.random()
    fields = rows.lazy().select(pl.col("rest").explode().cast(pl.Categorical(kinds))).collect()
    kind = fields.to_series().to_physical().to_numpy()
    scan = np.repeat(np.arange(len(lines), dtype=np.int32), rows["rest"].list.len().to_numpy())
    return _Fields(lines, time / 1000, scan, kind, kinds.to_series().fill_null(""))


def _survey(fields: _Fields, file: File) -> Survey:
    key, text = fields.distinct.str.splitn("=", 2).struct.unnest()
    key, text = key.str.strip_chars().str.to_lowercase(), text.str.strip_chars()
    parts = text.str.splitn(",", 4).struct.unnest()[:, :3]
    numbers = parts.select(pl.all().str.strip_chars().cast(pl.Float64, strict=False))
    values = numbers.to_numpy()
    is_id, is_position, is_heading = ((key == label).to_numpy() for label in _LABELS)
    is_reading = ~key.is_in([*_LABELS, ""]).to_numpy()
    level, mode = values[:, 0], values[:, 2]
    unsound = (
        (is_reading & ~((level >= WEAKEST_DBM) & (level <= STRONGEST_DBM) & (mode >= 0)))
        | (is_position & ~(numbers[:, 0].is_not_null() & numbers[:, 1].is_not_null()).to_numpy())
        | (is_heading & numbers[:, 0].is_null().to_numpy())
    )
    if unsound.any():
        at = unsound[fields.kind].argmax()
        raise _misfit(fields.distinct[int(fields.kind[at])], fields.lines[fields.scan[at]], file)
    is_ap = is_reading & (mode == _ACCESS_POINT)
    peers = int(np.count_nonzero((is_reading & ~is_ap).take(fields.kind)))
    file.notes.count("Dropped readings of ad hoc devices", peers)
    device, position, heading = _labels(fields, [is_id, is_position, is_heading])
    values = np.vstack([values, np.full(3, np.nan)])
    return Survey(
        *_readings(fields, is_ap, key, level, file),
        position=values.take(position, axis=0),
        heading=values[:, 0].take(heading),
        time=fields.time,
        device=np.array([*text, None], object).take(device),
    )


def _readings(
    fields: _Fields, is_ap: Bools, key: pl.Series, level: Array, file: File
) -> tuple[SparseRows, list[str]]:
    names = key.filter(is_ap).to_list()
    aps, column_of = number_aps(set(names))
    column = np.zeros(len(key), np.int32)
    column[is_ap] = [column_of[name] for name in names]
    heard = np.flatnonzero(is_ap.take(fields.kind))
    kind, shape = fields.kind.take(heard), (len(fields.lines), len(aps))
    readings = SparseRows.from_cells(
        fields.scan.take(heard), column.take(kind), level.take(kind), shape
    )
    file.notes.count("Averaged repeats of an AP in a scan", len(heard) - len(readings.values))
    return readings, aps


def _labels(fields: _Fields, wanted: list[Bools]) -> Indices:
    """For each of these sets of distinct fields, the one that each scan has, or -1."""
    which = np.select(wanted, range(len(wanted)), -1).astype(np.int8).take(fields.kind)
    given = np.flatnonzero(which >= 0)
    kinds = np.full((len(wanted), len(fields.lines)), -1)
    kinds[which.take(given), fields.scan.take(given)] = fields.kind.take(given)
    return kinds


def _misfit(field: str, line: int, file: File) -> Exception:
    return file.error(f"{quoted(field)} does not fit {_FORM}; correct or remove the line", line)
