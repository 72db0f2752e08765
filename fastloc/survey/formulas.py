"""Keeps text in a CSV cell from running as a formula when a spreadsheet opens the file."""

import re

SPREADSHEET_GAPS = ("?", "#N/A")

_FORMULA = re.compile(r"['\s]*([=+\-@]|(\?|#N/A)$)")


def guard(text: str) -> str:
    """The text, behind an apostrophe if a spreadsheet would evaluate it or take it for a gap."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguard(text: str) -> str:
    """Undo `guard`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
