"""The map of areas that a model keeps for `Model.check`. The runtime never reads it."""

import numpy as np

from fastloc.base.arrays import Array
from fastloc.compiler.records import AREA_LEVEL
from fastloc.survey.areas import AreaMap, noise_floor_of, split_into_areas
from fastloc.survey.survey import Survey

_AREA_COUNTS = (128, 64, 32, 16, 8)
_MIN_RATE = 0.2
_RATE_STEPS = 256


def pack_area_map(survey: Survey, max_bytes: float) -> Array:
    """The finest map that fits, as AREA_LEVEL records. It is empty if none does."""
    for count in _AREA_COUNTS if max_bytes > 0 and len(survey) else ():
        areas = AreaMap.of(survey.readings, split_into_areas(survey, count))
        kept = (areas.rate >= _MIN_RATE) & (areas.aps <= np.iinfo(AREA_LEVEL["ap"]).max)
        if kept.sum() * AREA_LEVEL.itemsize <= max_bytes:
            records = np.zeros(kept.sum(), AREA_LEVEL)
            records["area"], column = np.nonzero(kept)
            records["ap"] = areas.aps[column]
            records["rate"] = (areas.rate[kept] * _RATE_STEPS).clip(max=_RATE_STEPS - 1)
            records["level"] = areas.level[kept].round().clip(min=-128)
            return records
    return np.zeros(0, AREA_LEVEL)


def unpack_area_map(records: Array) -> AreaMap:
    """Read the records of `pack_area_map`, of which there must be some."""
    aps, column = np.unique(records["ap"], return_inverse=True)
    rate = np.zeros((int(records["area"].max()) + 1, len(aps)), np.float32)
    level = np.full_like(rate, np.nan)
    rate[records["area"], column] = records["rate"] / _RATE_STEPS
    level[records["area"], column] = records["level"]
    return AreaMap(aps.astype(np.int64), rate, level, noise_floor_of(records["level"]))
