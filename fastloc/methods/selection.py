"""Rank APs by their information gain about the place."""

import numpy as np

from fastloc.base.arrays import Doubles, Indices
from fastloc.learn.ranking import information_gain
from fastloc.survey.survey import Survey


def rank_aps(survey: Survey) -> list[tuple[str, float]]:
    """Return each AP's name and its information gain in bits, best first."""
    order, gains = ranked_columns(survey)
    return [(survey.aps[ap], round(float(gains[ap]), 4)) for ap in order]


def ranked_columns(survey: Survey) -> tuple[Indices, Doubles]:
    """Return the AP columns, best first, and each column's gain. Levels are rounded to 1 dB."""
    readings = survey.readings
    gains = information_gain(readings._replace(values=readings.values.round()), survey.place_index)
    heard = np.bincount(readings.columns, minlength=readings.width)
    return np.lexsort((-heard, -gains)), gains
