"""Raw levels as dBm: which values mean "not heard", and which scale the others are on."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from fastloc.base.arrays import Array, Indices
from fastloc.base.limits import UNHEARD_MARKER, WEAKEST_DBM
from fastloc.base.text import quoted
from fastloc.survey.readers.source import Source
from fastloc.survey.readers.tables.cells import small_numbers
from fastloc.survey.readers.tables.table import Table
from fastloc.survey.readers.tables.units import SCALES

REWRITE_IT = "rewrite it as CSV with the columns scan, zone (or x and y), ap and rssi"

_LOUDEST_LIKELY = -20
_LOUDEST_CREDIBLE = 10
_FILL_LEVEL = -99  # a fill value is usually this or lower
_SURE_FILL_LEVEL = -110  # and from here down, no radio reports real levels
_STRONGEST_FILL_LEVEL = -85


class Readings(NamedTuple):
    """The readings of a table, one entry each."""

    rows: Indices
    aps: Indices  # into `names`
    levels: Array
    names: Sequence[str]

    def take(self, kept: Array) -> Self:
        return type(self)(self.rows[kept], self.aps[kept], self.levels[kept], self.names)


class LevelParser:
    """Converts one source's blocks in turn. What an earlier block settled holds for later ones."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._scale: str | None = None
        self._words: list[str] = []
        self._stated: set[float] = set()
        given, like = source.options.get("unheard"), source.options.get("like")
        for marker in source.stated_markers + ([] if given is None else np.ravel(given).tolist()):
            try:
                self._stated.add(float(str(marker).replace("\u2212", "-")))
            except ValueError:
                self._words.append(str(marker).strip().lower())
        self.markers = self._stated | set(() if like is None else like.unheard)

    def numbers(self, table: Table, name: str, aps: Sequence[str]) -> Array:
        """A column's raw levels. `aps` names the AP of all rows, or of each."""
        values, unreadable = small_numbers(table[name], self._words)
        for row in [] if unreadable is None else np.flatnonzero(unreadable).tolist():
            if self._matters(ap := aps[row % len(aps)]):
                cell = table.cell(name, row)
                whose = f" for {quoted(ap)}" if len(aps) > 1 else ""
                problem = f"{quoted(cell)} in column {quoted(name)} is not a number{whose}"
                if re.search(r"[\[{]|\d[\s:,;|]+-?\d|[:=]\s*-\d", cell):  # not just a bad level
                    raise table.error(f"the layout is unknown: {problem}; {REWRITE_IT}", row)
                raise table.error(f"{problem}; {_advice([cell])}", row)
        return values

    @property
    def hundred_is_unheard(self) -> bool:
        """Known before the levels are seen, unless they may be percentages."""
        return self._source.options.get("scale") in (None, "dbm", "negated")

    def to_dbm(self, table: Table, readings: Readings, absent: int, wide: bool) -> Readings:
        """`absent` counts the pairs of scan and AP that have no entry in `readings`."""
        levels, counts = np.unique(readings.levels, return_counts=True)
        heard = ~np.isin(levels, np.clip([*self.markers], -1e38, 1e38).astype(levels.dtype))
        self._scale = self._scale or self._find_scale(levels[heard])
        scale = SCALES[self._scale or "dbm"]
        if self._scale in (None, "dbm", "negated"):
            heard &= levels != UNHEARD_MARKER
        if not self._source.options.get("as_is") and heard.any():
            absent += counts[~heard].sum()
            found = self._find_markers(levels[heard], counts[heard], absent, wide)
            self.markers |= found
            heard &= ~np.isin(levels, [*found])
        trusted = self._source.options.get("scale") or self._source.options.get("as_is")
        highest = scale.highest if trusted else _LOUDEST_CREDIBLE
        impossible = heard & ((levels < scale.lowest) | (levels > highest))
        if impossible.any():
            self._refuse(table, readings.take(np.isin(readings.levels, levels[impossible])), wide)
        self._source.notes.say(f"Levels: {scale.meaning}.")
        if (unheard := levels[~heard | impossible]).size:
            self._source.notes.say(f"Not heard: {', '.join(map('{:g}'.format, unheard[:8]))}.")
            readings = readings.take(~np.isin(readings.levels, unheard))
        return readings._replace(levels=scale.to_dbm(readings.levels))

    def _matters(self, ap: str) -> bool:
        """A model ignores an AP that it does not know, and so its level may be anything."""
        return self._source.options.get("like") is None or self._source.is_known_ap(ap)

    def _refuse(self, table: Table, bad: Readings, wide: bool) -> None:
        bad = bad.take(np.array([*map(self._matters, bad.names)])[bad.aps])
        if len(bad.rows):
            meaning = SCALES[self._scale or "dbm"].meaning
            ap = quoted(bad.names[bad.aps[0]])
            problem = f"{bad.levels[0]:g} {'in column' if wide else 'for'} {ap} is not"
            values = [f"{level:g}" for level in np.unique(bad.levels)]
            raise table.error(f"{problem} {meaning}; {_advice(values)}", bad.rows[0])

    def _find_scale(self, levels: Array) -> str | None:
        """None while there is nothing but markers to go by."""
        asked = self._source.options.get("scale")
        levels = levels[levels != UNHEARD_MARKER] if self.hundred_is_unheard else levels
        if not levels.any():
            return asked if len(levels) else None
        weak = levels[0] < _LOUDEST_LIKELY or (
            levels[-1] < -1 and not (levels != levels.round()).any()
        )
        if asked == "dbm" or (weak and np.sum(levels > 0) <= np.sum(levels < 0) + 2):
            return "dbm"
        if asked and not _are_fractions(levels):
            return asked
        raise self._source.error(why_not_dbm(levels))

    def _find_markers(self, levels: Array, counts: Indices, absent: int, wide: bool) -> set[float]:
        if self._scale != "dbm":
            return {-1.0, 0.0} if wide or self._scale == "negated" else {-1.0}
        found = _loud_markers(levels, counts) | _impossibly_weak_markers(levels, counts)
        real = ~np.isin(levels, [*found])
        absent += counts[~real].sum()
        if UNHEARD_MARKER in self._stated:  # the caller says that the table uses 100
            absent = max(absent, counts.sum())
        return found | _fill_values(levels[real], counts[real], absent)


