"""AdaBoost.M1 over C4.5: the boosted-trees paper's method, or a form of it for any site."""

from functools import partial

from fastloc.base.checks import check_count
from fastloc.learn.boosting import BoostedC45Classifier
from fastloc.methods.augmented_trees import fit_augmented_trees
from fastloc.methods.calibration import fit_calibrated
from fastloc.methods.fitting import Fitted
from fastloc.methods.voting_trees import check_voting, fit_voting_trees
from fastloc.survey.survey import Survey

AUGMENTED_TREES, PAPER_TREES = 16, 10


def fit(
    survey: Survey,
    *,
    seed: int,
    augment: bool = True,
    trees: int | None = None,
    estimator: str | None = None,
    heading: str = "numeric",
) -> Fitted:
    """Train boosted trees. `fit_voting_trees` describes `estimator` and `heading`.

    Parameters
    ----------
    augment : bool, default True
        Train on augmented scans over clustered places, and calibrate the model. False gives the
        paper's exact method.
    trees : int, optional
        The number of trees. The default is 16, or the paper's 10 without `augment`.
    estimator : str, optional
        The default is "weighted-median", or the paper's "centre-of-mass" without `augment`.
    """
    usual_trees = AUGMENTED_TREES if augment else PAPER_TREES
    usual_estimator = "weighted-median" if augment else "centre-of-mass"
    trees = check_count("trees", usual_trees if trees is None else trees, most=10_000)
    estimator = usual_estimator if estimator is None else estimator
    check_voting(estimator, heading)
    if not augment:
        classifier = partial(BoostedC45Classifier, n_estimators=trees)
        return fit_voting_trees(survey, classifier, estimator, heading)
    train = partial(
        fit_augmented_trees, trees=trees, seed=seed, estimator=estimator, heading=heading
    )
    return fit_calibrated(survey, train, seed)
