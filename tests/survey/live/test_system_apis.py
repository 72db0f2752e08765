"""Windows' Native Wifi API and macOS's CoreWLAN, as their headers describe them."""

import ctypes
import sys
from types import SimpleNamespace
from unittest import mock

import pytest

from fastloc.base.errors import InputError
from fastloc.survey.live import wlanapi
from tests.survey.live.programs import A, B, C, install, needs_shell, netsh, take

U8, U16, U32, U64 = ctypes.c_uint8, ctypes.c_uint16, ctypes.c_uint32, ctypes.c_uint64


class InterfaceInfo(ctypes.Structure):
    _fields_ = (("guid", U8 * 16), ("description", U16 * 256), ("state", U32))


class BssEntry(ctypes.Structure):
    _fields_ = (
        *(("ssid_length", U32), ("ssid", U8 * 32), ("phy", U32), ("bssid", U8 * 6)),
        *(("bss_type", U32), ("phy_type", U32), ("rssi", U32), ("quality", U32)),
        *(("in_domain", U8), ("beacon_period", U16), ("timestamp", U64), ("host_timestamp", U64)),
        *(("capabilities", U16), ("frequency", U32), ("rate_count", U32), ("rates", U16 * 126)),
        *(("ie_offset", U32), ("ie_size", U32)),
    )


class Windows:
    """Two interfaces, of which the first is off. A scan hears A and B, and C stays in the cache."""

    def __init__(self):
        self.status, self.dates_readings, self.scans, self.waited = 0, True, 0, 0
        self.open, self.allocated = 0, {}

    def WlanOpenHandle(self, version, reserved, negotiated, handle):
        self.open += 1

    def WlanCloseHandle(self, handle, reserved):
        self.open -= 1

    def WlanFreeMemory(self, memory):
        del self.allocated[memory.value]

    def WlanEnumInterfaces(self, handle, reserved, out):
        self.give(out, (2, 0), [InterfaceInfo((number,) * 16) for number in (1, 2)])

    def WlanScan(self, handle, guid, ssid, elements, reserved):
        self.scans += guid == b"\2" * 16
        return self.status

    def WlanGetNetworkBssList(self, handle, guid, ssid, bss_type, secure, reserved, out):
        if guid == b"\1" * 16:
            return 0x80342002  # ERROR_NDIS_DOT11_POWER_STATE_INVALID
        entries = [
            BssEntry(
                bssid=tuple(bytes.fromhex(ap.replace(":", ""))),
                host_timestamp=self.dates_readings * (1 + (ap != C) * int(self.waited // 4)),
            )
            for ap in (A, B, C)
        ]
        return self.give(out, (0, 3), entries)

    def give(self, out, head, entries):
        memory = ctypes.create_string_buffer(b"".join(map(bytes, [(U32 * 2)(*head), *entries])))
        out._obj.value = ctypes.addressof(memory)
        self.allocated[out._obj.value] = memory

    def sleep(self, seconds):
        self.waited += seconds


@pytest.fixture
def windows(programs, monkeypatch):
    windows = Windows()
    monkeypatch.setattr(ctypes, "WinDLL", lambda name: windows, raising=False)
    monkeypatch.setattr(wlanapi, "time", windows)
    install(programs, "netsh", *(netsh({A: dbm, B: dbm - 9, C: -55}) for dbm in (-60, -62)))
    yield windows
    assert (windows.open, windows.allocated) == (0, {})


@needs_shell
@pytest.mark.parametrize(("dated", "kept"), [(True, {}), (False, {C: -55})])
def test_windows_is_asked_to_scan_and_what_it_missed_is_dropped(windows, dated, kept):
    windows.dates_readings = dated
    assert take(1) == [{A: -62, B: -71} | kept]
    assert (windows.scans, windows.waited) == (2, 8)


@needs_shell
@pytest.mark.parametrize(("status", "message"), [(5, "allow location"), (87, "error 0x57")])
def test_a_scan_that_windows_refuses_is_not_read_from_its_cache(windows, status, message):
    windows.status = status
    with pytest.raises(InputError, match=message):
        take(1)


def networks(levels):
    return [mock.Mock(bssid=lambda a=a: a, rssiValue=lambda d=d: d) for a, d in levels], None


@pytest.fixture
def mac(monkeypatch):
    modules = {name: mock.Mock() for name in ("CoreWLAN", "CoreLocation", "Foundation")}
    for name, module in modules.items():
        monkeypatch.setitem(sys.modules, name, module)
    client = modules["CoreWLAN"].CWWiFiClient.sharedWiFiClient()
    client.interface().bssid.return_value = A
    client.interfaceWithName_.return_value = None
    return SimpleNamespace(
        scan=client.interface().scanForNetworksWithName_error_,
        location=modules["CoreLocation"].CLLocationManager.alloc().init(),
    )


def test_macos_scans_skip_repeats_and_unmeasured_levels(mac):
    mac.scan.side_effect = [
        networks([(A, -50), ("2:0:0:0:0:B", -60), (C, 0)]),
        networks([(A, -55), (B, -60)]),
        (None, "Resource busy"),
        networks([(A, -55), (B, -61)]),
    ]
    assert take(2, scanner="corewlan") == [{A: -50, B: -60}, {A: -55, B: -61}]


def test_macos_is_asked_for_location_access(mac):
    mac.scan.side_effect = [networks([(None, -50)]), networks([(B, -50)])]
    assert take(1, scanner="corewlan") == [{B: -50}]
    mac.location.requestWhenInUseAuthorization.assert_called_once()


@pytest.mark.parametrize("hidden", [None, "", "<redacted>"])
def test_hidden_bssids_are_explained(mac, hidden):
    mac.scan.return_value = networks([(hidden, -50), (hidden, -60)])
    with pytest.raises(InputError, match=r"hides BSSIDs.*Location Services"):
        take(1, scanner="corewlan")


def test_a_wrong_interface_and_a_missing_pyobjc_are_explained(mac, monkeypatch):
    with pytest.raises(InputError, match="no such Wi-Fi interface"):
        take(1, scanner="corewlan", interface="en9")
    monkeypatch.setitem(sys.modules, "CoreWLAN", None)
    with pytest.raises(InputError, match=r"fastloc\[macos\]"):
        take(1, scanner="corewlan")
