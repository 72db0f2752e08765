"""A table's numbers as dBm: which of them mean "not heard", and what scale the rest are on."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from fastloc.base.arrays import Array, Bools, SparseRows
from fastloc.base.limits import WEAKEST_DBM
from fastloc.base.text import quoted
from fastloc.survey.readers.cells import loose_numbers
from fastloc.survey.readers.scales import ASK_FOR_SCALE, SCALES
from fastloc.survey.readers.source import Source
from fastloc.survey.readers.table import Table

_USUAL_MARKER = 100
_FLOOR_MARKER = -99  # a pile of levels at or below this is a fill value, if nothing else is
_SURE_FLOOR_MARKER = -110  # and this one even beside other markers
_LOUDEST_LIKELY = -20
_LOUDEST_CREDIBLE = 10
_SAY_SO = "if it means not heard, say so with --unheard (unheard=)"


class Levels:
    """Converts one source's blocks in turn. What an earlier block settled holds for later ones."""

    def __init__(self, source: Source) -> None:
        self._source = source
        given = source.options.get("unheard")
        self._guess = given is None
        self._markers: set[float] = set()
        self._words: list[str] = []
        self._scale: str | None = None
        self._has_blanks = False
        for marker in () if given is None else np.ravel(given).tolist():
            try:
                self._markers.add(float(str(marker).replace("\u2212", "-")))
            except ValueError:
                self._words.append(str(marker).strip().lower())

    def heard(self, table: Table, names: Sequence[str], long: bool = False) -> SparseRows:
        """The readings in these columns, which are in the table's order."""
        matrix = self._matrix(table, names)
        self._scale = self._scale or self._find_scale(matrix)
        self._has_blanks |= long
        cells = _sparse(matrix, self._present(matrix))
        if self._guess and len(cells.values) and (found := self._find_markers(cells.values, long)):
            self._markers |= found
            cells = _sparse(matrix, self._present(matrix))
        values, scale = cells.values, SCALES[self._scale or "dbm"]
        lowest = WEAKEST_DBM if self._scale == "dbm" else 0
        highest = scale.highest if self._source.options.get("scale") else _LOUDEST_CREDIBLE
        if len(values) and (values.min() < lowest or values.max() > highest):
            at = np.argmax((values < lowest) | (values > highest))
            cell = f"{values[at]:g} in column {quoted(names[cells.columns[at]])}"
            problem = f"{cell} is not {scale.meaning}; correct it or, {_SAY_SO}"
            raise table.error(problem, cells.rows[at])
        self._report(long)
        return cells._replace(values=scale.to_dbm(values.astype(np.float32, copy=False)))

    def _matrix(self, table: Table, names: Sequence[str]) -> Array:
        frame = table.frame.clone()
        for other in set(frame.columns) - set(names):  # quicker than selecting a thousand columns
            frame.drop_in_place(other)
        if all(kind.is_integer() or kind.is_float() for kind in frame.dtypes):
            return frame.to_numpy()
        values, unreadable = loose_numbers(frame.get_columns(), self._words)
        if unreadable.any():
            row, column = np.argwhere(unreadable.T)[0].tolist()
            cell = f"{quoted(frame[row, column])} in column {quoted(names[column])}"
            raise table.error(f"{cell} is not a number; correct it or, {_SAY_SO}", row)
        return values.T

    def _present(self, matrix: Array) -> Bools:
        """The cells that are neither blank nor a marker that is known by now."""
        suspects = set(self._markers)
        if self._guess and self._scale in ("dbm", "negated", None):
            suspects.add(_USUAL_MARKER)
        with np.errstate(over="ignore"):  # a marker may be past the range of float32
            masks = {marker: matrix != marker for marker in suspects}
        self._markers |= {marker for marker, mask in masks.items() if not mask.all()}
        if matrix.dtype.kind == "f" or not masks:
            masks[np.nan] = matrix == matrix
            self._has_blanks |= not masks[np.nan].all()
        present: Bools = reduce(np.logical_and, masks.values())
        return present

    def _find_scale(self, matrix: Array) -> str | None:
        """None while there is nothing but markers to go by."""
        asked = self._source.options.get("scale")
        if asked in ("dbm", None) and np.fmin.reduce(matrix, axis=None) < _LOUDEST_LIKELY:
            sample = matrix[:: max(len(matrix) // 50, 1)]
            if len(np.unique(sample[sample > 0])) <= len(np.unique(sample[sample < 0])) + 2:
                return "dbm"
        values = np.setdiff1d(matrix[matrix == matrix], list(self._markers))
        if asked:
            return "dbm" if (values < 0).sum() > ((values > 0) & (values != 100)).sum() else asked
        if set(values.tolist()) <= {0, _USUAL_MARKER}:
            return None
        raise self._source.error(ASK_FOR_SCALE)

    def _find_markers(self, values: Array, long: bool) -> set[float]:
        if self._scale != "dbm":
            fills = {-1.0} if long and self._scale != "negated" else {-1.0, 0.0}
            return {fill for fill in fills if (values == fill).any()}
        found: set[float] = set()
        extremes = values[(values > _LOUDEST_LIKELY) | (values <= _FLOOR_MARKER + 3)]
        if not len(extremes):
            return found
        levels, counts = np.unique(extremes, return_counts=True)
        loud = levels > _LOUDEST_LIKELY
        # 0, 1, 127 and the like: alone above the real levels, and not a slip of the pen.
        if loud.sum() == 1 or (loud.any() and counts[-1] > 10 * counts[loud][:-1].sum()):
            level, count = levels[-1], counts[-1]
            if level in (0, 127, 255) or ((level in (-1, 1) or level >= 99) and count > 1):
                found.add(float(level))
        weakest, count = float(levels[0]), counts[0]
        piled_up = count > 2 * counts[1:][levels[1:] <= weakest + 3].sum()
        alone = not (self._markers or found or self._has_blanks)
        if weakest < WEAKEST_DBM:
            found |= {weakest} if count > 1 or weakest in (-200, -999, -9999, -np.inf) else set()
        elif piled_up and weakest % 1 == 0:
            sure = weakest <= _SURE_FLOOR_MARKER and (
                weakest % 10 == 0 or count > 1 or weakest < -120
            )
            if sure or (alone and weakest <= _FLOOR_MARKER and 200 * count > len(values)):
                found.add(weakest)
        return found

    def _report(self, long: bool) -> None:
        self._source.notes.say(f"Levels: {SCALES[self._scale or 'dbm'].meaning}.")
        markers = [*map("{:g}".format, sorted(self._markers)), *map(quoted, self._words)]
        if self._has_blanks and not long:
            markers.append("blank")
        if markers:
            self._source.notes.say(f"Not heard: {', '.join(markers)}.")


def _sparse(matrix: Array, present: Bools) -> SparseRows:
    """The values keep their type. polars lays a matrix out by column; a survey is by row."""
    height, width = matrix.shape
    cells = np.flatnonzero(present).astype(np.uint32)
    starts = cells.searchsorted(np.arange(0, matrix.size + 1, width, dtype=np.uint32))
    rows = cells // width
    columns = cells - rows * width
    values = matrix.ravel("F").take(columns * height + rows)
    return SparseRows(starts, columns.view(np.int32), values, width)
