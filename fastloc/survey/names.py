"""The one spelling of an AP's name. Two names are the same AP when their `ap_key`s are equal."""

from fastloc_ext.native import ap_key

__all__ = ["ap_key", "ap_name", "is_bssid"]


def is_bssid(name: str) -> bool:
    return ap_key(name) < 1 << 48


def ap_name(name: str) -> str:
    """A BSSID in its lower-case colon form. Any other name keeps its letter case."""
    return ap_key(name).to_bytes(6).hex(":") if is_bssid(name) else name.strip(" \t\r\n")
