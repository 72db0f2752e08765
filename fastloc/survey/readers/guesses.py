"""What columns hold, judged by their content where their names do not say."""

import numpy as np
import polars as pl

from fastloc.base.arrays import Array
from fastloc.base.text import listed
from fastloc.survey.readers.cells import loose_numbers
from fastloc.survey.readers.roles import MAC, names_an_ap, names_no_ap, plain
from fastloc.survey.readers.table import TEXT, Table

NAME_THEM = "with --column ROLE=COLUMN (columns=)"

_WEAK_ENOUGH = -20  # most of an AP's levels are below this, and most other quantities are not
_TIME = r"^(1\d{9}(\d{3})*(\.\d+)?$|\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ T]|$))"
_AP = rf"^{MAC}$|^(?i:w?ap)[-_ ]?\d+$"


class Guesses:
    """About the columns that have no role yet."""

    def __init__(self, table: Table, free: list[str]) -> None:
        self.table, self.free = table, free
        self.named_aps = list(filter(names_an_ap, free))
        self.unknown = [name for name in free if not names_an_ap(name) and not names_no_ap(name)]
        self.numbers = _numeric_columns(table, self.unknown)

    def aps(self) -> list[str]:
        heard = {name: v[(v != 100) & (v != 0)] for name, v in self.numbers.items()}
        levels = {name for name, values in heard.items() if _are_levels(values)}
        if not self.named_aps and not levels:  # all unheard, or on a scale that the caller named
            on_scale = self.table.source.options.get("scale") or not any(map(len, heard.values()))
            return list(self.numbers) if on_scale else []
        # Among APs in whole dBm, a column of fractions is a coordinate or another sensor.
        fractional = {name for name in levels if np.mean(heard[name] % 1 != 0) > 0.5}
        rest = self.named_aps or sorted(levels - fractional)
        if 0 < len(fractional) <= len(rest):
            sample = _numeric_columns(self.table, rest[:8]).values()
            levels -= fractional if all(map(_are_whole, sample)) else set()
        never_heard = {
            name
            for name, values in self.numbers.items()
            if (values == 100).all() and (len(values) or not self.named_aps)
        }
        found = {*self.named_aps, *levels, *never_heard}
        return [name for name in self.free if name in found]

    def zone(self) -> dict[str, str]:
        """The only column of words that repeat."""
        words = (self.table.frame[name] for name in self.unknown if name not in self.numbers)
        texts = (column.drop_nulls() for column in words if column.dtype in TEXT)
        found = [column.name for column in texts if 1 < column.n_unique() < len(column)]
        return {"zone": found[0]} if len(found) == 1 else {}

    def scan_id(self, ap: str) -> dict[str, str]:
        """A column called id numbers a long table's scans, unless it counts rows or devices."""
        frame = self.table.frame
        for name in self.free:
            if plain(name) == "id" and frame[name].n_unique() < 0.8 * frame.height:
                pairs = pl.DataFrame([frame[name], frame[ap]]).n_unique()
                return {"scan": name} if pairs > 0.9 * frame.height else {}
        return {}

    def shaped(self, aps: list[str]) -> dict[str, str]:
        """Without a header: the times, and the APs and levels of a long table."""
        roles: dict[str, str] = {}
        rest = sorted(set(self.free) - set(aps), key=int)
        for role, shape in {"time": _TIME, **({"ap": _AP} if len(aps) == 1 else {})}.items():
            found = [name for name in rest[:20] if self._matches(name, shape)]
            roles |= {role: found[0]} if len(found) == 1 else {}
        return roles | ({"rssi": aps[0]} if "ap" in roles else {})

    def labels(self, left: list[str], needs_scan: bool) -> dict[str, str]:
        """Without a header: one column left is the zone, and two of numbers are x and y."""
        roles = {}
        whole = {name for name in left if name in self.numbers and _are_whole(self.numbers[name])}
        if left and left[0] in whole and needs_scan:
            roles["scan"], *left = left
        left = [name for name in left if name not in whole or not _count_rows(self.numbers[name])]
        numeric = [name for name in left if name in self.numbers]
        words = [name for name in left if name not in self.numbers]
        if len(left) == 1 and (words or left[0] in whole):
            return roles | {"zone": left[0]}
        if len(numeric) == 2 and len(words) <= 1 and int(numeric[1]) == int(numeric[0]) + 1:
            return roles | dict(zip(("x", "y", "zone"), numeric + words, strict=False))
        if left:
            raise self.table.source.error(
                f"has no header, and the columns {listed(list(map(int, left)))} hold no levels; "
                f"add a header, or give their roles {NAME_THEM}"
            )
        return roles

    def _matches(self, name: str, pattern: str) -> bool:
        cells = self.table.frame[name].drop_nulls().head(100).cast(pl.String).str.strip_chars()
        return len(cells) > 0 and cells.str.contains(pattern).all()


def _numeric_columns(table: Table, names: list[str]) -> dict[str, Array]:
    """The numbers of each column that has mostly numbers, or a word for not heard beside levels."""
    columns = [table.frame[name] for name in names]
    usable = [c for c in columns if c.dtype.is_numeric() or c.dtype in (pl.String, pl.Null)]
    found = {}
    for column, values, unreadable in zip(usable, *loose_numbers(usable), strict=True):
        numbers = values[np.isfinite(values)]
        if unreadable.sum() <= len(numbers) or _are_levels(numbers):
            found[column.name] = numbers
    return found


def _are_levels(values: Array) -> bool:
    return bool(len(values) and np.median(values) <= _WEAK_ENOUGH and np.mean(values > 0) < 0.1)


def _are_whole(values: Array) -> bool:
    return not (values % 1).any()


def _count_rows(values: Array) -> bool:
    return len(values) > 4 and bool((np.diff(values) == 1).all())
