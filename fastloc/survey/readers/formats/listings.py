"""What scanning programs print. Labels may be translated, so each is parsed by its shape."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from fastloc.survey.readers.file import File
from fastloc.survey.readers.source import Source
from fastloc.survey.readers.tables.names import MAC
from fastloc.survey.readers.tables.table import Table, Text

Readings = list[tuple[str, str]]

_IW_RECORD = re.compile(r"(?m)^[ \t]*BSS[ \t]+(\w\w(?::\w\w){5})")
_NETSH_RECORD = re.compile(rf"(?m)^[^\n:]{{0,40}}\d[^\S\n]*[:\uff1a][^\S\n]*({MAC})[^\S\n]*$")
_IWLIST_RECORD = re.compile(rf"Address: ({MAC})")
_WPA_CLI_RECORD = re.compile(rf"(?m)^({MAC})")

_IWLIST_SIGNAL = re.compile(r"Signal level[=:]\s*(-?\d+)")
_WPA_CLI_SIGNAL = re.compile(r"\A\s+\d+\s+(-?\d+)")
_IW_SIGNAL = re.compile(r"(?mi)^[ \t]*signal:\s*([-\u2212]?\d{1,3}(?:[.,]\d+)?)\s*(?:dBm|/100)")
_NETSH_SIGNAL = re.compile(r"(?m)[:\uff1a][^\S\n]*(?:(\d{1,3})[^\S\n]*%|%(\d{1,3}))[^\S\n]*$")
_NMCLI_BSSID = re.compile(r"(?<![^\s:*])[0-9A-Fa-f]{2}(?:\\?:[0-9A-Fa-f]{2}){5}(?![^\s:])")
_NMCLI_BEFORE_BARS = re.compile(r"[:\s](\d{1,3})(?::|\s+)(?:[▂▄▆█_]{4}|\*{1,4})(?![^\s:])")
_CHANNELS = {*range(1, 15), *range(32, 101, 4)}


def _nmcli(text: str, source: Source) -> Readings:
    """Terse or tabular, with whichever fields were asked for."""
    rows = [(line, mac) for line in text.split("\n") if (mac := _bssid_in(line))]
    if not rows:
        return []
    if any(line.lstrip().startswith("*") for line, _ in rows):
        source.notes.say("nmcli may rate the connected AP on another scale than the rest.")
    signals: Sequence[str]
    by_bars = [_NMCLI_BEFORE_BARS.findall(line) for line, _ in rows]
    if all(by_bars):
        signals = [found[-1] for found in by_bars]
    else:
        signals = _signal_field([_fields(line, mac) for line, mac in rows], source)
    aps = [mac[0].replace("\\", "") for _, mac in rows]
    return list(zip(aps, signals, strict=True))


def _records(
    record: re.Pattern[str], signal: re.Pattern[str], text: str, source: Source
) -> Readings:
    """Each record's AP, and the first signal before the next record."""
    parts = record.split(text)
    found = [(ap, signal.search(body)) for ap, body in zip(parts[1::2], parts[2::2], strict=True)]
    source.notes.count("Dropped APs listed without a signal", sum(not match for _, match in found))
    return [(ap, "".join(match.groups(""))) for ap, match in found if match]


_PARSERS: dict[str, Callable[[str, Source], Readings]] = {
    "nmcli": _nmcli,
    "netsh": partial(_records, _NETSH_RECORD, _NETSH_SIGNAL),
    "iw": partial(_records, _IW_RECORD, _IW_SIGNAL),
    "iwlist": partial(_records, _IWLIST_RECORD, _IWLIST_SIGNAL),
    "wpa_cli": partial(_records, _WPA_CLI_RECORD, _WPA_CLI_SIGNAL),
}


def listing_table(tool: str, text: str, source: Source) -> Table:
    """A long table. Where several listings were appended, an AP that repeats starts a new scan."""
    readings = _PARSERS[tool](text, source)
    source.options["as_is"] = True
    if tool in ("nmcli", "netsh"):
        source.options["scale"] = tool
    aps, signals = (Text.of([reading[at] for reading in readings]) for at in (0, 1))
    table = Table(source, {}, np.arange(1, len(readings) + 1)).with_roles(ap=aps, rssi=signals)
    source.row_word = "reading"
    repeats = len(aps) - len(aps.values)  # one listing can have an AP's beacon and its response
    if tool != "nmcli" and len(aps) > 2 and repeats <= max(1, 0.1 * len(aps)):
        return table.with_roles(scan=table.constant("1"))
    return table


def _read(file: File, tool: str) -> Iterator[Table]:
    if not len(table := listing_table(tool, file.text(), file)):
        raise file.error(f"lists no AP with a BSSID and a signal; run {tool} so that it shows both")
    yield table


def _bssid_in(line: str) -> re.Match[str] | None:
    """A network may be named after a MAC address, so prefer the upper case that nmcli prints."""
    return max(_NMCLI_BSSID.finditer(line), key=lambda mac: mac[0] == mac[0].upper(), default=None)


def _fields(line: str, mac: re.Match[str]) -> list[str]:
    before, after = line[: mac.start()], line[mac.end() :]
    if before.endswith(":") or after.startswith(":"):
        return re.sub(r"\\.", "_", f"{before}BSSID{after}").split(":")
    return re.split(r"\s{2,}|\t", f"{before}BSSID{after}".strip().lstrip("* "))


def _signal_field(rows: Sequence[list[str]], source: Source) -> Sequence[str]:
    """The one field that is a percentage in every row, and no channel number."""
    columns = list(zip(*rows, strict=False))
    others = dict(source.options.get("columns") or {})
    if (number := "".join(map(str, np.ravel(others.pop("rssi", None) or ())))).isdecimal():
        columns, source.options["columns"] = columns[int(number) - 1 : int(number)], others
    numeric = [c for c in columns if all(re.fullmatch(r"\s*(\d\d?|100)\s*", cell) for cell in c)]
    if len(numeric) > 1:
        numeric = [column for column in numeric if not set(map(int, column)) <= _CHANNELS]
    if len(numeric) != 1:
        raise source.error(
            "cannot tell which field is the signal; give its number with --column rssi=N (columns=)"
        )
    return numeric[0]


read_nmcli, read_netsh, read_iw, read_iwlist, read_wpa_cli = (
    partial(_read, tool=tool) for tool in _PARSERS
)
