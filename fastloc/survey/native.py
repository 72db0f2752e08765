"""The lines of the native survey file, which docs/input-formats.md specifies."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

VERSION_KEY = "fastloc_survey"
VERSION = 1

_APS_PER_HEADER = 100_000  # keeps a line within the readers' limit

encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


def header_lines(aps: Sequence[str] = ()) -> Iterator[str]:
    for start in range(0, max(len(aps), 1), _APS_PER_HEADER):
        yield encode({VERSION_KEY: VERSION, "aps": aps[start : start + _APS_PER_HEADER]}) + "\n"


def scan_line(labels: Mapping[str, Any], rss: Mapping[str, float]) -> str:
    known = {name: value for name, value in labels.items() if value is not None}
    return encode(known | {"rss": rss}) + "\n"
