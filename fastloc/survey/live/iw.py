"""Scan on Linux with `iw`. It needs root, and reports the age of each reading."""

import re
import time

from fastloc.base.errors import InputError
from fastloc.survey.live.listings import parse_listing
from fastloc.survey.live.scanner import ApList, FailedScan, Freshness, Scanner

_RECORD_START = re.compile(r"(?m)^(?=BSS \w\w:)")
_AGE = re.compile(r"(?m)^\s*last seen: (\d+) ms ago")
_CONNECTED = re.compile(r"(?m)^BSS ([\w:]{17}).* -- (?:associated|joined)")
_LINK = re.compile(r"(?ms)^Connected to ([\w:]{17}).*?^\s*signal: (-\d+) dBm")
_RECENT_SECONDS = 5.0  # a reading this recent is kept, even if it is older than the scan


class Iw(Scanner):
    program = "iw"
    permission_advice = "it needs root to scan, so run it with sudo or use nmcli"

    def __init__(self, interface: str | None) -> None:
        found = [interface] if interface else self._interfaces()
        if not found:
            raise InputError("iw lists no Wi-Fi interface; name one with --interface")
        self._command = ("dev", found[0], "scan")

    def scan(self) -> ApList:
        started = time.monotonic()
        try:
            output = self.run(*self._command, "flush")  # or the list has APs from the last 30 s
        except FailedScan as error:
            if "not supported" not in str(error):
                raise
            output = self.run(*self._command)
        if not parse_listing("iw", output):
            raise self.failure("heard no AP", output)
        # The connected AP survives a flush, and some drivers keep a cache of their own.
        oldest = max(time.monotonic() - started, _RECENT_SECONDS)
        recent = "".join(ap for ap in _RECORD_START.split(output) if _age(ap) <= oldest)
        levels = parse_listing("iw", recent)
        connected = {ap.lower() for ap in _CONNECTED.findall(output)}
        if recent != output and levels.keys() <= connected:
            return ApList({})  # only the connected AP was measured
        return ApList(levels, Freshness.SCANNED, connected)

    @classmethod
    def link_levels(cls) -> dict[str, float]:
        """Return the level of each connected AP, or nothing without iw. This needs no root."""
        try:
            links = [_LINK.search(cls.run("dev", name, "link")) for name in cls._interfaces()]
        except InputError:
            return {}
        return {link[1].lower(): float(link[2]) for link in links if link}

    @classmethod
    def _interfaces(cls) -> list[str]:
        """List the interfaces, clients first: a hotspot or monitor interface cannot scan."""
        blocks = re.split(r"(?m)^\s*Interface (?=\S)", cls.run("dev"))[1:]
        blocks.sort(key=lambda block: "type managed" not in block)
        return [block.split()[0] for block in blocks]


def _age(record: str) -> float:
    found = _AGE.search(record)
    return int(found[1]) / 1000 if found else 0.0
