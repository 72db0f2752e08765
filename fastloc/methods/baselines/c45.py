"""One pruned C4.5 tree."""

from fastloc.learn.c45 import C45Classifier
from fastloc.methods.fitting import Fitted
from fastloc.methods.voting_trees import fit_voting_trees
from fastloc.survey.survey import Survey


def fit(survey: Survey, *, estimator: str = "centre-of-mass", heading: str = "numeric") -> Fitted:
    """Fit one tree. `fit_voting_trees` describes `estimator` and `heading`."""
    return fit_voting_trees(survey, C45Classifier, estimator, heading)
