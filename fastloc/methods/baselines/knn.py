"""k-nearest neighbours. The defaults are the best known: powed levels, Sørensen distance."""

import math
from typing import get_args

from fastloc.base.checks import check_choice, check_count
from fastloc.compiler.steps import (
    Decide,
    DistanceMap,
    Features,
    LevelFeatures,
    Metric,
    TopK,
    Weighting,
)
from fastloc.methods.fitting import Fitted, features_of
from fastloc.survey.survey import Survey

_FLOOR_DBM = -105.0
_CURVES = {
    "powed": LevelFeatures(_FLOOR_DBM, minimum=1.0, scale=-1 / _FLOOR_DBM, power=math.e),
    "raw": LevelFeatures(_FLOOR_DBM, minimum=0.0),
}


def fit(
    survey: Survey,
    *,
    k: int = 5,
    metric: Metric = "sorensen",
    levels: str = "powed",
    weighted: bool = False,
) -> Fitted:
    """Store every scan of the survey as a reference.

    Parameters
    ----------
    k : int, default 5
        The number of neighbours.
    metric : {"sorensen", "euclidean", "manhattan"}, default "sorensen"
        The distance between two scans.
    levels : {"powed", "raw"}, default "powed"
        "raw" uses dBm + 105. "powed" divides that by 105 and raises it to the power e.
    weighted : bool, default False
        Weight each neighbour by the inverse of its distance.
    """
    check_count("k", k, most=4096)
    check_choice("metric", metric, get_args(Metric))
    check_choice("levels", levels, _CURVES)
    features = Features(len(survey.aps), [_CURVES[levels]])
    by_distance: Weighting = "inverse-root" if metric == "euclidean" else "inverse"
    places = survey.places.take(survey.place_index)
    top_k = TopK(places, k, by_distance if weighted else "uniform")
    return Fitted([features, DistanceMap(features_of(survey, features), metric, top_k), Decide()])
