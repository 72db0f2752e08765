"""JSON Lines, a scan to a line: the native survey file, FIND3 dumps and whereami's places."""

import re
from collections.abc import Iterator
from typing import Any

from fastloc.base.errors import SurveyError
from fastloc.base.text import quoted
from fastloc.survey.native import VERSION, VERSION_KEY
from fastloc.survey.readers.file import File
from fastloc.survey.readers.json_scan import decode, scan_of
from fastloc.survey.readers.scales import SCALES
from fastloc.survey.readers.scans import Scan, survey_of
from fastloc.survey.survey import Survey

_SCANS_PER_CHUNK = 20_000
_SPANS_LINES = re.compile(r"""\s*(\[\s*[\[{\]]|\{\s*\n|\{.{0,200}"data"\s*:\s*\[)""")
_ONE_LIST_PER_LINE = re.compile(r"\s*\[.*\]\s*\n\s*\[")


def read_json(file: File, zone: str | None = None) -> Iterator[Survey]:
    scale = file.options.get("scale")
    file.notes.say(f"Levels: {SCALES[scale or 'dbm'].meaning}.")
    aps: list[str] = []
    scans: list[Scan] = []
    for line, record in _records(file):
        try:
            if isinstance(record, dict) and VERSION_KEY in record:
                aps, scale = aps + _declared_aps(record), "dbm"
                continue
            scan = scan_of(record, scale)
        except SurveyError as error:
            raise file.error(str(error), line) from error
        scans.append(scan._replace(zone=zone) if zone else scan)
        if len(scans) == _SCANS_PER_CHUNK:
            yield survey_of(scans, aps)
            scans = []
    if scans:
        yield survey_of(scans, aps)


def read_whereami(file: File) -> Iterator[Survey]:
    """One place, whose name is the file's."""
    file.notes.say("Zone: the name of each file.")
    return read_json(file, None if file.path.name == "current.loc.txt" else file.path.stem)


def _declared_aps(header: dict[str, Any]) -> list[str]:
    if header[VERSION_KEY] not in (VERSION, str(VERSION)):
        raise SurveyError(f"is in survey format {quoted(header[VERSION_KEY])}; upgrade fastloc")
    aps = header.get("aps", [])
    if not isinstance(aps, list) or not all(isinstance(ap, str) for ap in aps):
        raise SurveyError('"aps" is not a list of names; correct or remove it')
    return aps


def _records(file: File) -> Iterator[tuple[int, Any]]:
    if _SPANS_LINES.match(file.head) and not _ONE_LIST_PER_LINE.match(file.head):
        yield from enumerate(_document(file), 1)
        return
    for block in file.blocks():
        lines = block.data.decode().split("\n")
        for number, line in enumerate(lines, block.line):
            if not line or line.isspace() or line.startswith(("#", "//", "```")):
                continue
            try:
                yield number, decode(line)
            except SurveyError as error:
                # A last line with no end is what a power cut leaves of a recording.
                if number == 1 or number - block.line < len(lines) - 1:
                    raise file.error(str(error), number) from error
                file.notes.count("Dropped last lines that were cut short", 1)


def _document(file: File) -> list[Any]:
    """The scans in a file that is one JSON value."""
    text = file.text()
    try:
        document = decode(text)
    except SurveyError as error:
        raise file.error(str(error), getattr(error.__cause__, "lineno", None)) from error
    file.row_word = "scan"
    if isinstance(document, dict):
        document = document.get("data", document)
    is_one_scan = not isinstance(document, list) or all(map(_is_one_reading, document))
    return [document] if is_one_scan else document


def _is_one_reading(entry: Any) -> bool:
    return (
        isinstance(entry, dict)
        and any(key.lower() in ("bssid", "mac") for key in entry)
        and not any(isinstance(value, dict) for value in entry.values())
    )
