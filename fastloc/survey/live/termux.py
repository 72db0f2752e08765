"""Read Android's scans with `termux-wifi-scaninfo`. It cannot start a scan, but has timestamps."""

import json

from fastloc.base.errors import InputError
from fastloc.survey.live.scanner import ApList, Freshness, Scanner
from fastloc.survey.names import ap_name, is_bssid

_LONGEST_SCAN = 10_000_000  # microseconds, the unit of Android's timestamps


class Termux(Scanner):
    program = "termux-wifi-scaninfo"
    permission_advice = "turn Location on, and allow the Termux:API app to use it all the time"
    stale_advice = (
        "keep Android's Wi-Fi settings or a Wi-Fi analyser open beside Termux so that it scans, "
        "and turn off Wi-Fi scan throttling in the developer options"
    )
    patience = 90  # Android lets an app scan four times in two minutes

    def __init__(self, interface: str | None) -> None:
        if interface:
            raise InputError("Termux cannot choose an interface; drop --interface")
        self._since: float | None = None  # the newest reading of the last scan

    def scan(self) -> ApList:
        readings = self._readings()
        newest = max(when for _, when in readings.values())
        if self._since is None:
            self._since = newest
        oldest = max(self._since, newest - _LONGEST_SCAN)
        levels = {ap: dbm for ap, (dbm, when) in readings.items() if when > oldest}
        if len(levels) < min(2, len(readings)):  # a single one may be the connected AP, not a scan
            return ApList({}, Freshness.TIMESTAMPS)
        self._since = newest
        return ApList(levels, Freshness.TIMESTAMPS)

    def _readings(self) -> dict[str, tuple[float, float]]:
        """Return each AP's level and timestamp."""
        output = self.run()
        try:
            entries = json.loads(output)
            readings = {
                ap_name(entry["bssid"]): (float(entry["rssi"]), float(entry["timestamp"]))
                for entry in entries
                if is_bssid(str(entry["bssid"]))
            }
        except (ValueError, TypeError, KeyError) as error:  # it exits with 0 even after an error
            said = " ".join(output.split())[:200]
            if "Location needs" in said:
                raise self.refusal() from error
            raise self.failure(f"printed no list of dated readings ({said})", said) from error
        if not readings:
            raise self.refusal() if entries else self.failure("heard no AP")
        return readings
