"""The records of an image, as NumPy dtypes, and the constants that their fields hold.

Each dtype mirrors the C struct of the same name in fastloc_ext/runtime: `TOP_K` is `floc_top_k`.
The struct's comments explain the fields. tests/compiler/test_records.py compares the two sides.
To add a record, declare it here and in C, and build it with `record`.
"""

from enum import IntEnum, IntFlag, auto
from typing import Any

import numpy as np

MAGIC = b"FLOC"
VERSION = 2
NONE = 0xFFFFFFFF
NO_FLOOR = -32768
NO_BUILDING = 0xFFFF
TILE = 16  # floats in the widest SIMD vector
GROUP = 4  # bytes in one lane of a vector
MAX_GROUPS = 0xFFFF // GROUP
MAX_BYTE = 127  # so that two products of bytes always fit 16 bits
N_EVIDENCE = 6

Record = np.void


class StepKind(IntEnum):
    FEATURES = 1
    FOREST = auto()
    MAP = auto()
    TABLE = auto()
    NET = auto()
    ROUTE = auto()
    DECIDE = auto()
    CALIBRATION = auto()
    SHORTLIST = auto()
    TREE_SUM = auto()
    NOVELTY = auto()
    LINK = auto()


class FixField(IntFlag):
    """The fields that a model can predict. DEGREES marks x and y as longitude and latitude."""

    X = auto()
    Y = auto()
    Z = auto()
    FLOOR = auto()
    BUILDING = auto()
    ZONE = auto()
    CONFIDENCE = auto()
    RADIUS = auto()
    DEGREES = auto()


def _struct(**fields: Any) -> np.dtype[Record]:
    return np.dtype(list(fields.items()))


U16, I16, U32, I32, F32, F64 = "<u2", "<i2", "<u4", "<i4", "<f4", "<f8"

# The header.

SPAN = _struct(offset=U32, count=U32)
STEP = _struct(kind=U32, offset=U32)
LABEL_ENTRY = _struct(start=U32, is_number=U32)
AP_PROFILE = _struct(detection_rate="<f2", level="<f2")  # the runtime never reads it
AREA_LEVEL = _struct(ap=U16, area="u1", rate="u1", level="i1")  # nor this; a rate is in 256ths
PLACE = _struct(position=(F32, 3), zone=U32, floor=I16, building=U16)
NEEDS = _struct(features=U32, features_per_ap=U32, candidates=U32, work=U32, work_per_window=U32)

# The arrays that the header has a span for, with the dtype of their items.
HEADER_ARRAYS: dict[str, np.dtype[Any]] = {
    "ap_keys": np.dtype("<u8"),
    "ap_numbers": np.dtype(U32),
    "labels": LABEL_ENTRY,
    "text": np.dtype("u1"),
    "steps": STEP,
    "places": PLACE,
    "ap_names": np.dtype("u1"),
    "ap_profile": AP_PROFILE,
    "note": np.dtype("u1"),
    "area_map": AREA_LEVEL,  # this and the rest are from format 2 on
    "markers": np.dtype(F32),
    "inputs": np.dtype(U32),
}
HEADER = _struct(  # floc_model
    magic=U32,
    version=U32,
    size=U32,
    checksum=U32,
    needs=NEEDS,
    fields=U32,
    origin=(F64, 3),
    units_per_metre=(F64, 3),
    **dict.fromkeys(HEADER_ARRAYS, SPAN),
)
CHECKSUM_START = 16  # the checksum covers everything after itself

# Parts of steps.

FEATURE_RULE = _struct(
    kind=U32,
    first=U32,
    origin=F32,
    minimum=F32,
    scale=F32,
    power=F32,
    offset_compensation=F32,
    normalisation_exponent=F32,
    points=SPAN,
)
COLUMN = _struct(feature=U32, scale=F32, first=I32, n_thresholds=U16, nan_bin=U16)
BIN_MAPPER = _struct(columns=SPAN, first_columns=SPAN, thresholds=SPAN, default_bins=SPAN)
TOP_K = _struct(
    places=SPAN, class_ids=SPAN, count=U32, k=U32, weighting=U32, sharpness=F32, weight=F32
)
PATCH_NODE = _struct(value=F32, axis=U16, next=U16)
PATCH = _struct(min_signal=F32, min_peak=F32)
AXIS = _struct(column=U32, stride=U32)
DENSE_LAYER = _struct(weights=SPAN, scales=SPAN, biases=SPAN, inputs=U32, activation=U32)
LOG_LINEAR = _struct(bias=F32, weights=(F32, N_EVIDENCE))
HEAD = _struct(weights=SPAN, biases=SPAN, range=U32)
BYTE_NET = _struct(weights=SPAN, biases=SPAN, scales=SPAN, regions=HEAD, cells=HEAD)
REGION = _struct(first_row=U32, rows_per_tile=U32, first_tile=U32, tiles=U32, first_fingerprint=U32)
CATEGORICAL = _struct(edges=SPAN, indicators=SPAN, feature=U32, bytes=U32)

