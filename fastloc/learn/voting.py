"""The base class of boosting and bagging: an ensemble of classifiers that vote."""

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
    """Each member adds its weight to the class that it predicts. Ties go to the lowest class."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = get_tags(self._base_estimator()).input_tags.allow_nan
        return tags

    def predict(self, X: ArrayLike) -> Array:
        """Predict the class with the highest total vote.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples to classify.

        Returns
        -------
        ndarray of shape (n_samples,)
            The predicted classes.
        """
        predictions = self._member_predictions(X)
        labels: Array = self.classes_[kernel.weighted_vote(predictions, self.estimator_weights_)]
        return labels

    @property
    def ensemble_(self) -> Ensemble:
        """The node arrays of all the trees. It exists only if the members are C4.5 trees."""
        if not isinstance(self.estimators_[0], C45Classifier):
            raise AttributeError("only an ensemble of C4.5 trees has ensemble_")
        trees = tuple(member.ensemble_.trees[0] for member in self.estimators_)
        return Ensemble(trees, self.estimator_weights_, self.n_features_in_, classes=self.classes_)

    def _with_probabilities(self) -> Ensemble:
        """`ensemble_`, with all that a compiled `predict_proba` needs."""
        return self.ensemble_

    def _base_estimator(self) -> Any:
        """Return the unfitted classifier that is cloned for each member."""
        return self.estimator

    def _set_members(self, members: list[Any], votes: ArrayLike, data: TrainingSet) -> Self:
        self.estimators_, self.estimator_weights_ = members, np.array(votes, np.float64)
        self.classes_ = data.classes
        return self

    def _member_predictions(self, X: ArrayLike) -> Ints:
        """Return each member's class indices, of shape (n_members, n_samples)."""
        table = self._check_rows(X)
        if hasattr(self, "ensemble_"):
            return kernel.leaf_values(self.ensemble_, table)
        return np.array(
            [class_indices(member, table, self.classes_) for member in self.estimators_]
        )

    def _vote_totals(self, X: ArrayLike) -> Doubles:
        predictions = self._member_predictions(X)
        rows = np.arange(predictions.shape[1])
        totals = np.zeros((len(rows), len(self.classes_)))
        for classes, vote in zip(predictions, self.estimator_weights_, strict=True):
            totals[rows, classes] += vote
        return totals


class C45Ensemble(C45Settings, VotingEnsemble):
    """A voting ensemble that passes its `C45Settings` on to its trees."""

    def _base_estimator(self) -> C45Classifier:
        return C45Classifier(**{one.name: getattr(self, one.name) for one in fields(C45Settings)})


def fit_member(estimator: Any, data: TrainingSet, weights: Doubles) -> Any:
    """Fit a clone of `estimator` with these sample weights."""
    if not has_fit_parameter(estimator, "sample_weight"):
        raise InputError(f"{estimator!r} takes no sample_weight; give a classifier that does")
    return clone(estimator).fit(data.X, data.classes[data.labels], sample_weight=weights)


def class_indices(member: Any, X: Array, classes: Array) -> Ints:
    """Return the member's prediction for each row, as an index into `classes`."""
    return np.asarray(classes.searchsorted(member.predict(X)), np.int32)
