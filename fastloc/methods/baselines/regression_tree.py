"""One regression tree. A leaf gives its scans' mean position, and the nearest scan's labels."""

from functools import partial

from fastloc.base.errors import UnsuitableError
from fastloc.compiler.steps import Decide, Features, Forest, LevelFeatures
from fastloc.learn.cart import fit_regression_tree
from fastloc.methods.baselines import c45
from fastloc.methods.fitting import Fitted, features_of
from fastloc.methods.targets import (
    labels_then_coordinates,
    validation_mask,
    zones_of,
    zones_with_coordinates,
)
from fastloc.survey.survey import Survey


def fit(survey: Survey, *, seed: int, pruned: bool = True) -> Fitted:
    """Grow one tree. If `pruned`, prune it by cost-complexity on held-out points."""
    if not zones_with_coordinates(zones_of(survey), survey).all():
        lacking, alternative = ("no scan has", "random-forest")
        if survey.position is not None:
            lacking, alternative = ("some zones have no scan with", "hybrid")
        raise UnsuitableError(
            f"regression-tree gives coordinates, and {lacking} them; use the method {alternative}"
        )
    survey = survey[survey.has_position]
    locate = partial(_fit_tree, seed=seed, pruned=pruned)
    if survey.floor is None and survey.building is None:
        return locate(survey)
    # Floors lie over one another, so a tree grown on coordinates mixes them in its leaves.
    return labels_then_coordinates(survey, partial(c45.fit, heading="none"), locate)


def _fit_tree(survey: Survey, seed: int, pruned: bool) -> Fitted:
    assert survey.position is not None
    features = Features(len(survey.aps), [LevelFeatures()])
    held_out = validation_mask(survey, seed, whole_points=True) if pruned else None
    metres = survey.frame.to_metres(survey.position)
    tree, representatives = fit_regression_tree(
        features_of(survey, features), metres, held_out, seed
    )
    assert tree.values is not None
    leaves = survey.places.take(survey.place_index[representatives])
    leaves = leaves._replace(position=survey.frame.from_metres(tree.values))
    return Fitted([features, Forest(tree, leaves), Decide()], {"nodes": tree.n_nodes})
