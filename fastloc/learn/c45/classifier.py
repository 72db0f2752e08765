"""C4.5 as a scikit-learn estimator."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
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
from fastloc.learn.c45.state import Settings
from fastloc.learn.c45.thread_pool import ThreadPool
from fastloc.learn.c45.trainer import TreeTrainer
from fastloc.learn.classifier import Refit, TableClassifier, TrainingSet
from fastloc.trees import kernel
from fastloc.trees.nodes import Ensemble


@dataclass(kw_only=True, eq=False, repr=False)
class C45Settings:
    """The settings of a C4.5 tree, alone or in a committee.

    confidence:            of the pessimistic error, up to 0.5; lower values prune more
    min_samples_leaf:      the weight that two branches of a split must have
    prune:                 whether to prune and raise subtrees
    categorical_features:  the columns that hold a category's index, or {column: categories}
    n_jobs:                threads; -1 is every core. The tree does not depend on it
    """

    confidence: float = 0.25
    min_samples_leaf: int = 2
    prune: bool = True
    categorical_features: Sequence[int] | Mapping[int, int] | None = None
    n_jobs: int | None = -1


class C45Classifier(C45Settings, TableClassifier):
    """A C4.5 decision tree: the one that Weka's J48 grows. It takes C45Settings.

    NaN ranks below every value. Weights count as rows, so weights that sum to 1 give one leaf.
    `ensemble_` holds the tree.
    """

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        examples = self._check_examples(X, y, sample_weight)
        with self._trainer(examples) as trainer:
            return self._adopt(trainer.train(examples.weights)[0], examples)

    def predict(self, X: ArrayLike) -> Array:
        table = self._check_rows(X)
        return kernel.predict(self.ensemble_, table)

    def predict_proba(self, X: ArrayLike) -> Doubles:
        """The weighted shares of the classes among the training rows of each row's leaf."""
        table, trained = self._check_rows(X), self._trained
        reached, leaf_of = np.unique(kernel.leaves(trained.tree, table), return_inverse=True)
        return trained.class_shares(reached, len(self.classes_))[leaf_of]

    def get_n_leaves(self) -> int:
        """As Weka counts: a nominal split has a branch for every category, even an empty one."""
        check_is_fitted(self)
        return self._trained.n_leaves

    @contextmanager
    def refitting(self, examples: TrainingSet) -> Iterator[Refit]:
        """Fit copies of this learner under changing weights, and code the table only once."""
        with self._trainer(examples) as trainer:

            def refit(weights: Doubles) -> tuple[Any, Ints]:
                trained, answers = trainer.train(weights)
                return clone(self)._adopt(trained, examples), answers

            yield refit

    def _adopt(self, trained: Trained, examples: TrainingSet) -> Self:
        self._trained = trained
        self.classes_, self.n_features_in_ = examples.classes, examples.X.shape[1]
        self.ensemble_ = Ensemble(
            (trained.tree,), np.ones(1), self.n_features_in_, classes=self.classes_
        )
        return self

    @contextmanager
    def _trainer(self, examples: TrainingSet) -> Iterator[TreeTrainer]:
        """Its threads end with the block, so a later fork inherits none."""
        settings, categories = self._settings(), self._categories(examples.X)
        if self.n_jobs == 0 or not isinstance(self.n_jobs, int | np.integer | None):
            raise InputError(f"n_jobs is {self.n_jobs!r}; give a count of threads, or -1 for all")
        pool = ThreadPool(effective_n_jobs(self.n_jobs))
        try:
            rows = np.flatnonzero(examples.weights)
            yield TreeTrainer(examples.X, examples.labels, rows, categories, settings, pool)
        finally:
            pool.shutdown(cancel_futures=True)

    def _settings(self) -> Settings:
        confidence = check_positive("confidence", self.confidence, most=0.5)
        check_choice("prune", self.prune, (True, False))
        least = check_count("min_samples_leaf", self.min_samples_leaf)
        z = -NormalDist().inv_cdf(confidence)
        return Settings(float(least), bool(self.prune), math.log(confidence), z)

    def _categories(self, X: Array) -> dict[int, int | None]:
        """Each nominal column, and its count of categories if that is declared."""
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
