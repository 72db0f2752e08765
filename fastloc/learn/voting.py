"""What boosting and bagging share: members that vote."""

from dataclasses import fields
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from fastloc.base.arrays import Array, Doubles, Ints
from fastloc.base.errors import InputError
from fastloc.learn.c45 import C45Classifier, C45Settings
from fastloc.learn.classifier import TableClassifier, TrainingSet
from fastloc.trees import kernel
from fastloc.trees.nodes import Ensemble


class VotingEnsemble(TableClassifier):
    """Each of `estimators_` adds its `estimator_weights_` to one class; ties go to the lowest."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = get_tags(self._learner()).input_tags.allow_nan
        return tags

    def predict(self, X: ArrayLike) -> Array:
        ballots = self._ballots(X)
        labels: Array = self.classes_[kernel.weighted_vote(ballots, self.estimator_weights_)]
        return labels

    @property
    def ensemble_(self) -> Ensemble:
        """The members' trees, if they are C4.5's."""
        if not isinstance(self.estimators_[0], C45Classifier):
            raise AttributeError("only a committee of C4.5 trees has ensemble_")
        trees = tuple(member.ensemble_.trees[0] for member in self.estimators_)
        return Ensemble(trees, self.estimator_weights_, self.n_features_in_, classes=self.classes_)

    def _learner(self) -> Any:
        """The unfitted classifier of which the members are copies."""
        return self.estimator

    def _seat(self, members: list[Any], votes: ArrayLike, examples: TrainingSet) -> Self:
        self.estimators_, self.estimator_weights_ = members, np.array(votes, np.float64)
        self.classes_ = examples.classes
        return self

    def _ballots(self, X: ArrayLike) -> Ints:
        """Each member's class for each row: (members, rows)."""
        table = self._check_rows(X)
        if hasattr(self, "ensemble_"):
            return kernel.leaf_values(self.ensemble_, table)
        return np.array([ballot(member, table, self.classes_) for member in self.estimators_])

    def _vote_totals(self, X: ArrayLike) -> Doubles:
        ballots = self._ballots(X)
        rows = np.arange(ballots.shape[1])
        totals = np.zeros((len(rows), len(self.classes_)))
        for classes, vote in zip(ballots, self.estimator_weights_, strict=True):
            totals[rows, classes] += vote
        return totals


class C45Ensemble(C45Settings, VotingEnsemble):
    """A committee that hands its C45Settings on to its trees."""

    def _learner(self) -> C45Classifier:
        return C45Classifier(**{one.name: getattr(self, one.name) for one in fields(C45Settings)})


def fit_member(learner: Any, examples: TrainingSet, weights: Doubles) -> Any:
    if not has_fit_parameter(learner, "sample_weight"):
        raise InputError(f"{learner!r} takes no sample_weight; give a classifier that does")
    return clone(learner).fit(examples.X, examples.classes[examples.labels], sample_weight=weights)


def ballot(member: Any, X: Array, classes: Array) -> Ints:
    return np.asarray(classes.searchsorted(member.predict(X)), np.int32)
