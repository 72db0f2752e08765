"""Mannheim traces: `t=ms;id=device;pos=x,y,z;degree=d;BSSID=dBm,Hz,mode;...`, a scan to a line."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from fastloc.base.arrays import Array, Bools, SparseRows
from fastloc.base.limits import STRONGEST_DBM, WEAKEST_DBM
from fastloc.survey.readers.file import Block, File
from fastloc.survey.readers.labels import as_objects
from fastloc.survey.readers.scans import number_aps
from fastloc.survey.readers.source import quoted
from fastloc.survey.survey import Survey

_ACCESS_POINT = 3  # the other mode is an ad hoc peer
_TIME, _DEVICE, _POSITION, _HEADING, _BLANK = range(-5, 0)
_KINDS = {"t": _TIME, "id": _DEVICE, "pos": _POSITION, "degree": _HEADING}
# So changed, a trace is a table with a row per field, which polars parses at full speed.
_AS_TABLE = bytes.maketrans(b";,", b"\n=")


def read_trace(file: File) -> Iterator[Survey]:
    file.notes.say("Levels: dBm.")
    for block in file.blocks():
        fields = _Fields(block, file)
        if fields.scans:
            yield fields.survey()


class _Fields:
    """Every `key=first,second,third` of a block."""

    def __init__(self, block: Block, file: File) -> None:
        text = re.sub(rb"#.*", b"", block.data) if b"#" in block.data else block.data
        if b" " in text or b"\t" in text:
            text = text.translate(None, b" \t")
        self.file, self.block = file, Block(block.line, text)
        keys = pl.Categorical(pl.Categories.random())
        frame = pl.read_csv(
            text.translate(_AS_TABLE),
            has_header=False,
            separator="=",
            quote_char=None,
            schema={"key": keys, "first": pl.String, "second": pl.Float64, "third": pl.Float64},
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
            ignore_errors=True,  # what does not parse is null, which `require` reports by line
            raise_if_empty=False,
        )
        distinct = frame["key"].drop_nulls().unique()
        self.keys = dict(zip(distinct.to_physical(), distinct, strict=True))
        kinds = np.full(max(self.keys, default=0) + 2, _BLANK, np.int32)
        for code, key in self.keys.items():
            kinds[code] = _KINDS.get(key.lower(), code)
        self.kind = kinds[frame["key"].to_physical().fill_null(len(kinds) - 1).to_numpy()]
        self.scan = np.cumsum(self.kind == _TIME, dtype=np.int32) - 1
        self.scans = int(self.scan[-1]) + 1 if len(self.scan) else 0
        self.text = frame["first"]
        self.first = self.text.cast(pl.Float64, strict=False).to_numpy()
        self.second, self.third = frame["second"].to_numpy(), frame["third"].to_numpy()
        self.require(np.flatnonzero((self.scan < 0) & (self.kind != _BLANK)), np.False_)

    def survey(self) -> Survey:
        readings, aps = self._readings()
        devices = np.flatnonzero(self.kind == _DEVICE)
        device = np.full(self.scans, None, object)
        device[self.scan[devices]] = as_objects(self.text.gather(devices))
        return Survey(
            readings,
            aps,
            position=self._per_scan(_POSITION, self.first, self.second, self.third),
            heading=self._per_scan(_HEADING, self.first)[:, 0],
            time=self._per_scan(_TIME, self.first)[:, 0] / 1000,
            device=device,
        )

    def _readings(self) -> tuple[SparseRows, list[str]]:
        rows = np.flatnonzero(self.kind >= 0)
        levels, modes = self.first[rows], self.third[rows]
        self.require(rows, (levels >= WEAKEST_DBM) & (levels <= STRONGEST_DBM) & (modes >= 0))
        is_ap = modes == _ACCESS_POINT
        rows, levels = rows[is_ap], levels[is_ap]
        codes = self.kind[rows]
        heard = np.flatnonzero(np.bincount(codes))
        aps, column_of = number_aps(self.keys[code] for code in heard)
        columns = np.zeros(max(self.keys) + 1, np.int32)
        columns[heard] = [column_of[self.keys[code]] for code in heard]
        readings = SparseRows.from_cells(
            self.scan[rows], columns[codes], levels, (self.scans, len(aps))
        )
        self.file.notes.count("Dropped readings of ad hoc devices", len(is_ap) - len(rows))
        self.file.notes.count(
            "Averaged repeats of an AP in a scan", len(rows) - len(readings.values)
        )
        return readings, aps

    def _per_scan(self, kind: int, *columns: Array) -> Array:
        rows = np.flatnonzero(self.kind == kind)
        given = np.column_stack([column[rows] for column in columns])
        scans = self.scan[rows]
        # An unknown position is written as NaN. A second one means that a line lacks its time.
        unknown = self.text.gather(rows).eq_missing("NaN").to_numpy()
        self.require(
            rows,
            (np.isfinite(given[:, :2]).all(axis=1) | unknown) & (np.diff(scans, prepend=-1) > 0),
        )
        values = np.full((self.scans, len(columns)), np.nan)
        values[scans] = given
        return values

    def require(self, rows: Array, sound: Bools | np.bool_) -> None:
        """Refuse the first of these fields that is not sound."""
        if len(rows) and not sound.all():
            text = self.block.data
            ends = np.flatnonzero(np.isin(np.frombuffer(text, np.uint8), list(b";\n")))
            bounds = [-1, *ends.tolist(), len(text)]
            row = rows[np.argmin(sound)]
            field = text[bounds[row] + 1 : bounds[row + 1]].decode()
            raise self.file.error(
                f"{quoted(field)} does not fit t=ms;id=device;pos=x,y,z;degree=d;BSSID=dBm,Hz,mode; "
                "correct or remove the line",
                self.block.line + text.count(b"\n", 0, bounds[row] + 1),
            )
