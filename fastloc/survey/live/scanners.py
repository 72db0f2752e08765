"""Live scans from this computer's Wi-Fi, through nmcli, iw or netsh."""

import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping

import numpy as np

from fastloc.base.errors import InputError
from fastloc.base.progress import log
from fastloc.survey.live.listings import parse_listing

_TOOLS = ("nmcli", "iw", "netsh")
_TIMEOUT = 60  # seconds for one scan
_MOST_FAILURES = 5  # in a row; a radio is often busy for a moment
_MOST_REPEATS = 90  # in a row; Windows renews its list about once a minute
_REFUSED = re.compile(r"(?i)permi(tted|ssion)|not authori[sz]ed|denied|elevation|privacy-location")
_PERMISSION = {
    "nmcli": "log in at the computer itself rather than remotely, or run it with sudo",
    "iw": "it needs root to scan, so run it with sudo or use nmcli",
    "netsh": "allow location access under Settings, Privacy & security, Location",
}


def live_scans(
    scanner: str | None = None,
    interface: str | None = None,
    interval: float = 2.0,
    previous: Mapping[str, float] | None = None,
) -> Iterator[dict[str, float]]:
    """Scans in dBm without end, `interval` seconds apart or more.

    One that equals the scan before it, or at first `previous`, is from a cache and is skipped.
    """
    tool = _find_tool(scanner)
    arguments = _arguments(tool, interface)
    failures = repeats = 0
    while True:
        due = time.monotonic() + interval
        try:
            scan = _scan(tool, arguments)
        except _FailedScan:
            if (failures := failures + 1) == _MOST_FAILURES:
                raise
        else:
            failures, repeats = 0, repeats + 1 if _same(scan, previous or {}) else 0
            if not repeats:
                previous = scan
                yield scan
            elif repeats == _MOST_FAILURES:
                log.info(f"{tool} is repeating its last scan; waiting for a new one.")
            elif repeats == _MOST_REPEATS:
                raise InputError(f"{tool} keeps repeating one scan; turn Wi-Fi off and on again")
        time.sleep(max(due - time.monotonic(), 0))


class _FailedScan(InputError):
    """A failure that may pass."""


def _same(scan: Mapping[str, float], other: Mapping[str, float]) -> bool:
    return scan.keys() == other.keys() and np.allclose([*scan.values()], [other[ap] for ap in scan])


def _find_tool(scanner: str | None) -> str:
    if scanner is not None and scanner not in _TOOLS:
        raise InputError(f"there is no scanner {scanner!r}; choose nmcli, iw or netsh")
    tools = [scanner] if scanner else list(_TOOLS)
    for tool in tools:
        if shutil.which(tool):
            return tool
    cure = "macOS has none" if sys.platform == "darwin" else "install NetworkManager or iw on Linux"
    raise InputError(
        f"found no {' or '.join(tools)} to scan with ({cure}); "
        "scans from any other program can be read as JSON Lines"
    )


def _arguments(tool: str, interface: str | None) -> list[str]:
    if tool == "nmcli":
        where = ["ifname", interface] if interface else []
        fields = ["-t", "-f", "BSSID,SIGNAL"]
        return [*fields, "dev", "wifi", "list", *where, "--rescan", "yes"]
    if tool == "netsh":
        where = [f"interface={interface}"] if interface else []
        return ["wlan", "show", "networks", *where, "mode=bssid"]
    found = (
        [interface] if interface else re.findall(r"(?m)^\s*Interface (\S+)", _run(tool, ["dev"]))
    )
    if not found:
        raise InputError("iw lists no Wi-Fi interface; name one with --interface")
    return ["dev", found[0], "scan"]


def _scan(tool: str, arguments: list[str]) -> dict[str, float]:
    output = _run(tool, arguments)
    if readings := parse_listing(tool, output):
        return readings
    raise _failure(tool, output, "heard no AP")


def _run(tool: str, arguments: list[str]) -> str:
    try:
        done = subprocess.run(
            [shutil.which(tool) or tool, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            env=os.environ | {"LC_ALL": "C"},
            timeout=_TIMEOUT,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"{tool} did not finish a scan ({error}); try it by hand") from error
    if done.returncode:
        said = " ".join((done.stderr or done.stdout).split())
        raise _failure(tool, said, f"failed ({said[:200] or done.returncode})")
    return done.stdout


def _failure(tool: str, output: str, what: str) -> InputError:
    if _REFUSED.search(output):
        return InputError(f"{tool} has no permission to scan; {_PERMISSION[tool]}")
    return _FailedScan(f"{tool} {what}; check that Wi-Fi is on, or choose another --scanner")