# Steps.

FEATURES = _struct(rules=SPAN)
FOREST = _struct(
    bin_mapper=BIN_MAPPER,
    nodes=SPAN,
    roots=SPAN,
    weights=SPAN,
    probability_starts=SPAN,
    probability_classes=SPAN,
    values=SPAN,
    places=SPAN,
    child_bits=U32,
    combine=U32,
    single_precision=U32,
    n_leaf_values=U32,
    outputs=U32,
    heading_feature=U32,
    headings=U32,
    weight=F32,
)
MAP = _struct(
    top_k=TOP_K,
    bases=SPAN,
    starts=SPAN,
    tiles=SPAN,
    values=SPAN,
    tile_bases=SPAN,
    tile_starts=SPAN,
    tile_features=SPAN,
    tile_values=SPAN,
    metric=U32,
    each_reading=U32,
    autocorrelation=F32,
)
TABLE = _struct(
    top_k=TOP_K, bin_mapper=BIN_MAPPER, first_rows=SPAN, first_axes=SPAN, axes=SPAN, costs=SPAN
)
NET = _struct(top_k=TOP_K, layers=SPAN, readout=SPAN)
ROUTE = _struct(skips=SPAN, key=U32, otherwise=U32)
DECIDE = _struct(rule=U32, same_floor=U32)
NOVELTY = _struct(
    nodes=SPAN,
    patches=SPAN,
    roots=SPAN,
    slots=SPAN,
    peaks=SPAN,
    depth=U32,
    slot_bits=U32,
    floor_dbm=I32,
    angle_weight=F32,
    distance_weight=F32,
    absence_weight=F32,
    remoteness_weight=F32,
)
CALIBRATION = _struct(
    radius=LOG_LINEAR, correct_odds=LOG_LINEAR, known_odds=LOG_LINEAR, min_spread=F32
)
SHORTLIST = _struct(
    slots=SPAN,
    net=BYTE_NET,
    regions=SPAN,
    row_numbers=SPAN,
    rows=SPAN,
    cells=SPAN,
    fingerprints=SPAN,
    fingerprint_totals=SPAN,
    groups=U32,
    headings=U32,
    max_regions=U32,
    max_tiles=U32,
    floor_dbm=F32,
    map_range=F32,
    map_widening=U32,
    offset_cost=U32,
    plausible=U32,
    prior=U32,
    net_share=U32,
    fingerprint_share=U32,
    fingerprint_range=U32,
    weight_ratio=U32,
    grid=F32,
)
LINK = _struct(divisor=F64, cutoff=F64, kind=U32, classes=U32)
TREE_SUM = _struct(
    link=LINK,
    missing_low=F64,
    missing_high=F64,
    sure_low=F32,
    sure_high=F32,
    bin_mapper=BIN_MAPPER,
    search_roots=SPAN,
    search_trees=SPAN,
    ranges=SPAN,
    background_bins=SPAN,
    categoricals=SPAN,
    first_trees=SPAN,
    first_leaves=SPAN,
    nodes=SPAN,
    first_splits=SPAN,
    splits=SPAN,
    lanes=SPAN,
    lane_sizes=SPAN,
    values=SPAN,
    base=SPAN,
    places=SPAN,
    columns=U32,
    width=U32,
    is_shallow=U32,
    first_steps=U32,
    mean_depth=U32,
    row_bytes=U32,
)

STEP_RECORDS = {
    StepKind.FEATURES: FEATURES,
    StepKind.FOREST: FOREST,
    StepKind.MAP: MAP,
    StepKind.TABLE: TABLE,
    StepKind.NET: NET,
    StepKind.ROUTE: ROUTE,
    StepKind.DECIDE: DECIDE,
    StepKind.NOVELTY: NOVELTY,
    StepKind.CALIBRATION: CALIBRATION,
    StepKind.SHORTLIST: SHORTLIST,
    StepKind.TREE_SUM: TREE_SUM,
    StepKind.LINK: LINK,
}

# The runtime's output. It is never stored, so it has the machine's own byte order.
FIX = _struct(
    position=("f8", 3),
    confidence="f4",
    radius="f4",
    floor="i4",
    zone="u4",
    building="u4",
    known="u4",
    matched_aps="u4",
    unknown_aps="u4",
)

EMPTY_SPAN: Record = np.zeros(1, SPAN)[0]


def record(dtype: np.dtype[Record], /, **fields: Any) -> Record:
    """Build one record. Every field must be named, except spans, which are empty by default."""
    names = dtype.names or ()
    fields = {name: EMPTY_SPAN for name in names if dtype[name] == SPAN} | fields
    if wrong := fields.keys() ^ names:
        raise TypeError(f"missing or unknown fields: {', '.join(sorted(wrong))}")
    built: Record = np.array([tuple(fields[name] for name in names)], dtype)[0]
    return built
