"""Append scans to a survey file. A failure never damages the scans that are already in it."""

import codecs
import csv
import io
import json
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fastloc.base.errors import InputError
from fastloc.base.progress import log
from fastloc.base.text import quoted
from fastloc.survey import native
from fastloc.survey.formulas import guard
from fastloc.survey.readers import read
from fastloc.survey.survey import Survey

_NOT_APPENDABLE = re.compile(r"(?i)\.(gz|bz2|xz|zip|arff|parquet|xlsx?|ods|db|sqlite3?|mat|floc)")
_NOT_TEXT = re.compile(r"[\x00-\x1f\ud800-\udfff]")


class Recording:
    """Records the scans of one place in a JSON Lines survey, or in a long CSV table.

    The constructor checks that the labels suit the file. The first scan creates the file.
    """

    def __init__(self, path: Path, labels: Mapping[str, Any]) -> None:
        self.path = path
        self.last_scan: dict[str, float] | None = None
        self._labels = labels
        self._is_csv = path.suffix.lower() == ".csv"
        header = (
            ",".join(native.RECORDING_COLUMNS) + "\n"
            if self._is_csv
            else next(native.header_lines())
        )
        self._header = header.encode()
        self._checked_size = 0
        for name, label in labels.items():
            if isinstance(label, str) and _NOT_TEXT.search(label):
                raise InputError(
                    f"the {name} {quoted(label)} is not one line of text; type it again"
                )
        if _NOT_APPENDABLE.fullmatch(path.suffix):
            raise InputError(f"{path}: cannot be appended to; record to .jsonl, and convert that")
        exists = path.exists()
        can_create = path.parent.is_dir() and os.access(path.parent, os.W_OK)
        if not (path.is_file() if exists else can_create):
            raise InputError(f"{path}: cannot be written; name a file in a folder you can write to")
        if exists:
            with self._locked() as file:
                self._make_ready(file)

    def append(self, rss: Mapping[str, float], time: float) -> None:
        """Add a scan, given as dBm for each AP, and flush it to the disk."""
        labels = {**self._labels, "time": time}
        text = _csv_rows(labels, rss) if self._is_csv else native.scan_line(labels, rss)
        with self._locked() as file:
            self._make_ready(file)
            end = file.seek(0, os.SEEK_END)
            try:
                rest = (b"" if end else self._header) + text.encode()
                while rest:
                    rest = rest[file.write(rest) :]
                os.fsync(file.fileno())
            except BaseException:  # including Ctrl-C
                file.truncate(end)
                raise
            self._checked_size = file.tell()

    @contextmanager
    def _locked(self) -> Iterator[io.FileIO]:
        try:
            with io.FileIO(self.path, "a+") as file:
                _lock_until_closed(file)
                yield file
        except OSError as error:
            raise InputError(
                f"{self.path}: cannot be written ({error.strerror}); its earlier scans are safe"
            ) from error

    def _make_ready(self, file: io.FileIO) -> None:
        """Repair and check the file: before the first scan, and if another program wrote to it."""
        if file.seek(0, os.SEEK_END) == self._checked_size:
            return
        file.seek(0)
        content = file.readall()
        whole = content[: content.rfind(b"\n") + 1]
        last = content[len(whole) :]
        if not (
            self._is_recording(whole or last) or self._header.startswith(content.rstrip(b"\0"))
        ):
            raise InputError(
                f"{self.path}: is not a recording; record to a new file, and train on both"
            )
        if last and (self._is_whole(last) if whole else self._is_recording(last)):
            file.write(b"\n")
            whole = content
        elif last:
            file.truncate(len(whole))
            log.info(f"{self.path}: removed its last line, which was cut short.")
        if b"\n" in whole.strip() if self._is_csv else b'"rss"' in whole:
            survey = read(self.path)
            self._check_position(survey)
            self.last_scan = survey.scan(-1)
        self._checked_size = file.seek(0, os.SEEK_END)

    def _is_recording(self, lines: bytes) -> bool:
        first = lines.removeprefix(codecs.BOM_UTF8).partition(b"\n")[0].rstrip(b"\r")
        try:
            lines.decode()  # UTF-8 cannot be added to a file that was saved in another encoding
        except UnicodeDecodeError:
            return False
        return first == self._header.strip() if self._is_csv else native.VERSION_KEY in _json(first)

    def _is_whole(self, line: bytes) -> bool:
        """Return whether the last line lacks only its line break, as after some editors."""
        if not self._is_csv:
            return bool(_json(line)) or line.startswith((b"#", b"//"))
        return native.is_whole_row(line)

    def _check_position(self, survey: Survey) -> None:
        if survey.position is None or "x" not in self._labels:
            return
        has_z = survey.position.shape[1] == 3
        if survey.degrees:
            problem = "are in degrees, not metres; give only --zone"
        elif has_z != ("z" in self._labels):
            problem = "have a z; give --at X,Y,Z" if has_z else "have no z; give --at X,Y"
        else:
            return
        raise InputError(f"{self.path}: its positions {problem}, or record to a new file")


def _lock_until_closed(file: io.FileIO) -> None:
    """Wait for any other recorder. Its half-written scan would look like crash damage."""
    if sys.platform == "win32":
        import msvcrt

        file.seek(2**31 - 2)  # a locked byte cannot be read on Windows, so lock one past the end
        msvcrt.locking(file.fileno(), msvcrt.LK_LOCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX)


def _json(line: bytes) -> dict[str, Any]:
    """Parse the JSON object on a line. Return an empty dict if there is none."""
    try:
        value = json.loads(line)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def _csv_rows(labels: Mapping[str, Any], rss: Mapping[str, float]) -> str:
    shared = {name: guard(v) if isinstance(v, str) else v for name, v in labels.items()}
    shared["scan"] = f"s{os.urandom(6).hex()}"
    text = io.StringIO()
    rows = (shared | {"ap": guard(ap), "rssi": level} for ap, level in rss.items())
    csv.DictWriter(text, native.RECORDING_COLUMNS, lineterminator="\n").writerows(rows)
    return text.getvalue()
