"""A random forest. The trees vote on the zone, and the position is the mean of their places."""

from dataclasses import replace

import numpy as np

from fastloc.base.arrays import Doubles
from fastloc.base.checks import check_choice, check_count
from fastloc.compiler.steps import Decide, Features, Forest, LevelFeatures
from fastloc.learn.cart import fit_random_forest
from fastloc.methods.fitting import Fitted, features_of
from fastloc.methods.targets import for_target
from fastloc.survey.places import group_rows
from fastloc.survey.survey import Survey

_METRES_A_FLOOR, _METRES_A_BUILDING = 4.0, 50.0


def fit(survey: Survey, *, seed: int, trees: int = 170, target: str = "place") -> Fitted:
    """Grow `trees` trees that predict places, or only zones if `target` is "zone"."""
    check_count("trees", trees, most=10_000)
    check_choice("target", target, ("place", "zone"))
    survey = for_target(survey, target)
    features = Features(len(survey.aps), [LevelFeatures()])
    table, coordinates = features_of(survey, features), _split_coordinates(survey)
    grown = fit_random_forest(
        table, survey.place_index, trees=trees, coordinates=coordinates, seed=seed
    )
    if survey.position is not None:
        grown = replace(grown, combine="mean")
    steps = features, Forest(grown, survey.places), Decide(same_floor=True)
    return Fitted(steps, {"trees": trees, "nodes": grown.n_nodes})


def _split_coordinates(survey: Survey) -> Doubles | None:
    """Return coordinates that keep floors and buildings apart, or None if a place has none."""
    position, _, floor, building = survey.places
    if position is None or not survey.has_position.all():
        return None
    axes = [survey.frame.to_metres(position)]
    if floor is not None and position.shape[1] == 2:
        axes.append(_METRES_A_FLOOR * np.nan_to_num(floor))
    if building is not None:
        axes.append(_METRES_A_BUILDING * group_rows(building, size=len(position)).astype(float))
    return np.column_stack(axes)
