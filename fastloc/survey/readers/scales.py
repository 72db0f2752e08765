"""Each producer's signal scale, and its formula back to dBm."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastloc.base.arrays import Array


class Scale(NamedTuple):
    meaning: str
    highest: float
    to_dbm: Callable[[Array], Array]


SCALES = {
    "dbm": Scale("dBm", 30, lambda level: level),
    "nmcli": Scale("nmcli percent, 0.6 q - 100 dBm", 100, lambda q: np.round(0.6 * q - 100)),
    "netsh": Scale("netsh percent, q / 2 - 100 dBm", 200, lambda q: q / 2 - 100),
    "iwlist": Scale("iwlist quality, q - 110 dBm", 110, lambda q: q - 110),
    "negated": Scale("dBm without the minus sign", 150, lambda level: -level),
}

ASK_FOR_SCALE = (
    "the levels are not dBm (about -100 to -20); name their scale with --scale (scale=): "
    "nmcli, netsh (also for macOS and Termux), iwlist or negated"
)
