"""Bagging (Breiman 1996): members fitted to bootstrap samples, and a plain majority vote."""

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

    A member sees every row, with its weight multiplied by the number of times it was drawn.
    """

    def __init__(self, estimator: Any, n_estimators: int = 10, *, random_state: Seed = 0) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        rounds = range(check_count("n_estimators", self.n_estimators))
        examples = self._check_examples(X, y, sample_weight)
        random, rows = check_random_state(self.random_state), np.flatnonzero(examples.weights)
        members = []
        for _ in with_progress(rounds, "Bagging"):
            draws = np.bincount(random.choice(rows, len(rows)), minlength=len(examples.weights))
            members.append(fit_member(self._learner(), examples, examples.weights * draws))
        return self._seat(members, np.ones(len(members)), examples)

    def predict_proba(self, X: ArrayLike) -> Doubles:
        """Each class's share of the votes."""
        return self._vote_totals(X) / len(self.estimators_)


@dataclass(eq=False, repr=False)
class BaggedC45Classifier(C45Ensemble, MajorityBaggingClassifier):
    """Bagging over C4.5 trees. It takes C45Settings too."""

    n_estimators: int = 10
    random_state: Seed = field(default=0, kw_only=True)
