"""Horus, after Youssef and Agrawala (2005): Gaussians, searched within the strongest AP's group."""

from dataclasses import replace

import numpy as np

from fastloc.base.arrays import Indices
from fastloc.base.checks import check_count, check_number
from fastloc.compiler.steps import Decide, Features, GaussianMap, LevelFeatures, Route, TopK
from fastloc.methods.fitting import Fitted
from fastloc.methods.radio_map import RadioMap
from fastloc.survey.survey import Survey


def fit(survey: Survey, *, k: int = 6, floor: float = 1e-4, grouped: bool = True) -> Fitted:
    """Build a Gaussian radio map.

    Parameters
    ----------
    k : int, default 6
        The fix is the probability-weighted mean of this many most likely places.
    floor : float, default 1e-4
        The minimum density of a reading.
    grouped : bool, default True
        Search only the places whose strongest AP is also the scan's strongest AP.
    """
    check_count("k", k, most=4096)
    check_number("floor", floor, 1e-30, 0.01)
    radio_map, autocorrelation = RadioMap.of(survey), _autocorrelation(survey)

    def search(part: RadioMap) -> list[GaussianMap]:
        gaussians = part.gaussians(TopK(part.places, k, "softmax"), floor)
        return [replace(gaussians, autocorrelation=autocorrelation)]

    groups = _groups(radio_map) if grouped else {}
    branches = {ap: search(radio_map.take(places)) for ap, places in groups.items()}
    features = Features(len(survey.aps), [LevelFeatures()])
    steps = features, Route("strongest", branches, search(radio_map)), Decide()
    return Fitted(steps, {"groups": len(groups), "autocorrelation": autocorrelation})


def _groups(radio_map: RadioMap) -> dict[int, Indices]:
    """Group the places by the AP that has the strongest mean level there."""
    strongest = radio_map.means.largest_columns()
    return {int(ap): np.flatnonzero(strongest == ap) for ap in np.unique(strongest)}


def _autocorrelation(survey: Survey) -> float:
    """Estimate the lag-1 autocorrelation of an AP's readings at a place; 1 if data is scarce."""
    readings = survey.readings
    series = survey.place_index[readings.rows] * readings.width + readings.columns
    order = np.argsort(series, kind="stable")
    series = np.cumsum(np.diff(series[order], prepend=-1) > 0) - 1
    levels = readings.values[order]
    residuals = levels - (np.bincount(series, levels) / np.bincount(series))[series]
    follows = np.diff(series) == 0
    if np.count_nonzero(follows) < 10 * (series[-1] + 1) or not residuals.any():
        return 1.0
    covariance = residuals[1:][follows] @ residuals[:-1][follows]
    return round(float(np.clip(covariance / (residuals @ residuals), 0, 1)), 3)
