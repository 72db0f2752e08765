"""Stop a spreadsheet from running the text in a CSV cell as a formula."""

import re

SPREADSHEET_GAPS = ("?", "#N/A")

_FORMULA = re.compile(r"['\s]*([=+\-@]|(\?|#N/A)$)")


def guard(text: str) -> str:
    """Add an apostrophe in front if a spreadsheet would read the text as a formula or a gap."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguard(text: str) -> str:
    """Undo `guard`."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
