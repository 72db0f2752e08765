import sys
import time
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import fastloc
from fastloc.base.errors import InputError
from fastloc.base.limits import MAX_LINE_BYTES
from fastloc.cli import options
from fastloc.cli.reading import with_read_options, with_scan_options
from fastloc.cli.terminal import print_note

if TYPE_CHECKING:
    from fastloc.cli.fix_writer import FixWriter
    from fastloc.model import Fix, Model
    from fastloc.survey.readers import ReadOptions

_MAX_DEVICES = 100_000  # beyond this, the least recently seen device loses its state
_MIN_BATCH = 5000  # writing fewer scans takes less time than importing Polars


@click.command()
@options.model_file
@click.argument("files", metavar="[SCANS... | -]", type=Path, nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print JSON Lines, not CSV.")
@options.count("--window", most=10_000, default=1, help="Average each device's last N scans.")
@click.option("--track", is_flag=True, help="Smooth each device's fixes over time.")
@click.option("--heading", type=float, help="Degrees from north, for scans that have no heading.")
@click.option("--live", is_flag=True, help="Locate this computer continuously from its Wi-Fi.")
@with_scan_options
@with_read_options
def locate(
    model_file: Path,
    files: tuple[Path, ...],
    as_json: bool,
    window: int,
    track: bool,
    heading: float | None,
    live: bool,
    scanner: str | None,
    interface: str | None,
    interval: float,
    reading: "ReadOptions",
) -> None:
    """Print a fix for each scan.

    SCANS are files in any format; - reads JSON Lines from standard input, a line at a time.
    """
    from fastloc.cli.fix_writer import FixWriter

    if live and files:
        raise InputError("--live takes no files of scans; remove either --live or the files")
    if not (live or files) and sys.stdin.isatty():
        raise InputError("there are no scans to locate; name a file, or give - or --live")
    model = fastloc.load(model_file)
    locator, writer = (
        _StreamLocator(model, window, track, heading),
        FixWriter(model.fields, as_json),
    )
    reading["like"] = model
    if live:
        from fastloc.survey.live.scanners import live_scans

        for levels in live_scans(scanner, interface, interval):
            now = time.time()
            writer.write(locator.fix(levels, None, now, None), now, None)
            sys.stdout.flush()
        return
    for file in files or [Path("-")]:
        if file == Path("-"):
            _locate_lines(locator, writer, reading)
        else:
            _locate_file(locator, writer, file, reading)


class _StreamLocator:
    """Locates scans one at a time, with a window and a tracker for each device."""

    def __init__(self, model: "Model", window: int, track: bool, heading: float | None) -> None:
        self.model, self.heading, self.has_state = model, heading, window > 1 or track

        @lru_cache(_MAX_DEVICES)
        def state_of(device: object) -> tuple[deque[Any], Any]:
            return deque(maxlen=window), fastloc.Tracker(model) if track else None

        self._state_of = state_of

    def fix(self, levels: Any, heading: float | None, when: float | None, device: object) -> "Fix":
        heading = self.heading if heading is None else heading
        if not self.has_state:
            return self.model.locate(levels, heading)
        recent, tracker = self._state_of(device)
        recent.append(levels)
        scans = list(recent) if len(recent) > 1 else levels
        if tracker is None:
            return self.model.locate(scans, heading)
        tracked: Fix = tracker.update(scans, time=when, heading=heading)
        return tracked


def _locate_lines(locator: _StreamLocator, writer: "FixWriter", reading: "ReadOptions") -> None:
    """Reply to each line at once, even to a bad one, so that the caller never blocks."""
    from fastloc.survey.readers.scan_lines import ScanParser

    parser, good, bad = ScanParser(reading), 0, 0
    for number, line in _input_scans():
        try:
            if len(line) > MAX_LINE_BYTES:
                raise InputError(f"is longer than {MAX_LINE_BYTES:,} bytes; send one scan per line")
            scan = parser.parse(line)
            fix = locator.fix(scan.rss, scan.heading, scan.time, scan.device)
        except InputError as error:
            bad += 1
            print_note(f"standard input, line {number}: {error}")
            writer.write_error(f"line {number}: {error}")
        else:
            good += 1
            writer.write(fix, scan.time, scan.device)
        sys.stdout.flush()
    if bad and not good:
        raise InputError("standard input held no scan in JSON Lines; give other formats as a file")


def _input_scans() -> Iterator[tuple[int, bytes]]:
    """Each scan's text and first line. Indented JSON, as Termux prints it, takes several lines."""
    lines = enumerate(_input_lines(), 1)
    for number, line in lines:
        scan = bytearray(line)
        if line.rstrip() in (b"[", b"{"):
            for _, more in lines:
                scan += more
                if not more[:1].isspace() or len(scan) > MAX_LINE_BYTES:
                    break
        if not scan.isspace():
            yield number, bytes(scan)


def _input_lines() -> Iterator[bytes]:
    """Yield the lines of standard input. A line over the limit is truncated, one byte past it."""
    while line := (end := sys.stdin.buffer.readline(MAX_LINE_BYTES + 1)):
        while len(end) > MAX_LINE_BYTES and not end.endswith(b"\n"):
            end = sys.stdin.buffer.readline(MAX_LINE_BYTES + 1)
        yield line


def _locate_file(
    locator: _StreamLocator, writer: "FixWriter", file: Path, reading: "ReadOptions"
) -> None:
    import numpy as np

    from fastloc.survey.readers import read_chunks
    from fastloc.survey.readers.scan_lines import scans_of

    matched, scans = False, 0
    for chunk in read_chunks(file, **reading):
        scans += len(chunk)
        if len(chunk) >= _MIN_BATCH and not (locator.has_state or sys.stdout.isatty()):
            if locator.heading is not None:
                own = np.full(len(chunk), np.nan) if chunk.heading is None else chunk.heading
                chunk = chunk.replace(heading=np.where(np.isnan(own), locator.heading, own))
            fixes = locator.model.locate_many(chunk)
            matched |= bool(fixes.matched_aps.any())
            writer.write_many(fixes, chunk.time, chunk.device)
            continue
        for levels, heading, when, device in scans_of(chunk):
            fix = locator.fix(levels, heading, when, device)
            matched |= fix.matched_aps > 0
            writer.write(fix, when, device)
    sys.stdout.flush()
    for note in chunk.notes:  # the last chunk's notes cover the whole file
        print_note(note)
    if scans > 1 and not matched:
        raise InputError(f"{file}: shares no AP with the model; use scans from the same site")
