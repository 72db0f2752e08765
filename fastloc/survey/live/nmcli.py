"""Scan on Linux with `nmcli`. If a scan fails, it prints its cache and still reports success."""

import re
import time

from fastloc.base.progress import log
from fastloc.survey.live.iw import Iw
from fastloc.survey.live.listings import parse_listing
from fastloc.survey.live.scanner import ApList, FailedScan, Freshness, Scanner

_PERMISSION = re.compile(r"(?m)\.(wifi\.scan|network-control)[:\s]+(\w+)")
_IN_USE = re.compile(r"(?m)^([* ]?):")
_RESCAN_TIMEOUT_SECONDS = 15  # after which nmcli stops waiting for the rescan


class Nmcli(Scanner):
    program = "nmcli"
    permission_advice = "log in at the computer itself rather than remotely, or run it with sudo"
    stale_advice = f"it may lack permission to scan: {permission_advice}"

    def __init__(self, interface: str | None) -> None:
        super().__init__(interface)
        self._last: tuple[dict[str, float], dict[str, float]] | None = None
        self._noted = False
        self._permission = self._ask_permission()
        if self._permission in ("no", "auth"):
            raise self.refusal()

    def scan(self) -> ApList:
        if self._last is None:
            # An AP stays listed until two scans miss it, so the first list may be out of date.
            self._last = self._rescan()[:2]
        connected, others, has_marks = self._rescan()
        only_connected_changed = connected != self._last[0] and others == self._last[1] != {}
        self._last = connected, others
        if not has_marks:  # nmcli ignored the field list, and perhaps also the rescan
            return ApList(others)
        if not (levels := others | self._in_dbm(connected)):
            raise self.failure("heard only the connected AP, whose level needs iw")
        may_be_cached = only_connected_changed or self._permission == "unknown"
        return ApList(
            levels, Freshness.NONE if may_be_cached else Freshness.SCANNED, connected.keys()
        )

    def _ask_permission(self) -> str | None:
        try:
            answers = dict(_PERMISSION.findall(self.run("-t", "general", "permissions")))
        except FailedScan:
            return "unknown"
        # Older versions have no permission just for scanning.
        return answers.get("wifi.scan", answers.get("network-control"))

    def _rescan(self) -> tuple[dict[str, float], dict[str, float], bool]:
        """Return the connected APs, the other APs, and whether the list marks the difference."""
        where = ["ifname", self.interface] if self.interface else []
        started = time.monotonic()
        output = self.run(
            "-t", "-f", "IN-USE,BSSID,SIGNAL", "dev", "wifi", "list", *where, "--rescan", "yes"
        )
        if time.monotonic() - started >= _RESCAN_TIMEOUT_SECONDS:
            raise self.failure("gave up waiting for a scan")
        if not (levels := parse_listing("nmcli", _IN_USE.sub("", output))):
            raise self.failure("heard no AP", output)
        marked = parse_listing("nmcli", "\n".join(re.findall(r"(?m)^\*:(.*)", output)))
        others = {ap: dbm for ap, dbm in levels.items() if ap not in marked}
        return marked, others, bool(_IN_USE.search(output))

    def _in_dbm(self, connected: dict[str, float]) -> dict[str, float]:
        """Get the connected APs' levels from iw. nmcli uses two scales, up to 20 dB apart."""
        links = Iw.link_levels() if connected else {}
        if connected.keys() - links.keys() and not self._noted:
            self._noted = True
            log.info(
                "Leaving out the connected AP, as nmcli may misreport it; install iw to keep it."
            )
        return {ap: links[ap] for ap in connected if ap in links}
