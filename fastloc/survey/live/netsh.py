"""Scan on Windows. `netsh` only prints a cache, so the Native Wifi API refreshes that first."""

from fastloc.survey.live import wlanapi
from fastloc.survey.live.listings import parse_listing
from fastloc.survey.live.scanner import ApList, Scanner


class Netsh(Scanner):
    program = "netsh"
    permission_advice = "allow location access under Settings, Privacy & security, Location"
    stale_advice = (
        "check that at least two APs are in range, and disconnect from Wi-Fi so that Windows scans"
    )
    patience = 40  # by itself, Windows scans at most once a minute

    def scan(self) -> ApList:
        try:
            missed = wlanapi.request_scan()
        except PermissionError as error:
            raise self.refusal() from error
        except OSError as error:
            raise self.failure(f"got no scan from Windows ({error})") from error
        where = [f"interface={self.interface}"] if self.interface else []
        output = self.run("wlan", "show", "networks", *where, "mode=bssid")
        if not (levels := parse_listing("netsh", output)):
            raise self.failure("heard no AP", output)
        return ApList({ap: dbm for ap, dbm in levels.items() if ap not in missed})
