"""Appending scans to a survey file, so that no failure costs a scan that is already in it."""

import csv
import io
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fastloc.base.errors import InputError, SurveyError
from fastloc.survey import native
from fastloc.survey.formulas import guard
from fastloc.survey.readers import read

_CSV_COLUMNS = ("scan", "time", "zone", "x", "y", "z", "floor", "building", "heading", "ap", "rssi")
_NOT_APPENDABLE = (
    ".gz",
    ".bz2",
    ".xz",
    ".zip",
    ".arff",
    ".parquet",
    ".xlsx",
    ".xls",
    ".ods",
    ".floc",
)


class Recording:
    """A native survey file or, if named .csv, a long table. Its first scan creates it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._is_csv = path.suffix.lower() == ".csv"
        self._header = (
            ",".join(_CSV_COLUMNS) + "\n" if self._is_csv else next(native.header_lines())
        )
        if path.suffix.lower() in _NOT_APPENDABLE:
            raise InputError(f"{path}: cannot be appended to; record to .jsonl, and convert that")
        if not path.parent.is_dir() or (path.exists() and not path.is_file()):
            raise InputError(f"{path}: cannot be written; name a file in a folder that exists")
        self.last_scan = self._last_scan() if path.exists() and path.stat().st_size else None

    def append(self, rss: Mapping[str, float], **labels: Any) -> None:
        text = _csv_rows(labels, rss) if self._is_csv else native.scan_line(labels, rss)
        with self._opened() as file:
            lead = self._make_ready(file)
            end = file.seek(0, os.SEEK_END)
            try:
                rest = (lead + text).encode(errors="replace")
                while rest:
                    rest = rest[file.write(rest) :]
                os.fsync(file.fileno())
            except BaseException:  # an interrupt too
                file.truncate(end)
                raise

    @contextmanager
    def _opened(self) -> Iterator[io.FileIO]:
        try:
            with io.FileIO(self.path, "a+") as file:
                yield file
        except OSError as error:
            raise InputError(
                f"{self.path}: cannot be written ({error.strerror}); its earlier scans are safe"
            ) from error

    def _last_scan(self) -> dict[str, float] | None:
        with self._opened() as file:
            file.seek(0)
            first = file.read(len(self._header) + 8).decode("utf-8-sig", errors="replace")
        if (
            not first.startswith(self._header.strip())
            if self._is_csv
            else native.VERSION_KEY not in first
        ):
            raise InputError(
                f"{self.path}: is not a recording; record to a new file, and train on both"
            )
        try:
            return read(self.path).scan(-1)
        except SurveyError as error:
            if "holds no scans" in str(error):
                return None
            raise

    def _make_ready(self, file: io.FileIO) -> str:
        """What must precede the next scan. Removes a line left half written by a crash."""
        if not (size := file.seek(0, os.SEEK_END)):
            return self._header
        file.seek(size - 1)
        if file.read(1) == b"\n":
            return ""
        file.seek(0)
        last = file.readall().rpartition(b"\n")[2]
        if self._is_csv or _is_json(last):
            return "\n"
        file.truncate(size - len(last))
        return ""


def _is_json(line: bytes) -> bool:
    try:
        json.loads(line)
    except ValueError:
        return False
    return True


def _csv_rows(labels: Mapping[str, Any], rss: Mapping[str, float]) -> str:
    shared = {name: guard(v) if isinstance(v, str) else v for name, v in labels.items()}
    shared["scan"] = f"s{os.urandom(6).hex()}"
    text = io.StringIO()
    rows = (shared | {"ap": guard(ap), "rssi": level} for ap, level in rss.items())
    csv.DictWriter(text, _CSV_COLUMNS, lineterminator="\n").writerows(rows)
    return text.getvalue()
