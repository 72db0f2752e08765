"""What the trainer's loops need and Numba lacks."""

from typing import Any, cast

import numpy as np
from numba import types
from numba.extending import intrinsic

from fastloc.base.arrays import Doubles
from fastloc.base.jit import Function, subkernel

TOLERANCE = 1e-6  # C4.5 takes weights, gains and errors that are closer than this as equal
PADDING = 32  # a vector loop over a multiple of this many numbers needs no scalar tail

_ROOT_HALF_BITS = int(np.sqrt(np.float64(0.5)).view(np.int64))
_ATANH_SERIES = tuple(2 / np.log(2) / power for power in range(15, 0, -2))


def borrowing(compiled: Function) -> Function:
    """Mark a kernel that allocates nothing, so that it and its callees count no references."""
    cast(Any, compiled).targetoptions["_nrt"] = False
    return compiled


def inlined(compiled: Function) -> Function:
    """Mark a subkernel that does less work than passing its arguments would be."""
    cast(Any, compiled).targetoptions["forceinline"] = True
    return compiled


def _fetch_and_add(typing_context: Any, counter: Any, amount: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(counter)(context, builder, arguments[0])
        return builder.atomic_rmw("add", array.data, arguments[1], "monotonic")

    return types.int64(counter, types.int64), generate


# fetch_and_add(counter, amount) adds to counter[0] atomically, and returns what it held before.
fetch_and_add = intrinsic(_fetch_and_add)


@subkernel
def xlogx(x: float) -> float:
    """x·log2(x) to 14 digits, or 0 below the tolerance. Unlike libm's logarithm it vectorises."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _ROOT_HALF_BITS) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)  # between √½ and √2
    ratio = (mantissa - 1) / (mantissa + 1)
    series = 0.0
    for coefficient in _ATANH_SERIES:
        series = series * (ratio * ratio) + coefficient
    return 0.0 if x < TOLERANCE else x * float(np.int32(exponent) + ratio * series)


@subkernel
def apply_xlogx(values: Doubles, count: int) -> None:
    """Replace the first `count` values, and up to PADDING more."""
    for i in range((count + PADDING - 1) & -PADDING):
        values[i] = xlogx(values[i])
