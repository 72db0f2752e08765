"""The image's header and shared records, as runtime/floc_image.h declares them."""

from enum import IntEnum, IntFlag, auto
from typing import Any

import numpy as np

MAGIC = b"FLOC"
VERSION = 2
NONE = 0xFFFFFFFF
NO_FLOOR = -32768
NO_BUILDING = 0xFFFF
TILE = 16

PLACE = np.dtype([("position", "<f4", 3), ("zone", "<u4"), ("floor", "<i2"), ("building", "<u2")])

# The header's arrays, each as an offset and a count.
ARRAYS: dict[str, np.dtype[Any]] = {
    "ap_keys": np.dtype("<u8"),
    "ap_numbers": np.dtype("<u4"),
    "labels": np.dtype([("start", "<u4"), ("is_number", "<u4")]),
    "text": np.dtype("u1"),
    "steps": np.dtype([("kind", "<u4"), ("offset", "<u4")]),
    "places": PLACE,
    "ap_names": np.dtype("u1"),
    "ap_profile": np.dtype([("share", "<f2"), ("level", "<f2")]),
    "note": np.dtype("u1"),
    "markers": np.dtype("<f4"),  # from format 2 on
}

HEADER = np.dtype(
    [
        ("magic", "S4"),
        ("version", "<u4"),
        ("size", "<u4"),
        ("checksum", "<u4"),
        ("needs", "V20"),
        ("fields", "<u4"),
        ("origin", "<f8", 3),
        ("units_per_metre", "<f8", 3),
        *((name, "<u4", 2) for name in ARRAYS),
    ]
)
CHECKSUM_START = 16


class StepKind(IntEnum):
    FEATURES = 1
    FOREST = auto()
    MAP = auto()
    TABLE = auto()
    NET = auto()
    ROUTE = auto()
    DECIDE = auto()
    TRUST = auto()


class FixField(IntFlag):
    """What a model's fixes can have."""

    X = auto()
    Y = auto()
    Z = auto()
    FLOOR = auto()
    BUILDING = auto()
    ZONE = auto()
    CONFIDENCE = auto()
    RADIUS = auto()
    DEGREES = auto()
