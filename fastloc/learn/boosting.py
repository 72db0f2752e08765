"""AdaBoost.M1 by reweighting (Freund and Schapire 1996), as Weka's AdaBoostM1 runs it."""

import math
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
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
from fastloc.learn.voting import C45Ensemble, VotingEnsemble, ballot, fit_member

StopReason = Literal["all rounds done", "no training error", "error of one half or more"]


class AdaBoostM1Classifier(VotingEnsemble):
    """AdaBoost.M1 over any classifier that takes `sample_weight`.

    A member that makes no error, or errs on half the weight, ends the boosting and is dropped,
    unless it is the first. `estimators_` has those kept, and `stop_reason_` says why no more.
    """

    def __init__(self, estimator: Any, n_estimators: int = 10) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        rounds = range(check_count("n_estimators", self.n_estimators))
        examples = self._check_examples(X, y, sample_weight)
        weights, total = examples.weights, examples.weights.sum()
        members: list[Any] = []
        votes: list[float] = []
        reason: StopReason = "all rounds done"
        with _refitting(self._learner(), examples) as refit:
            for _ in with_progress(rounds, "Boosting"):
                member, answers = refit(weights)
                wrong = answers != examples.labels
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
        return self._seat(members, votes, examples)

    def predict_proba(self, X: ArrayLike) -> Doubles:
        """The softmax of the votes, or a lone member's own probabilities."""
        shares: Doubles = softmax(self._vote_totals(X))
        if len(self.estimators_) == 1 and hasattr(self.estimators_[0], "predict_proba"):
            shares = self.estimators_[0].predict_proba(self._check_rows(X))
        return shares


@dataclass(eq=False, repr=False)
class BoostedC45Classifier(C45Ensemble, AdaBoostM1Classifier):
    """AdaBoost.M1 over C4.5 trees. It takes C45Settings too."""

    n_estimators: int = 10


def _refitting(learner: Any, examples: TrainingSet) -> AbstractContextManager[Refit]:
    def refit(weights: Doubles) -> tuple[Any, Ints]:
        member = fit_member(learner, examples, weights)
        return member, ballot(member, examples.X, examples.classes)

    return learner.refitting(examples) if isinstance(learner, C45Classifier) else nullcontext(refit)
