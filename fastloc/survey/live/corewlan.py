"""Scan on macOS with the CoreWLAN framework, through the optional package PyObjC."""

import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

from fastloc.base.errors import InputError
from fastloc.base.progress import log
from fastloc.survey.live.scanner import ApList, Freshness, Scanner
from fastloc.survey.names import ap_name, is_bssid

_NOT_DETERMINED = 0  # kCLAuthorizationStatusNotDetermined
_PROMPT_SECONDS = 30


class CoreWlan(Scanner):
    program = "CoreWLAN"
    permission_advice = (
        "allow Python under System Settings, Privacy & Security, Location Services "
        "(if it is not listed there, try the Python from python.org)"
    )
    patience = 30

    def __init__(self, interface: str | None) -> None:
        try:
            client = import_module("CoreWLAN").CWWiFiClient.sharedWiFiClient()
        except ImportError as error:
            raise InputError(
                "scanning on macOS needs PyObjC; install it with pip install 'fastloc[macos]'"
            ) from error
        self._radio = client.interfaceWithName_(interface) if interface else client.interface()
        if self._radio is None:
            raise InputError("macOS has no such Wi-Fi interface; name one with --interface, as en0")
        self._location: Any = None

    @classmethod
    def is_available(cls) -> bool:
        return sys.platform == "darwin"

    def scan(self) -> ApList:
        levels = self._levels()
        if not levels and self._location is None:
            self._ask_for_location()
            levels = self._levels()
        if not levels:
            raise InputError(
                f"macOS hides BSSIDs without location access; {self.permission_advice}"
            )
        connected = _bssid(self._radio)
        return ApList(levels, Freshness.SCANNED, {connected} if connected else set())

    def _levels(self) -> dict[str, float]:
        """Scan and wait for the result. It is empty if macOS hides the BSSIDs."""
        networks, error = self._radio.scanForNetworksWithName_error_(None, None)
        if not networks:
            raise self.failure(f"failed ({error})" if error else "heard no AP", str(error))
        return {ap: float(network.rssiValue()) for network in networks if (ap := _bssid(network))}

    def _ask_for_location(self) -> None:
        with suppress(ImportError):
            self._location = import_module("CoreLocation").CLLocationManager.alloc().init()
            foundation = import_module("Foundation")
            log.info("Asking macOS for location access, without which it hides BSSIDs.")
            self._location.requestWhenInUseAuthorization()
            self._location.startUpdatingLocation()
            for _ in range(_PROMPT_SECONDS):  # the prompt only appears while the run loop runs
                until = foundation.NSDate.dateWithTimeIntervalSinceNow_(1)
                foundation.NSRunLoop.currentRunLoop().runUntilDate_(until)
                if self._location.authorizationStatus() != _NOT_DETERMINED:
                    return


def _bssid(owner: Any) -> str | None:
    """Return the BSSID of a network or an interface. Some macOS versions drop leading zeros."""
    name = ":".join(part.zfill(2) for part in str(owner.bssid()).split(":"))
    return ap_name(name) if is_bssid(name) else None
