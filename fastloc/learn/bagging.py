"""Bagging (Breiman 1996): fit classifiers to bootstrap samples, and take a majority vote."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from fastloc.base.arrays import Doubles
from fastloc.base.checks import check_count
from fastloc.base.progress import with_progress
from fastloc.learn.voting import C45Ensemble, VotingEnsemble, fit_member

Seed = int | np.random.RandomState | None


class MajorityBaggingClassifier(VotingEnsemble):
    """Bagging over any classifier that takes `sample_weight`.

    Each member sees every row. The row's weight is multiplied by the number of times that the
    bootstrap drew it.

    Parameters
    ----------
    estimator : classifier
        The unfitted classifier to clone for each member.
    n_estimators : int, default 10
        The number of members.
    random_state : int, RandomState or None, default 0
        Seeds the bootstrap samples.

    Attributes
    ----------
    estimators_ : list of classifiers
        The fitted members.
    estimator_weights_ : ndarray of shape (n_estimators,)
        Each member's vote, which is always 1.
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    """

    def __init__(self, estimator: Any, n_estimators: int = 10, *, random_state: Seed = 0) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit each member to its own bootstrap sample.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training samples.
        y : array-like of shape (n_samples,)
            Their classes.
        sample_weight : array-like of shape (n_samples,), optional
            The weight of each sample. A sample of weight 0 is never drawn.

        Returns
        -------
        Self
            The fitted classifier.
        """
        rounds = range(check_count("n_estimators", self.n_estimators))
        data = self._check_training_set(X, y, sample_weight)
        random, rows = check_random_state(self.random_state), np.flatnonzero(data.weights)
        members = []
        for _ in with_progress(rounds, "Bagging"):
            draws = np.bincount(random.choice(rows, len(rows)), minlength=len(data.weights))
            members.append(fit_member(self._base_estimator(), data, data.weights * draws))
        return self._set_members(members, np.ones(len(members)), data)

    def predict_proba(self, X: ArrayLike) -> Doubles:
        """Return the fraction of the members that vote for each class.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples to classify.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The columns are in the order of `classes_`.
        """
        return self._vote_totals(X) / len(self.estimators_)


@dataclass(eq=False, repr=False)
class BaggedC45Classifier(C45Ensemble, MajorityBaggingClassifier):
    """Bagging over C4.5 trees, with a majority vote.

    It also takes all the keyword arguments of `C45Classifier`, and passes them to each tree.

    Parameters
    ----------
    n_estimators : int, default 10
        The number of trees.
    random_state : int, RandomState or None, default 0
        Seeds the bootstrap samples.

    Attributes
    ----------
    estimators_ : list of C45Classifier
        The fitted trees.
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    """

    n_estimators: int = 10
    random_state: Seed = field(default=0, kw_only=True)
