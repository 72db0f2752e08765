"""The k nearest survey scans. The defaults are the field's tuned ones: powed levels, Sørensen."""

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
    check_count("k", k, most=4096)
    check_choice("metric", metric, get_args(Metric))
    check_choice("levels", levels, _CURVES)
    features = Features(len(survey.aps), [_CURVES[levels]])
    by_distance: Weighting = "inverse-root" if metric == "euclidean" else "inverse"
    places = survey.places.take(survey.place_index)
    top_k = TopK(places, k, by_distance if weighted else "uniform")
    return Fitted([features, DistanceMap(features_of(survey, features), metric, top_k), Decide()])
