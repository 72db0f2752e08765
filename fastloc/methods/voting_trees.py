"""The boosted-trees paper's training and locating phases, for any classifier of C4.5 trees."""

from collections.abc import Callable
from dataclasses import replace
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
from fastloc.survey.places import Places
from fastloc.survey.survey import Survey
from fastloc.trees.nodes import Ensemble

# For each estimator: how many headings it tries, and how it combines their predictions.
_ESTIMATORS = {
    "nearest-orientation": (1, Decide()),
    "centre-of-mass": (3, Decide(same_floor=True)),
    "nearest-vertices": (3, Decide("closest-pair")),
    "weighted-median": (1, Decide("median")),
}


def check_voting(estimator: str, heading: str) -> None:
    check_choice("estimator", estimator, _ESTIMATORS)
    check_choice("heading", heading, ("numeric", "nominal", "none"))


def voting_steps(
    trees: Ensemble, places: Places, estimator: str, fill: float, heading_feature: int | None
) -> tuple[Forest, Decide]:
    """Return the steps that turn the trees' votes for `places` into a fix."""
    turns, decide = _ESTIMATORS[estimator]
    if estimator == "weighted-median":  # every tree proposes its place, with its vote as weight
        trees = replace(trees, combine="mean", weights=trees.weights / trees.weights.mean())
    return Forest(trees, places, fill, heading_feature, turns), decide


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
    estimator : {"nearest-orientation", "centre-of-mass", "nearest-vertices", "weighted-median"}
        How a fix uses the predictions for the scan's heading and the two adjacent headings. The
        last is the median of the trees' own predictions, weighted by their votes.
    heading : {"numeric", "nominal", "none"}
        Whether the heading's 45° sector is a number, a category, or not a feature.
    clusters : Clusters, optional
        Adds the scan's cluster as a categorical feature.

    Returns
    -------
    Fitted
        The steps, with the numbers of trees and nodes.
    """
    check_voting(estimator, heading)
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

    places, sector = survey.places.take(trees.classes_), aps if has_heading else None
    voting = voting_steps(trees.ensemble_, places, estimator, UNHEARD_DBM, sector)
    facts = {"trees": len(trees.ensemble_.trees), "nodes": trees.ensemble_.n_nodes}
    if hasattr(trees, "stop_reason_"):
        facts["stop_reason"] = trees.stop_reason_
    return Fitted([*clusters.steps, features, *voting], facts)
