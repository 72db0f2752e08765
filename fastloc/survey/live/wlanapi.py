"""Ask Windows for a scan through the Native Wifi API, as wlanapi.h declares it."""

import ctypes
import struct
import time
from typing import Any

_API_VERSION = 2
_ANY_BSS_TYPE = 3
_ACCESS_DENIED = 5
_SCAN_SECONDS = 4.0  # Windows requires a driver to finish a scan in this time

_LIST_HEAD = struct.Struct("<II")  # two numbers, one of which counts the entries that follow
_INTERFACE_INFO = struct.Struct("<16s516x")  # WLAN_INTERFACE_INFO: InterfaceGuid
_BSS_ENTRY = struct.Struct("<40x6s34xQ272x")  # WLAN_BSS_ENTRY: dot11Bssid, ullHostTimestamp


def request_scan() -> set[str]:
    """Scan on every interface. Returns the BSSIDs that Windows still lists but did not hear.

    Does nothing on a system without the API.
    """
    try:
        api = vars(ctypes)["WinDLL"]("wlanapi")
    except (KeyError, OSError):
        return set()
    version, handle = ctypes.c_uint32(), ctypes.c_void_p()
    _call(api.WlanOpenHandle, _API_VERSION, None, ctypes.byref(version), ctypes.byref(handle))
    try:
        before = _start_scans(api, handle)
        time.sleep(_SCAN_SECONDS)
        after = {entry for guid in before for entry in _last_heard(api, handle, guid)}
    finally:
        api.WlanCloseHandle(handle, None)
    old = set().union(*before.values())
    heard = {bssid for bssid, when in after if not when or (bssid, when) not in old}
    return {bssid.hex(":") for bssid, _ in after if bssid not in heard}


def _start_scans(api: Any, handle: ctypes.c_void_p) -> dict[bytes, list[tuple[bytes, int]]]:
    """Start the scans, and return each interface's previous list. Skip disabled interfaces."""
    before, failure = {}, OSError("there is no Wi-Fi interface")
    for (guid,) in _entries(api, api.WlanEnumInterfaces, [handle], _INTERFACE_INFO, count_at=0):
        try:
            listed = _last_heard(api, handle, guid)
            _call(api.WlanScan, handle, guid, None, None, None)
        except OSError as error:
            failure = error
        else:
            before[guid] = listed
    if not before:
        raise failure
    return before


def _last_heard(api: Any, handle: ctypes.c_void_p, guid: bytes) -> list[tuple[bytes, int]]:
    """Return each listed BSSID and its timestamp, which is 0 if the driver gives none."""
    arguments = [handle, guid, None, _ANY_BSS_TYPE, False]
    return _entries(api, api.WlanGetNetworkBssList, arguments, _BSS_ENTRY, count_at=1)


def _entries(
    api: Any, function: Any, arguments: list[Any], entry: struct.Struct, count_at: int
) -> list[Any]:
    """Call an API function that allocates a list, and unpack the list's entries."""
    memory = ctypes.c_void_p()
    _call(function, *arguments, None, ctypes.byref(memory))
    try:
        count = _LIST_HEAD.unpack(ctypes.string_at(memory, _LIST_HEAD.size))[count_at]
        content = ctypes.string_at(memory, _LIST_HEAD.size + count * entry.size)
    finally:
        api.WlanFreeMemory(memory)
    return list(entry.iter_unpack(content[_LIST_HEAD.size :]))


def _call(function: Any, *arguments: Any) -> None:
    if status := function(*arguments):
        kind = PermissionError if status == _ACCESS_DENIED else OSError
        raise kind(f"error {status & 0xFFFFFFFF:#x}")
