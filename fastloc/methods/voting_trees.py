"""The boosted-trees paper's two phases, for any classifier made of C4.5 trees."""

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

# The headings that each estimator tries, and how it combines their answers.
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
    """Each place is a class. The features are the levels and, as `heading` says, its sector."""
    check_choice("estimator", estimator, _ESTIMATORS)
    check_choice("heading", heading, ("numeric", "nominal", "none"))
    aps = len(survey.aps)
    has_heading = survey.heading is not None and heading != "none"
    rules: list[FeatureRule] = (
        [LevelFeatures(), HeadingFeatures()] if has_heading else [LevelFeatures()]
    )
    features = Features(aps, [*rules, *clusters.rules()])

    rows = features_of(survey, features, after=clusters.steps)
    # Whole thresholds need no search, and against one a level compares as its ceiling does.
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
