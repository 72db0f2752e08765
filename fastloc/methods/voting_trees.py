"""The boosted-trees paper's training and locating phases, for any classifier of C4.5 trees."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fastloc.base.checks import check_choice
from fastloc.compiler.steps import (
    SECTORS,
    Decide,
    FeatureRule,
    Features,
    Forest,
    HeadingFeatures,
    LevelFeatures,
)
from fastloc.methods.fitting import (
    NO_CLUSTERS,
    UNHEARD_DBM,
    Clusters,
    Fitted,
    features_of,
)
from fastloc.survey.survey import Survey

# For each estimator: how many headings it tries, and how it combines their predictions.
_ESTIMATORS = {
    "nearest-orientation": (1, Decide()),
    "centre-of-mass": (3, Decide(same_floor=True)),
    "nearest-vertices": (3, Decide("closest-pair")),
}


def fit_voting_trees(
    survey: Survey,
    classifier: Callable[..., Any],
    estimator: str,
    heading: str,
    clusters: Clusters = NO_CLUSTERS,
) -> Fitted:
    """Train C4.5 trees with one class for each place. The features are levels and heading.

    Parameters
    ----------
    survey : Survey
        The training scans.
    classifier : callable
        Takes `categorical_features`, and returns an unfitted classifier of C4.5 trees.
    estimator : {"nearest-orientation", "centre-of-mass", "nearest-vertices"}
        How a fix uses the predictions for the scan's heading and the two adjacent headings.
    heading : {"numeric", "nominal", "none"}
        Whether the heading's 45° sector is a number, a category, or not a feature.
    clusters : Clusters, optional
        Adds the scan's cluster as a categorical feature.

    Returns
    -------
    Fitted
        The steps, with the numbers of trees and nodes.
    """
    check_choice("estimator", estimator, _ESTIMATORS)
    check_choice("heading", heading, ("numeric", "nominal", "none"))
    aps = len(survey.aps)
    has_heading = survey.heading is not None and heading != "none"
    rules: list[FeatureRule] = (
        [LevelFeatures(), HeadingFeatures()] if has_heading else [LevelFeatures()]
    )
    features = Features(aps, [*rules, *clusters.rules()])

    rows = features_of(survey, features, after=clusters.steps)
    # Rounding up gives whole thresholds, which the runtime can bin without a search. It changes
    # no comparison: for a whole t, level <= t exactly when ceil(level) <= t.
    table = rows._replace(values=np.ceil(rows.values)).to_dense(UNHEARD_DBM)
    if has_heading:
        table[table[:, aps] == UNHEARD_DBM, aps] = np.nan
    nominal = {aps: SECTORS} if has_heading and heading == "nominal" else {}
    if clusters.size:
        nominal[features.width - 1] = clusters.size
    trees = classifier(categorical_features=nominal).fit(table, survey.place_index)

    turns, decide = _ESTIMATORS[estimator]
    places = survey.places.take(trees.classes_)
    forest = Forest(trees.ensemble_, places, UNHEARD_DBM, aps if has_heading else None, turns)
    facts = {"trees": len(trees.ensemble_.trees), "nodes": trees.ensemble_.n_nodes}
    if hasattr(trees, "stop_reason_"):
        facts["stop_reason"] = trees.stop_reason_
    return Fitted([*clusters.steps, features, forest, decide], facts)
