"""RADAR, after Bahl and Padmanabhan (2000): the k places with the nearest mean levels."""

import numpy as np

from fastloc.base.checks import check_count
from fastloc.compiler.steps import Decide, DistanceMap, Features, LevelFeatures
from fastloc.methods.fitting import UNHEARD_DBM, Fitted
from fastloc.methods.radio_map import RadioMap
from fastloc.survey.survey import Survey


def fit(survey: Survey, *, k: int = 4) -> Fitted:
    """Build a map of mean levels. The fix is the mean position of the `k` nearest places."""
    check_count("k", k, most=4096)
    (_, means, _), top_k = RadioMap.of(survey).for_vote(k)
    # A map treats an absent cell as 0, so levels are measured from the value for unheard.
    features = Features(len(survey.aps), [LevelFeatures(origin=UNHEARD_DBM)])
    references = means._replace(values=means.values - np.float32(UNHEARD_DBM))
    return Fitted([features, DistanceMap(references, "euclidean", top_k), Decide()])
