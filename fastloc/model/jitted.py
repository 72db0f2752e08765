"""`model.locate` inside a Numba function. Users' Numba caches refer to `JitFix` by this path."""

from typing import Any, NamedTuple

import numpy as np
from numba import extending, types

from fastloc.base.errors import InputError
from fastloc.compiler.handles import WRONG_WIDTH, HandleSlot, ImageType, as_cells, call
from fastloc.compiler.records import FIX, NO_FLOOR, NONE
from fastloc_ext.native import STATUS_MESSAGES

MODEL_TYPE = ImageType("Model")


class JitFix(NamedTuple):
    """A `Fix` inside Numba. A field that the model does not predict is NaN, or -1 for an index."""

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


# A floc_fix as a flat tuple of typed scalars, which Numba lays out as C does.
_EMPTY_FIX = tuple(value for name in FIX.names or () for value in np.zeros(1, FIX)[name].flat)
_MESSAGES = tuple(STATUS_MESSAGES.get(status, "") for status in range(max(STATUS_MESSAGES) + 1))


@extending.overload_method(ImageType, "locate", inline="always")  # type: ignore[untyped-decorator]
def _locate(model: Any, scan: Any, heading: Any = None) -> Any:
    """`scan` is (n_aps,) in the order of `model.aps`, or (n_scans, n_aps) for a window."""
    if model != MODEL_TYPE or not isinstance(scan, types.Array) or scan.ndim not in (1, 2):
        return None
    is_window = scan.ndim == 2

    def locate(model: Any, scan: Any, heading: Any = None) -> Any:
        cells, is_double = as_cells(scan)
        scans = np.uint32(len(scan) if is_window else 1)
        arguments = cells, scans, is_double, _as_float32(heading)
        return _to_jit_fix(
            call(model, HandleSlot.LOCATE_ROWS.value, scan.shape[-1], arguments, _EMPTY_FIX)
        )

    return locate


@extending.register_jitable  # type: ignore[untyped-decorator]
def _as_float32(heading: Any) -> Any:
    if heading is None:
        return np.float32(np.nan)
    return np.float32(+heading)  # unary plus unwraps Numba's optional type


@extending.register_jitable  # type: ignore[untyped-decorator]
def _to_jit_fix(result: Any) -> JitFix:
    status, found = result
    if status == WRONG_WIDTH:
        raise InputError("the scan has the wrong length; give a level for each of model.aps")
    if status:
        raise InputError(_MESSAGES[status])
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
