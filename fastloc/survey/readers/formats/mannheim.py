"""Mannheim traces: `t=ms;id=device;pos=x,y,z;degree=d;BSSID=dBm,Hz,mode;...`, a scan to a line.

A trace has millions of fields but few distinct ones, so each distinct one is parsed just once.
"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import polars as pl

from fastloc.base import forks
from fastloc.base.text import quoted
from fastloc.base.threads import prefetched
from fastloc.survey.readers.file import Block, File
from fastloc.survey.readers.formats.frames import column_from
from fastloc.survey.readers.tables.table import Nested, Table, Text, as_text

_DEVICE, _POSITION, _HEADING, _AP, _PEER, _EMPTY, _MALFORMED = range(7)
_ACCESS_POINT_MODE = 3  # the other mode is an ad hoc peer
_FORM = "t=ms;id=device;pos=x,y,z;degree=d;BSSID=dBm,Hz,mode"


def read_trace(file: File) -> Iterator[Table]:
    forks.refuse_if_polars_would_hang()
    file.options.setdefault("as_is", True)
    return prefetched(_table(block, file) for block in file.blocks())


def _table(block: Block, file: File) -> Table:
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
        raise _misfit(rows["time"][int(timed.argmin())], lines[timed.argmin()], file)
    fields = as_text(column_from(rows["rest"].explode()))
    scan = np.repeat(np.arange(len(lines)), rows["rest"].list.len().to_numpy())
    kinds, texts, *numbers = zip(*map(_parse_field, [*fields.values, ""]), strict=True)
    kind, names, values = np.array(kinds, np.int8)[fields.codes], Text.of(texts), np.array(numbers)
    if (malformed := kind == _MALFORMED).any():
        at = malformed.argmax()
        raise _misfit(fields.values[fields.codes[at]], lines[scan[at]], file)
    file.notes.count("Dropped readings of ad hoc devices", np.count_nonzero(kind == _PEER))

    device, position, heading = labels = np.full((3, len(lines)), -1)
    given = np.flatnonzero(kind <= _HEADING)
    labels[kind[given], scan[given]] = fields.codes[given]
    heard = np.flatnonzero(kind == _AP)
    readings = Table(file, {}, lines[scan[heard]]).with_roles(
        ap=names[fields.codes[heard]], rssi=values[0].take(fields.codes[heard])
    )
    x, y, z = values.take(position, axis=1)
    return Table(file, {}, lines, nested={"": Nested(readings, scan[heard])}).with_roles(
        x=x, y=y, z=z, heading=values[0].take(heading), time=time / 1000, device=names[device]
    )


def _parse_field(field: str) -> tuple[int, str, float, float, float]:
    """Its kind, the device or AP that it names, and up to three numbers."""
    key, _, value = (part.strip() for part in field.partition("="))
    if (key := key.lower()) in ("id", ""):
        return _DEVICE if key else _EMPTY, value, np.nan, np.nan, np.nan
    with suppress(ValueError):
        first, second, third = [*map(float, value.split(",")[:3]), np.nan, np.nan][:3]
        if key == "degree" or (key == "pos" and second == second):
            return _HEADING if key == "degree" else _POSITION, "", first, second, third
        if third >= 0:
            return _AP if third == _ACCESS_POINT_MODE else _PEER, key, first, second, third
    return _MALFORMED, "", np.nan, np.nan, np.nan


def _misfit(field: str, line: int, file: File) -> Exception:
    return file.error(f"{quoted(field)} does not fit {_FORM}; correct or remove the line", line)
