"""AdaBoost.M1 over C4.5, as in the boosted-trees paper."""

from functools import partial

from fastloc.base.checks import check_count
from fastloc.learn.boosting import BoostedC45Classifier
from fastloc.methods.fitting import Fitted
from fastloc.methods.voting_trees import fit_voting_trees
from fastloc.survey.survey import Survey


def fit(
    survey: Survey, *, trees: int = 10, estimator: str = "centre-of-mass", heading: str = "numeric"
) -> Fitted:
    """Fit up to `trees` trees. `fit_voting_trees` describes `estimator` and `heading`."""
    check_count("trees", trees, most=10_000)
    classifier = partial(BoostedC45Classifier, n_estimators=trees)
    return fit_voting_trees(survey, classifier, estimator, heading)
