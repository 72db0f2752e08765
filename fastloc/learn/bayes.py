"""A Bayesian network classifier over discretised features. With no parents it is naive Bayes."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from fastloc.base.arrays import Array, Doubles, Floats, Indices, SparseRows, starts_of
from fastloc.base.errors import UnsuitableError
from fastloc.learn.classifier import TableClassifier
from fastloc.learn.discretise import bins_of, find_thresholds, transpose
from fastloc.learn.k2 import BinnedColumns, find_parents

MAX_CELLS = 1 << 26  # in all of a network's tables


class Factor(NamedTuple):
    """A feature's log-probability table, given the class and the bins of its parents."""

    features: tuple[int, ...]  # the feature, then its parents
    table: Floats  # (combinations of their bins in C order, classes)


@dataclass(frozen=True)
class BayesNet:
    """A fitted network. A class's score is `prior` plus one row of each factor.

    The score is the log-probability, up to a constant. Row 0 of every factor has been added to
    `prior` and set to zero, so absent features need no work.
    """

    thresholds: list[Floats]
    prior: Floats
    factors: list[Factor]

    @property
    def n_arcs(self) -> int:
        """The number of arcs between features. Arcs from the class are not counted."""
        return sum(len(factor.features) - 1 for factor in self.factors)

    def scores(self, table: SparseRows) -> Floats:
        """Return scores of shape (n_samples, n_classes), summed exactly as the runtime does."""
        binned = _bin(table, self.thresholds)
        scores = np.tile(self.prior, (table.height, 1))
        for factor in self.factors:
            chosen = _combinations(binned, factor.features)
            rows = np.flatnonzero(chosen)
            scores[rows] += factor.table[chosen[rows]]
        return scores

    def predict(self, table: SparseRows) -> Indices:
        """Return the class with the highest score for each row."""
        best: Indices = self.scores(table).argmax(axis=1)
        return best


class BayesNetClassifier(TableClassifier):
    """`fit_bayes_net` as a scikit-learn classifier, for boosting and bagging.

    It takes that function's keyword arguments. After fitting, `net_` holds the `BayesNet`.
    """

    def __init__(self, max_parents: int = 1, nominal: Collection[int] = ()) -> None:
        self.max_parents = max_parents
        self.nominal = nominal

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to `X` of shape (n_samples, n_features), with NaN for absent, and classes `y`."""
        rows, labels, self.classes_, weights = self._check_training_set(X, y, sample_weight)
        self.net_ = fit_bayes_net(SparseRows.from_dense(rows), labels, weights, **self.get_params())
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return the most probable class for each row of `X`."""
        table = SparseRows.from_dense(self._check_rows(X))
        labels: Array = self.classes_[self.net_.predict(table)]
        return labels


def fit_bayes_net(
    table: SparseRows,
    classes: Indices,
    weights: Doubles | None = None,
    *,
    max_parents: int = 1,
    nominal: Collection[int] = (),
) -> BayesNet:
    """Discretise the features, choose their parents by K2, and estimate the probabilities.

    Parameters
    ----------
    table : SparseRows of shape (n_samples, n_features)
        The training samples.
    classes : ndarray of shape (n_samples,)
        Their classes, numbered from 0.
    weights : ndarray of shape (n_samples,), optional
        How many times each sample counts.
    max_parents : int, default 1
        The maximum number of parents of a feature, besides the class. 0 gives naive Bayes.
    nominal : collection of int, optional
        The features whose values are categories, numbered from 0.

    Returns
    -------
    BayesNet
        The fitted network.
    """
    weights = np.ones(table.height) if weights is None else weights
    totals = np.bincount(classes, weights)
    _check_size(2 * len(np.unique(table.columns)), len(totals))  # before the slow part
    thresholds = find_thresholds(table, classes, weights)
    for feature in nominal:
        largest = table.values[table.columns == feature].max(initial=0)
        thresholds[feature] = np.arange(0.5, largest, dtype=np.float32)
    binned = _bin(table, thresholds)
    informative = np.flatnonzero(binned.sizes > 1).tolist()
    _check_size(binned.sizes[informative].sum(), len(totals))
    max_rows = MAX_CELLS // (len(totals) * max(len(informative), 1))
    prior = np.log((totals + 1e-9) / totals.sum())
    factors = []
    for feature in informative:
        parents = find_parents(binned, feature, classes, weights, max_parents, max_rows)
        features = (feature, *parents)
        logs = _log_probabilities(binned, features, classes, weights)
        prior += logs[0]
        factors.append(Factor(features, (logs - logs[0]).astype(np.float32)))
    return BayesNet(thresholds, prior.astype(np.float32), factors)


def _check_size(bins: int, classes: int) -> None:
    if bins * classes > MAX_CELLS:
        raise UnsuitableError(
            f"{bins:,} bins and {classes:,} classes are too many for probability tables; "
            "keep fewer features or use trees"
        )


def _bin(table: SparseRows, thresholds: list[Floats]) -> BinnedColumns:
    by_feature = transpose(table)
    columns = np.split(by_feature.values, by_feature.starts[1:-1])
    bins = np.concatenate([bins_of(*pair) for pair in zip(columns, thresholds, strict=True)])
    kept = bins > 0
    starts = starts_of(kept)[by_feature.starts]
    sizes = np.array([len(own) + 1 for own in thresholds])
    return BinnedColumns(starts, by_feature.columns[kept], bins[kept], sizes, table.height)


def _combinations(binned: BinnedColumns, features: tuple[int, ...]) -> Indices:
    combination = binned.column(features[0])
    for parent in features[1:]:
        combination = combination * binned.sizes[parent] + binned.column(parent)
    return combination


def _log_probabilities(
    binned: BinnedColumns, features: tuple[int, ...], classes: Indices, weights: Doubles
) -> Doubles:
    """Estimate a factor's table with hierarchical smoothing.

    P(bin) is the prior for P(bin | class), which is the prior for P(bin | class, parents).
    """
    size, n_classes = binned.sizes[features[0]], classes.max() + 1
    n_cells = math.prod(binned.sizes[list(features)]) * n_classes
    keys = _combinations(binned, features) * n_classes + classes
    counts = np.bincount(keys, weights, n_cells).reshape(size, -1, n_classes)
    stages = [counts.sum(axis=(1, 2), keepdims=True), counts.sum(axis=1, keepdims=True)]
    estimate = np.full((size, 1, 1), 1 / size)
    for seen in [*stages, counts] if len(features) > 1 else stages:
        estimate = (seen + estimate) / (seen.sum(axis=0) + 1)
    logs: Doubles = np.log(estimate).reshape(-1, n_classes)
    return logs
