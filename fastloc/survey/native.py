"""Write the lines of fastloc's own survey format, which is JSON Lines."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

VERSION_KEY = "fastloc_survey"
SURVEY_VERSION = 1
# A recording may also be a long CSV table with these columns.
RECORDING_COLUMNS = (
    "scan",
    "time",
    "zone",
    "x",
    "y",
    "z",
    "floor",
    "building",
    "heading",
    "ap",
    "rssi",
)

_WHOLE_LEVEL = re.compile(r"-(\d+\.\d+|[2-9]\d|1\d\d)")  # -6 or -10 may be a truncated -67 or -100
_APS_PER_HEADER = 100_000  # keeps a line within the readers' limit

encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


def header_lines(aps: Sequence[str] = (), unheard: Sequence[float] = ()) -> Iterator[str]:
    """Yield the lines that start a file: the version, the AP names and the markers."""
    for start in range(0, max(len(aps), 1), _APS_PER_HEADER):
        header = {VERSION_KEY: SURVEY_VERSION, "aps": aps[start : start + _APS_PER_HEADER]}
        yield encode(header | ({"unheard": unheard} if unheard else {})) + "\n"


def scan_line(labels: Mapping[str, Any], rss: Mapping[str, float]) -> str:
    """Return the line for one scan. Labels that are None are left out."""
    known = {name: value for name, value in labels.items() if value is not None}
    return encode(known | {"rss": rss}) + "\n"


def is_whole_row(line: bytes) -> bool:
    """Return whether the last line of a CSV recording lacks nothing but its line feed."""
    cells = re.sub(r'"[^"]*("|$)', "", line.decode(errors="replace")).rstrip("\r").split(",")
    return len(cells) == len(RECORDING_COLUMNS) and bool(_WHOLE_LEVEL.fullmatch(cells[-1]))
