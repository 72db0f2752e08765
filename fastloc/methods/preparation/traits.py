"""Settings that follow from a survey's traits, above all from how many APs its scans hear."""

import numpy as np

from fastloc.base.arrays import SparseRows
from fastloc.compiler.steps import LevelFeatures
from fastloc.survey.places import group_rows, heading_sector
from fastloc.survey.survey import Survey

_FLOOR_DBM, _USUAL_STRENGTH_DBM = -110.0, -65.0


def typical_aps(survey: Survey) -> float:
    return len(survey.readings.values) / len(survey)


def level_range(readings: SparseRows) -> tuple[float, float, float]:
    """The weakest, middle and strongest level, freaks aside."""
    sample = readings.values[:: len(readings.values) // 10_000 + 1]
    weakest, middle, strongest = np.quantile(sample, [0.01, 0.5, 0.99]).tolist()
    return weakest, middle, strongest


def richness(survey: Survey) -> float:
    """From 0 to 1, how far scans hear enough APs to tell a change of device from one of place."""
    return float(np.interp(typical_aps(survey), [3, 20], [0.05, 1]))


def robustness(survey: Survey) -> float:
    """From 0.3 to 1, how much scans can be perturbed and still show their place."""
    return 0.3 + 0.7 * richness(survey)


def has_headings(survey: Survey) -> bool:
    """Whether places were surveyed facing several ways, which is when a heading says most."""
    if survey.heading is None:
        return False
    views = group_rows(survey.place_index, heading_sector(survey.heading), size=len(survey))
    return bool(views.max() + 1 >= 2 * survey.places.size)


def noise_floor(survey: Survey) -> float:
    """A level in dBm that is clearly below any that the survey heard."""
    return min(_FLOOR_DBM, level_range(survey.readings)[0] - 10)


def steady_levels(survey: Survey, offset_compensation: float = 0.45) -> LevelFeatures:
    """dB above the noise floor, less up to that share of the device's offset."""
    share = offset_compensation * richness(survey)
    origin = noise_floor(survey) - _USUAL_STRENGTH_DBM * share
    return LevelFeatures(origin=origin, minimum=1.0, offset_compensation=share)
