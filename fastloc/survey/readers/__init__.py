"""Reading surveys from files."""

import gzip
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from fastloc.base.arrays import SparseRows
from fastloc.base.files import PathLike
from fastloc.survey.survey import Survey

_ROLES = {
    "x": "x|longitude|ecoord",
    "y": "y|latitude|ncoord",
    "z": "z",
    "floor": "floor|floorid",
    "building": "building|buildingid",
    "zone": "zone|room|location|point",
    "heading": "heading",
    "device": "phoneid",
}


def read(source: PathLike | Sequence[PathLike]) -> Survey:
    """Read a Mannheim trace, a wide table or ARFF. Several files make one survey."""
    if isinstance(source, list | tuple):
        return Survey.concatenate([read(one) for one in source])
    raw = Path(str(source)).read_bytes()
    raw = gzip.decompress(raw) if raw[:2] == b"\x1f\x8b" else raw
    if b";pos=" in raw[:2000]:
        return _trace(raw)
    if raw.startswith(b"@relation"):
        head, body = raw.split(b"@data\n")
        raw = b",".join(re.findall(rb"@attribute (\S+)", head)) + b"\n" + body
    if b"\t" in raw[:100]:
        aps = raw[: raw.index(b"\n")].count(b"\t")
        raw = b"".join(b"ap%d," % (at + 1) for at in range(aps)) + b"zone\n" + raw
        raw = raw.replace(b"\t", b",")
    return _wide(pl.read_csv(raw, infer_schema_length=None))


def _wide(table: pl.DataFrame) -> Survey:
    found = {
        role: table[name]
        for role, pattern in _ROLES.items()
        for name in table.columns
        if re.fullmatch(pattern, name.lower())
    }
    aps = [name for name in table.columns if re.match(r"(?i)w?ap\d|mac\d|rssv|wifi-", name)]
    rss = table.select(pl.col(aps).cast(pl.Float32)).to_numpy(order="c", writable=True)
    rss[(rss == 100) | ((rss == -99) & ("point" in table.columns))] = np.nan
    axes = [found.pop(axis).to_numpy() for axis in "xyz" if axis in found]
    if "zone" in found:
        found["zone"] = found["zone"].cast(pl.String)
    labels = {role: column.to_numpy() for role, column in found.items()}
    return Survey(rss, aps, position=np.column_stack(axes) if axes else None, **labels)


def _trace(raw: bytes) -> Survey:
    lines = pl.read_csv(raw, separator="\0", has_header=False, comment_prefix="#").to_series()
    head = lines.str.extract_groups(
        r"^t=(\d+);id=([^;]*);pos=([^,]*),([^,]*),([^;]*);degree=([^;]*)"
    )
    time, device, x, y, z, heading = head.struct.unnest().get_columns()
    cells = lines.str.extract_all(r"[0-9a-f:]{17}=-?\d+,\d+,3").alias("cell").to_frame()
    cells = cells.with_row_index().explode("cell").drop_nulls()
    names = cells["cell"].str.head(17)
    aps = names.unique().sort()
    levels = cells["cell"].str.extract(r"=(-?\d+)").cast(pl.Float32).to_numpy()
    columns = names.cast(pl.Enum(aps)).to_physical().to_numpy()
    shape = (len(lines), len(aps))
    return Survey(
        SparseRows.from_cells(cells["index"].to_numpy(), columns, levels, shape),
        aps,
        position=np.column_stack([axis.cast(pl.Float64) for axis in (x, y, z)]),
        heading=heading.cast(pl.Float64).to_numpy(),
        time=time.cast(pl.Float64).to_numpy() / 1000,
        device=device.to_numpy(),
    )
