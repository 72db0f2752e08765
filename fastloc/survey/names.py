"""The one spelling of an AP's name. The runtime's lookup (runtime/aps.h) follows the same rule."""

import re

_MAC_SEPARATORS = re.compile(r"[:\-. ]")
_TWELVE_DIGITS = re.compile(r"[0-9a-f]{12}")
_SIX_SHORT_GROUPS = re.compile(r"[0-9a-f]{1,2}([:\-. ][0-9a-f]{1,2}){5}")
_BLANKS = " \t\r\n"


def ap_key(name: str) -> str:
    """What two spellings of one AP share: a BSSID's colon form, or the name in ASCII lower case."""
    key = name.strip(_BLANKS).encode(errors="replace").lower().decode()
    if _SIX_SHORT_GROUPS.fullmatch(key):
        return ":".join(group.zfill(2) for group in _MAC_SEPARATORS.split(key))
    digits = _MAC_SEPARATORS.sub("", key)
    if _TWELVE_DIGITS.fullmatch(digits):
        return ":".join(digits[at : at + 2] for at in range(0, 12, 2))
    return key


def ap_name(name: str) -> str:
    """A BSSID in its lower-case colon form. Any other name keeps its letter case."""
    key = ap_key(name)
    return key if _SIX_SHORT_GROUPS.fullmatch(key) else name.strip(_BLANKS)
