"""C4.5's numerical tolerance, and a logarithm that the compiler can vectorise."""

import numpy as np

from fastloc.base.arrays import Doubles
from fastloc.base.jit import subkernel

TOLERANCE = 1e-6  # weights, gains and errors that differ by less than this count as equal
PADDING = 32  # a vector loop over a multiple of this many numbers needs no scalar tail

_ROOT_HALF_BITS = int(np.sqrt(np.float64(0.5)).view(np.int64))
_ATANH_SERIES = tuple(2 / np.log(2) / power for power in range(15, 0, -2))


@subkernel
def xlogx(x: float) -> float:
    """Return x·log2(x) to 14 digits, or 0 below the tolerance. libm's log does not vectorise."""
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
    """Apply `xlogx` in place to the first `count` values. Up to PADDING more are overwritten."""
    for i in range((count + PADDING - 1) & -PADDING):
        values[i] = xlogx(values[i])
