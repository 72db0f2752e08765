"""`model.locate` inside a Numba function."""

from typing import Any, NamedTuple

import numpy as np
from numba import extending, types

from fastloc.base.errors import InputError
from fastloc.compiler.handles import WRONG_WIDTH, ImageType, Slot, as_cells, call
from fastloc.compiler.records import NO_FLOOR, NONE
from fastloc_ext.native import REFUSALS

MODEL_TYPE = ImageType("Model")


class JitFix(NamedTuple):
    """A `Fix` in numbers. What the model cannot give is NaN, or -1 in an index."""

    x: float
    y: float
    z: float
    floor: float
    building_index: int  # into model.labels
    zone_index: int
    known: bool
    confidence: float
    radius: float
    matched_aps: int
    unknown_aps: int


# A floc_fix, member by member.
_BLANK = (*np.zeros(3), *np.zeros(2, np.float32), np.int32(0), *np.zeros(5, np.uint32))
_REASONS = tuple(REFUSALS.get(status, "") for status in range(max(REFUSALS) + 1))


@extending.overload_method(ImageType, "locate", inline="always")  # type: ignore[untyped-decorator]
def _locate(model: Any, scan: Any, heading: Any = None) -> Any:
    """A scan is a row of levels in the order of `model.aps`; a window is a table of such rows."""
    if model != MODEL_TYPE or not isinstance(scan, types.Array) or scan.ndim not in (1, 2):
        return None
    is_window = scan.ndim == 2

    def locate(model: Any, scan: Any, heading: Any = None) -> Any:
        cells, is_double = as_cells(scan)
        scans = np.uint32(len(scan) if is_window else 1)
        arguments = cells, scans, is_double, _as_float32(heading)
        return _tidy(call(model, Slot.LOCATE_ROWS.value, scan.shape[-1], arguments, _BLANK))

    return locate


@extending.register_jitable  # type: ignore[untyped-decorator]
def _as_float32(heading: Any) -> Any:
    if heading is None:
        return np.float32(np.nan)
    return np.float32(+heading)  # the sign unwraps an optional number


@extending.register_jitable  # type: ignore[untyped-decorator]
def _tidy(outcome: Any) -> JitFix:
    status, found = outcome
    if status == WRONG_WIDTH:
        raise InputError("the scan has the wrong length; give a level for each of model.aps")
    if status:
        raise InputError(_REASONS[status])
    x, y, z, confidence, radius, floor, zone, building, known, matched_aps, unknown_aps = found
    return JitFix(
        x,
        y,
        z,
        np.nan if floor == NO_FLOOR else float(floor),
        -1 if building == NONE else int(building),
        -1 if zone == NONE else int(zone),
        known != 0,
        confidence,
        radius,
        matched_aps,
        unknown_aps,
    )
