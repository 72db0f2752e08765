"""Format users' text, tables and units for messages and terminals."""

import reprlib
from collections.abc import Iterable, Sequence
from itertools import starmap
from unicodedata import east_asian_width

_SHORT = reprlib.Repr()
_SHORT.maxstring = 60


def quoted(value: object) -> str:
    """Quote a value for a message. Long text is shortened, and control characters are escaped."""
    return _SHORT.repr(value)


def listed(values: Sequence[object], most: int = 8) -> str:
    """Quote and join values. With more than `most`, show only the first three and the last."""
    if len(values) <= most:
        return ", ".join(map(quoted, values))
    return f"{listed(values[:3])}, ..., {quoted(values[-1])}"


def printable(text: object) -> str:
    """Escape control characters, so that the text is one line and cannot control a terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in str(text))


def first_few(items: Sequence[object], count: int = 8) -> str:
    """Join the first `count` items without quotes, and say how many more there are."""
    more = f" and {len(items) - count:,} more" if len(items) > count else ""
    return ", ".join(map(str, items[:count])) + more


def columns(rows: Iterable[Sequence[object]], align: str = "") -> str:
    """Align rows of cells as text. `align` has `<` (the default) or `>` for each column."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]

    def padded(at: int, cell: str) -> str:
        gap = " " * (widths[at] - _width(cell))
        return gap + cell if align[at : at + 1] == ">" else cell + gap

    return "\n".join("  ".join(starmap(padded, enumerate(row))).rstrip() for row in cells)


def _width(text: str) -> int:
    """Count a terminal's cells. A Chinese, Japanese or Korean character takes two."""
    return sum(1 + (east_asian_width(char) in "WF") for char in text)


def duration(seconds: float) -> str:
    """Format a time in a suitable unit, such as "1.25 µs"."""
    units = ((1, "s"), (1e-3, "ms"), (1e-6, "µs"))
    return _scaled(seconds, units, (1e-9, "ns"))


def energy(joules: float) -> str:
    """Format an energy in a suitable unit, such as "12.5 µJ"."""
    return _scaled(joules, ((1, "J"), (1e-3, "mJ"), (1e-6, "µJ")), (1e-9, "nJ"))


def byte_size(count: float) -> str:
    """Format a number of bytes in a suitable unit, such as "125 KB"."""
    units = ((1 << 30, "GB"), (1 << 20, "MB"))
    return _scaled(count, units, (1 << 10, "KB")) if count >= 1 << 10 else f"{count:.0f} B"


def _scaled(value: float, units: Sequence[tuple[float, str]], least: tuple[float, str]) -> str:
    scale, unit = next((pair for pair in units if value >= 0.9995 * pair[0]), least)
    value /= scale  # the limits allow for rounding up, so that 99.96 is "100" and not "100.0"
    return f"{value:,.{0 if value >= 99.95 else 1 if value >= 9.995 else 2}f} {unit}"
