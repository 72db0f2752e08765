"""A majority vote of C4.5 trees, each grown on a bootstrap sample."""

from functools import partial

from fastloc.base.checks import check_count
from fastloc.learn.bagging import BaggedC45Classifier
from fastloc.methods.fitting import Fitted
from fastloc.methods.voting_trees import fit_voting_trees
from fastloc.survey.survey import Survey


def fit(
    survey: Survey,
    *,
    seed: int,
    trees: int = 10,
    estimator: str = "centre-of-mass",
    heading: str = "numeric",
) -> Fitted:
    """Fit `trees` trees. `fit_voting_trees` describes `estimator` and `heading`."""
    check_count("trees", trees, most=10_000)
    classifier = partial(BaggedC45Classifier, n_estimators=trees, random_state=seed)
    return fit_voting_trees(survey, classifier, estimator, heading)
