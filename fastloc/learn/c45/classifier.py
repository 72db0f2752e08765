"""C4.5 as a scikit-learn estimator."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from fastloc.base.arrays import Array, Doubles, Ints
from fastloc.base.checks import check_choice, check_count, check_positive
from fastloc.base.errors import InputError
from fastloc.base.limits import MAX_CATEGORIES
from fastloc.learn.c45.flattening import Trained
from fastloc.learn.c45.state import TreeSettings
from fastloc.learn.c45.thread_pool import ThreadPool
from fastloc.learn.c45.trainer import TreeTrainer
from fastloc.learn.classifier import Refit, TableClassifier, TrainingSet
from fastloc.trees import kernel
from fastloc.trees.nodes import LEAF, Ensemble, index_probabilities


@dataclass(kw_only=True, eq=False, repr=False)
class C45Settings:
    """The settings of a C4.5 tree, alone or in an ensemble. `C45Classifier` describes them."""

    confidence: float = 0.25
    min_samples_leaf: int = 2
    prune: bool = True
    categorical_features: Sequence[int] | Mapping[int, int] | None = None
    n_jobs: int | None = -1


class C45Classifier(C45Settings, TableClassifier):
    """A C4.5 decision tree. It is the same tree that Weka's J48 grows.

    NaN is treated as lower than every number.

    Parameters
    ----------
    confidence : float, default 0.25
        The confidence level of the pessimistic error estimate: above 0, up to 0.5. Lower values
        prune more.
    min_samples_leaf : int, default 2
        At least two branches of a split must have this much sample weight.
    prune : bool, default True
        Whether to prune the tree and raise subtrees.
    categorical_features : sequence of int or dict of int to int, optional
        The columns that hold categories, numbered from 0. A dict also gives the number of
        categories of each column.
    n_jobs : int or None, default -1
        The number of threads; -1 uses every core. The tree is the same for any number.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted class labels.
    n_features_in_ : int
        The number of features seen by `fit`.
    ensemble_ : Ensemble
        The tree's node arrays.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow and prune the tree.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The training samples. They may contain NaN, but no infinity.
        y : array-like of shape (n_samples,)
            Their classes.
        sample_weight : array-like of shape (n_samples,), optional
            How many times each sample counts. Do not normalise the weights: if they sum to 1, the
            tree is a single leaf.

        Returns
        -------
        Self
            The fitted classifier.
        """
        data = self._check_training_set(X, y, sample_weight)
        with self._trainer(data) as trainer:
            return self._set_tree(trainer.train(data.weights)[0], data)

    def predict(self, X: ArrayLike) -> Array:
        """Predict the class of each sample.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples to classify.

        Returns
        -------
        ndarray of shape (n_samples,)
            The predicted classes.
        """
        table = self._check_rows(X)
        return kernel.predict(self.ensemble_, table)

    def predict_proba(self, X: ArrayLike) -> Doubles:
        """Return the weighted class frequencies of the leaf that each sample reaches.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The samples to classify.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            The columns are in the order of `classes_`.
        """
        table, trained = self._check_rows(X), self._trained
        reached, leaf_of = np.unique(kernel.leaves(trained.tree, table), return_inverse=True)
        return trained.class_probabilities(reached, len(self.classes_))[leaf_of]

    def get_n_leaves(self) -> int:
        """Count the leaves as Weka does, with one for each empty branch of a categorical split.

        Returns
        -------
        int
            The number of leaves.
        """
        check_is_fitted(self)
        return self._trained.n_leaves

    @contextmanager
    def refitting(self, data: TrainingSet) -> Iterator[Refit]:
        """Bin the table once, and yield a function that fits a clone for any sample weights.

        Boosting uses this to avoid sorting the table in every round.
        """
        with self._trainer(data) as trainer:

            def refit(weights: Doubles) -> tuple[Any, Ints]:
                trained, predictions = trainer.train(weights)
                return clone(self)._set_tree(trained, data), predictions

            yield refit

    def _with_probabilities(self) -> Ensemble:
        """The tree, with each leaf's class frequencies in place of its class."""
        tree, n_classes = self._trained.tree, len(self.classes_)
        leaves = np.flatnonzero(tree.feature == LEAF)
        table = self._trained.class_probabilities(leaves, n_classes)
        # Training breaks near ties in its own way. The leaf's class must stay the most probable.
        tied = np.flatnonzero(table.argmax(axis=1) != tree.child[leaves])
        table[tied, tree.child[leaves[tied]]] = np.nextafter(table[tied].max(axis=1), 1)
        child = tree.child.copy()
        (child[leaves],), values = index_probabilities([table], n_classes)
        if values is None:
            return self.ensemble_
        trees = (tree._replace(child=child),)
        return replace(self.ensemble_, trees=trees, combine="probability", values=values)

    def _set_tree(self, trained: Trained, data: TrainingSet) -> Self:
        self._trained = trained
        self.classes_, self.n_features_in_ = data.classes, data.X.shape[1]
        self.ensemble_ = Ensemble(
            (trained.tree,), np.ones(1), self.n_features_in_, classes=self.classes_
        )
        return self

    @contextmanager
    def _trainer(self, data: TrainingSet) -> Iterator[TreeTrainer]:
        """Yield a trainer. Its threads end with the block, so a later fork is safe."""
        settings, categories = self._settings(), self._categories(data.X)
        if self.n_jobs == 0 or not isinstance(self.n_jobs, int | np.integer | None):
            raise InputError(f"n_jobs is {self.n_jobs!r}; give a count of threads, or -1 for all")
        pool = ThreadPool(effective_n_jobs(self.n_jobs))
        try:
            rows = np.flatnonzero(data.weights)
            yield TreeTrainer(data.X, data.labels, rows, categories, settings, pool)
        finally:
            pool.shutdown(cancel_futures=True)

    def _settings(self) -> TreeSettings:
        confidence = check_positive("confidence", self.confidence, most=0.5)
        check_choice("prune", self.prune, (True, False))
        least = check_count("min_samples_leaf", self.min_samples_leaf)
        z = -NormalDist().inv_cdf(confidence)
        return TreeSettings(float(least), bool(self.prune), math.log(confidence), z)

    def _categories(self, X: Array) -> dict[int, int | None]:
        """Map each categorical column to its declared number of categories, or to None."""
        given = () if self.categorical_features is None else self.categorical_features
        if not isinstance(given, Iterable):
            raise InputError(f"categorical_features is {given!r}; give a list of columns")
        categories: dict[int, int | None] = {}
        for column in given:
            if isinstance(column, bool | np.bool_) or column not in range(X.shape[1]):
                raise InputError(
                    f"categorical_features has {column!r}; give columns from 0 to {X.shape[1] - 1}"
                )
            count = None
            if isinstance(given, Mapping):
                count = check_count("a count of categories", given[column], MAX_CATEGORIES)
            values, end = X[:, int(column)], count or MAX_CATEGORIES
            wrong = values[(values < 0) | (values >= end) | (values % 1 > 0)]
            if len(wrong):
                raise InputError(
                    f"categorical column {column} holds {wrong[0]:g}; "
                    f"number its categories from 0 to {end - 1:,}"
                )
            categories[int(column)] = count
        return categories
