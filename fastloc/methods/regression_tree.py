"""One regression tree. A leaf answers its scans' mean position, and the nearest one's labels."""

from fastloc.base.errors import UnsuitableError
from fastloc.compiler.decide import Decide
from fastloc.compiler.features import Features, Levels
from fastloc.compiler.forest import Forest
from fastloc.learn.cart import fit_regression_tree
from fastloc.methods.fitting import Fitted, features_of
from fastloc.methods.targets import scans_to_spare, surveyed_by_points, zones_of
from fastloc.survey.survey import Survey


def fit(survey: Survey, *, seed: int, pruned: bool = True) -> Fitted:
    if not surveyed_by_points(zones_of(survey), survey).all():
        lacking, cure = ("no scan has", "random-forest")
        if survey.position is not None:
            lacking, cure = ("some zones have no scan with", "hybrid")
        raise UnsuitableError(
            f"regression-tree gives coordinates, and {lacking} them; use the method {cure}"
        )
    survey = survey[survey.has_position]
    assert survey.position is not None
    features = Features(len(survey.aps), [Levels()])
    spared = scans_to_spare(survey, seed, whole_points=True) if pruned else None
    metres = survey.frame.to_metres(survey.position)
    tree, examples = fit_regression_tree(features_of(survey, features), metres, spared, seed)
    assert tree.values is not None
    leaves = survey.places.take(survey.place_index[examples])
    leaves = leaves._replace(position=survey.frame.from_metres(tree.values))
    return Fitted([features, Forest(tree, leaves), Decide()], {"nodes": tree.n_nodes})
