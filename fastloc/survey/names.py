"""Normalise AP names. Two names mean the same AP when their `ap_key`s are equal."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain

from fastloc_ext.native import ap_key

__all__ = ["ap_key", "ap_name", "is_bssid", "number_aps"]


def is_bssid(name: str) -> bool:
    """Return whether the name is a MAC address, in any spelling."""
    return ap_key(name) < 1 << 48


@lru_cache(1 << 16)
def ap_name(name: str) -> str:
    """Write a BSSID in lower case with colons. Any other name only loses surrounding spaces."""
    return ap_key(name).to_bytes(6).hex(":") if is_bssid(name) else name.strip(" \t\r\n")


def number_aps(
    spellings: Iterable[str], first: Sequence[str] = ()
) -> tuple[list[str], dict[str, int]]:
    """Number the distinct APs: those in `first`, and then the others in order of name.

    Returns one name for each AP, and a dict that gives the AP's number for each spelling.
    """
    ordered = chain(first, sorted(spellings, key=lambda name: ap_name(name).lower()))
    keys = {spelling: ap_key(spelling) for spelling in ordered}
    names: dict[int, str] = {}
    for spelling, key in keys.items():
        names.setdefault(key, spelling)
    number = {key: at for at, key in enumerate(names)}
    return list(names.values()), {spelling: number[key] for spelling, key in keys.items()}
