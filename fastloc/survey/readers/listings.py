"""What iw, nmcli and netsh print. Labels are translated, so each is parsed by its shape."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from fastloc.base.limits import WEAKEST_DBM
from fastloc.base.text import quoted
from fastloc.survey.readers.file import File
from fastloc.survey.readers.roles import MAC
from fastloc.survey.readers.scales import ASK_FOR_SCALE, SCALES
from fastloc.survey.readers.scans import Scan, averaged, survey_of
from fastloc.survey.readers.source import Source
from fastloc.survey.survey import Survey

Readings = list[tuple[str, float]]

IW_RECORD = re.compile(r"(?m)^[ \t]*BSS[ \t]+(\w\w(?::\w\w){5})")
NETSH_RECORD = re.compile(rf"(?m)^[^\n:]{{0,40}}\d[^\S\n]*[:\uff1a][^\S\n]*({MAC})[^\S\n]*$")

_IW_SIGNAL = re.compile(r"(?mi)^[ \t]*signal:\s*([-\u2212]?\d{1,3}(?:[.,]\d+)?)\s*(dBm|/100)")
_NETSH_SIGNAL = re.compile(r"(?m)[:\uff1a][^\S\n]*(?:(\d{1,3})[^\S\n]*%|%(\d{1,3}))[^\S\n]*$")
_NMCLI_BSSID = re.compile(r"(?<![^\s:*])[0-9A-Fa-f]{2}(?:\\?:[0-9A-Fa-f]{2}){5}(?![^\s:])")
_NMCLI_BEFORE_BARS = re.compile(r"[:\s](\d{1,3})(?::|\s+)(?:[▂▄▆█_]{4}|\*{1,4})(?![^\s:])")
_CHANNELS = {*range(1, 15), *range(32, 101, 4)}


def parse_iw(text: str, source: Source) -> Readings:
    readings = []
    for ap, signal in _signals(text, IW_RECORD, _IW_SIGNAL, source):
        level = float(signal[1].replace(",", ".").replace("\u2212", "-"))
        scale = source.options.get("scale") if signal[2] == "/100" else "dbm"
        if scale is None:
            raise source.error(ASK_FOR_SCALE)
        readings += _in_dbm([(ap, level)], scale, source)
    return readings


def parse_netsh(text: str, source: Source) -> Readings:
    signals = _signals(text, NETSH_RECORD, _NETSH_SIGNAL, source)
    return _in_dbm([(ap, float(found[1] or found[2])) for ap, found in signals], "netsh", source)


def parse_nmcli(text: str, source: Source) -> Readings:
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
    return _in_dbm(list(zip(aps, map(float, signals), strict=True)), "nmcli", source)


PARSERS: dict[str, Callable[[str, Source], Readings]] = {
    "nmcli": parse_nmcli,
    "iw": parse_iw,
    "netsh": parse_netsh,
}


def _read(file: File, tool: str) -> Iterator[Survey]:
    readings = PARSERS[tool](file.text(), file)
    if not readings:
        raise file.error(f"lists no AP with a BSSID and a signal; run {tool} so that it shows both")
    yield survey_of([Scan(averaged(readings))])


def _signals(
    text: str, record: re.Pattern[str], signal: re.Pattern[str], source: Source
) -> list[tuple[str, re.Match[str]]]:
    """Each record's AP, and the first signal before the next record."""
    parts = record.split(text)
    found = [(ap, signal.search(body)) for ap, body in zip(parts[1::2], parts[2::2], strict=True)]
    source.notes.count("Dropped APs listed without a signal", sum(not match for _, match in found))
    return [(ap, match) for ap, match in found if match]


def _in_dbm(readings: Readings, scale: str, source: Source) -> Readings:
    unit = SCALES[scale]
    source.notes.say(f"Levels: {unit.meaning}.")
    for ap, level in readings:
        if not WEAKEST_DBM <= level <= unit.highest:
            raise source.error(
                f"{quoted(ap)} has the signal {level:g}, not {unit.meaning}; scan again"
            )
    return [(ap, float(unit.to_dbm(np.array(level)))) for ap, level in readings]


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
    if isinstance(number := (source.options.get("columns") or {}).get("rssi"), int):
        columns = columns[number - 1 : number]
    numeric = [c for c in columns if all(re.fullmatch(r"\s*(\d\d?|100)\s*", cell) for cell in c)]
    if len(numeric) > 1:
        numeric = [column for column in numeric if not set(map(int, column)) <= _CHANNELS]
    if len(numeric) != 1:
        raise source.error(
            "cannot tell which field is the signal; give its number with --column rssi=N (columns=)"
        )
    return numeric[0]


read_iw, read_netsh, read_nmcli = (partial(_read, tool=tool) for tool in ("iw", "netsh", "nmcli"))