def why_not_dbm(levels: Array) -> str:
    if _are_fractions(levels):
        return (
            f"the levels are fractions from {levels.min():.3g} to {levels.max():.3g}, not dBm; "
            "no option can undo that scaling, so export the original levels"
        )
    return (
        "the levels are not dBm (about -100 to -20); name their scale with --scale (scale=): "
        "nmcli, netsh (also for macOS and Termux), iwlist or negated; convert any other to dBm"
    )


def _are_fractions(levels: Array) -> bool:
    """Levels that were normalised for machine learning, or flags for heard and unheard."""
    return bool(
        len(levels) and np.abs(levels).max() <= (10 if (levels != levels.round()).any() else 1)
    )


def _advice(values: Sequence[str]) -> str:
    options = " ".join(f"--unheard {quoted(value)}" for value in values[:5])
    return f"correct it or, if it means not heard, give {options} (unheard=)"


def _loud_markers(levels: Array, counts: Indices) -> set[float]:
    """0, 1, 127 and the like, alone above the real levels."""
    loud = levels > _LOUDEST_LIKELY
    markers = loud & (counts > 10 * (counts[loud].sum() - counts))
    usual = np.isin(levels, (0, 127, 255)) | ((np.abs(levels) == 1) | (levels >= 99)) & (counts > 1)
    return set(levels[markers & usual].tolist())


def _impossibly_weak_markers(levels: Array, counts: Indices) -> set[float]:
    """-200 and the like, with any values so near it that noise or averaging made them."""
    usual = (counts > 1) | np.isin(levels, (-200, -999, -9999, -np.inf))
    markers = levels[(levels < WEAKEST_DBM) & usual]
    near = (levels < WEAKEST_DBM) & np.isclose(levels[:, None], markers[:8], 0.1).any(axis=1)
    return set(levels[near].tolist())


def _fill_values(levels: Array, counts: Indices, absent: int) -> set[float]:
    """A weak level that is far commoner than its neighbours was filled in for unheard APs."""
    found = set()
    weak = np.flatnonzero((levels <= _STRONGEST_FILL_LEVEL) & (levels >= WEAKEST_DBM))
    for at in dict.fromkeys([*weak[counts[weak].argsort()[-1:]], *weak[:1]]):
        level, count = float(levels[at]), counts[at]
        neighbours = counts[np.abs(levels - level) <= 3].sum() - count
        if level % 1 or count <= 2 * neighbours:
            continue
        share, is_lowest = count / counts.sum(), at == weak[0]
        too_weak = level <= _SURE_FILL_LEVEL and (level % 10 == 0 or count > 1 or level < -120)
        only_marker = level <= _FILL_LEVEL and count > max(3 * absent, 1) and share > 0.005
        dominant = count >= max(8, 4 * neighbours) and share > 0.15 and len(levels) >= 8
        if (is_lowest and (too_weak or only_marker)) or (
            dominant and (level <= _FILL_LEVEL or count > absent)
        ):
            found.add(level)
    return found
