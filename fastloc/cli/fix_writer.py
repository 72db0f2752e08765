"""Write fixes to standard output, as CSV or JSON Lines."""

import csv
import json
import sys
from functools import lru_cache
from operator import attrgetter

import numpy as np

from fastloc.base.arrays import Array
from fastloc.base.text import printable
from fastloc.compiler.records import FixField
from fastloc.model import Fix, Fixes
from fastloc.survey.formulas import guard

_LOCATION_FIELDS = ("x", "y", "z", "floor", "building", "zone")
_QUALITY_FIELDS = ("known", "confidence", "radius", "matched_aps", "unknown_aps")
_TEXT = ("building", "zone", "device")
_BOOLEAN_TEXT = {True: "true", False: "false"}


class FixWriter:
    """Writes a row for each fix. JSON has every field; CSV has only those that the model gives."""

    def __init__(self, fields: FixField, as_json: bool) -> None:
        available = [name for name in _LOCATION_FIELDS if FixField[name.upper()] in fields]
        self._fields = list(Fix().as_dict()) if as_json else [*available, *_QUALITY_FIELDS]
        self._values = attrgetter(*self._fields)
        self._columns = [*self._fields, "time", "device"]
        self._texts = [at for at, name in enumerate(self._columns) if name in _TEXT]
        self._known = self._columns.index("known")
        self._as_json, self._has_header = as_json, as_json
        self._csv = csv.writer(sys.stdout, lineterminator="\n")

    def write(self, fix: Fix, time: float | None, device: object) -> None:
        """Write one fix, with the time and the device of its scan."""
        row = [*self._values(fix), time, device]
        if self._as_json:
            sys.stdout.write(json.dumps(dict(zip(self._columns, row, strict=True))) + "\n")
            return
        self._start()
        for at in self._texts:
            row[at] = _cell(row[at])
        row[self._known] = _BOOLEAN_TEXT[fix.known]
        self._csv.writerow(row)

    def write_error(self, reason: str) -> None:
        """Write an empty fix for a scan that could not be read."""
        if self._as_json:
            print(json.dumps(dict.fromkeys(self._columns) | Fix().as_dict() | {"error": reason}))
        else:
            self.write(Fix(), None, None)

    def write_many(self, fixes: Fixes, time: Array | None, device: Array | None) -> None:
        """Write the same rows as `write` would, but many times faster."""
        import polars as pl

        series = []
        for name, values in zip(self._columns, [*self._values(fixes), time, device], strict=True):
            if values is None:
                series.append(pl.repeat(None, len(fixes), dtype=pl.String, eager=True).alias(name))
            elif name in _TEXT:
                labels = values.tolist()
                distinct = {label: at for at, label in enumerate(set(labels))}
                cells = list(distinct if self._as_json else map(_cell, distinct))
                rows = np.fromiter(map(distinct.__getitem__, labels), np.uint32, len(labels))
                series.append(pl.Series(name, cells, strict=False).gather(rows))
            else:
                column = pl.Series(name, values, nan_to_null=True)
                series.append(column.cast(pl.Int32) if name == "floor" else column)
        table = pl.DataFrame(series)
        self._start()
        sys.stdout.write(
            table.write_ndjson() if self._as_json else table.write_csv(include_header=False)
        )

    def _start(self) -> None:
        """Write the header with the first row, so that a refused file gives no output."""
        if not self._has_header:
            self._has_header = True
            self._csv.writerow(self._columns)


@lru_cache(1 << 16)
def _cell(label: object) -> object:
    return guard(printable(label)) if isinstance(label, str) else label
