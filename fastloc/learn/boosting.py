"""AdaBoost.M1 by reweighting (Freund and Schapire 1996), as Weka's AdaBoostM1 runs it."""

import math
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.extmath import softmax

from fastloc.base.arrays import Doubles, Ints
from fastloc.base.checks import check_count
from fastloc.base.progress import with_progress
from fastloc.learn.c45 import C45Classifier
from fastloc.learn.c45.arithmetic import TOLERANCE
from fastloc.learn.classifier import Refit, TrainingSet
from fastloc.learn.voting import C45Ensemble, VotingEnsemble, class_indices, fit_member
from fastloc.trees.nodes import Ensemble

StopReason = Literal["all rounds done", "no training error", "error of one half or more"]


class AdaBoostM1Classifier(VotingEnsemble):
    """AdaBoost.M1 over any classifier that takes `sample_weight`.

    Boosting stops early when a member's weighted training error is 0, or is at least one half.
    That member is dropped, unless it is the first.

    Parameters
    ----------
    estimator : classifier
        The unfitted classifier to clone for each round.
    n_estimators : int, default 10
        The maximum number of rounds.

    Attributes
    ----------
    estimators_ : list of classifiers
        The members that were kept.
    estimator_weights_ : ndarray of shape (n_members,)
        Each member's vote.
    stop_reason_ : {"all rounds done", "no training error", "error of one half or more"}
        Why boosting stopped.
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    """

    def __init__(self, estimator: Any, n_estimators: int = 10) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the members in turn. Each round gives more weight to misclassified samples.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training samples.
        y : array-like of shape (n_samples,)
            Their classes.
        sample_weight : array-like of shape (n_samples,), optional
            The initial weight of each sample. The default is 1.

        Returns
        -------
        Self
            The fitted classifier.
        """
        rounds = range(check_count("n_estimators", self.n_estimators))
        data = self._check_training_set(X, y, sample_weight)
        weights, total = data.weights, data.weights.sum()
        members: list[Any] = []
        votes: list[float] = []
        reason: StopReason = "all rounds done"
        with _refitting(self._base_estimator(), data) as refit:
            for _ in with_progress(rounds, "Boosting"):
                member, predictions = refit(weights)
                wrong = predictions != data.labels
                error = (weights * wrong).sum() / total
                if not TOLERANCE <= error <= 0.5 - TOLERANCE:
                    reason = "no training error" if error < 0.25 else "error of one half or more"
                    if not members:
                        members, votes = [member], [1.0]
                    break
                odds = (1 - error) / error
                members.append(member)
                votes.append(math.log(odds))
                weights = weights * np.array([1, odds]).take(wrong)
                weights *= total / weights.sum()
        self.stop_reason_ = reason
        return self._set_members(members, votes, data)

    def predict_proba(self, X: ArrayLike) -> Doubles:
        """Return the softmax of the total votes, or a single member's own probabilities.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples to classify.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The columns are in the order of `classes_`.
        """
        probabilities: Doubles = softmax(self._vote_totals(X))
        if len(self.estimators_) == 1 and hasattr(self.estimators_[0], "predict_proba"):
            probabilities = self.estimators_[0].predict_proba(self._check_rows(X))
        return probabilities

    def _with_probabilities(self) -> Ensemble:
        if len(self.estimators_) > 1:
            return replace(self.ensemble_, softmax_divisor=1.0)
        alone: Ensemble = self.estimators_[0]._with_probabilities()
        return alone


@dataclass(eq=False, repr=False)
class BoostedC45Classifier(C45Ensemble, AdaBoostM1Classifier):
    """AdaBoost.M1 over C4.5 trees. It grows the same trees as Weka's `AdaBoostM1 -W J48`.

    It also takes all the keyword arguments of `C45Classifier`, and passes them to each tree.
    Boosting stops early when a tree's weighted training error is 0, or is at least one half.
    That tree is dropped, unless it is the first.

    Parameters
    ----------
    n_estimators : int, default 10
        The maximum number of trees.

    Attributes
    ----------
    estimators_ : list of C45Classifier
        The trees that were kept.
    estimator_weights_ : ndarray of shape (n_trees,)
        Each tree's vote.
    stop_reason_ : {"all rounds done", "no training error", "error of one half or more"}
        Why boosting stopped.
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    """

    n_estimators: int = 10


def _refitting(estimator: Any, data: TrainingSet) -> AbstractContextManager[Refit]:
    def refit(weights: Doubles) -> tuple[Any, Ints]:
        member = fit_member(estimator, data, weights)
        return member, class_indices(member, data.X, data.classes)

    return estimator.refitting(data) if isinstance(estimator, C45Classifier) else nullcontext(refit)
