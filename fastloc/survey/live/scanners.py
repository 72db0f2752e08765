"""Choose a scanner, and yield its new scans. Cached lists are skipped."""

import math
import time
from collections.abc import Iterator, Mapping

from fastloc.base.errors import InputError
from fastloc.base.limits import WEAKEST_DBM
from fastloc.base.progress import log
from fastloc.base.text import quoted
from fastloc.survey.live.corewlan import CoreWlan
from fastloc.survey.live.iw import Iw
from fastloc.survey.live.netsh import Netsh
from fastloc.survey.live.nmcli import Nmcli
from fastloc.survey.live.scanner import ApList, FailedScan, Freshness, Scanner
from fastloc.survey.live.termux import Termux

SCANNERS: dict[str, type[Scanner]] = {
    "nmcli": Nmcli,
    "iw": Iw,
    "netsh": Netsh,
    "termux": Termux,
    "corewlan": CoreWlan,
}

_MAX_FAILURES = 5  # in a row; a radio is often busy for a moment
_MAX_REPEATS = 90  # in a row, from a scanner that has given a new scan before
_REPEATS_BEFORE_NOTE = 5
_RETRY_SECONDS = 2.0


def live_scans(
    scanner: str | None = None,
    interface: str | None = None,
    interval: float = 2.0,
    previous: Mapping[str, float] | None = None,
) -> Iterator[dict[str, float]]:
    """Yield new scans for ever, each as a dict of BSSID and level in dBm.

    Parameters
    ----------
    scanner : str, optional
        A key of `SCANNERS`. The default is the first one that is available.
    interface : str, optional
        The Wi-Fi interface, such as "wlan0".
    interval : float, default 2
        The minimum number of seconds between scans.
    previous : dict of str to float, optional
        The last scan of an earlier run, which the system may still have in its cache.
    """
    source = _choose(scanner)(interface)
    known = dict(previous or {})  # each AP's level in the last scan that heard it
    failures, repeats, patience, first = 0, 0, source.patience, True
    while True:
        started, pause = time.monotonic(), min(interval, _RETRY_SECONDS)
        try:
            found = source.scan()
        except FailedScan:
            if (failures := failures + 1) == _MAX_FAILURES:
                raise
        else:
            failures = 0
            # Drivers report 0, or a very low value, for a level that they did not measure.
            levels = {ap: dbm for ap, dbm in found.levels.items() if WEAKEST_DBM <= dbm < 0}
            if first and levels and found.freshness is Freshness.NONE:
                known |= levels  # it may be from another room, so use it only for comparison
            elif _is_new(found._replace(levels=levels), known):
                known |= levels
                repeats, patience, pause = 0, _MAX_REPEATS, interval
                yield levels
            elif (repeats := repeats + 1) == patience:
                raise InputError(
                    f"{source.program} keeps repeating one scan; {source.stale_advice}"
                )
            elif repeats == _REPEATS_BEFORE_NOTE:
                log.info(f"Waiting for a new scan; {source.stale_advice}.")
            first = first and not levels
        time.sleep(max(started + pause - time.monotonic(), 0))


def _is_new(found: ApList, known: Mapping[str, float]) -> bool:
    """Detect a new scan. Even a cache drops APs and updates the connected AP, so ignore that."""
    if found.freshness is Freshness.TIMESTAMPS:
        return bool(found.levels)
    changed = {
        ap
        for ap, dbm in found.levels.items()
        if not math.isclose(dbm, known.get(ap, math.nan), abs_tol=0.01)
    }
    if found.connected is None:
        return len(changed) > 1
    if found.freshness is Freshness.SCANNED and found.levels.keys() <= found.connected:
        return bool(changed)  # there is no other AP to compare
    return bool(changed - found.connected)


def _choose(name: str | None) -> type[Scanner]:
    if name is not None and name not in SCANNERS:
        raise InputError(f"there is no scanner {quoted(name)}; choose from {', '.join(SCANNERS)}")
    for scanner in [SCANNERS[name]] if name else SCANNERS.values():
        if scanner.is_available() or name == "corewlan":  # it reports a missing PyObjC itself
            return scanner
    raise InputError(
        f"found no {SCANNERS[name].program if name else 'program'} to scan with; install "
        "NetworkManager or iw on Linux, or termux-api in Termux, or pipe in scans as JSON Lines"
    )
