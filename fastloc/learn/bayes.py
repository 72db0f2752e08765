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
from fastloc.learn.discretise import bins_of, find_cuts, transpose
from fastloc.learn.k2 import Binned, find_parents

MAX_CELLS = 1 << 26  # in all of a network's tables


class Factor(NamedTuple):
    """How likely a feature's bin is in each class, given the bins of its parents."""

    features: tuple[int, ...]  # the feature, then its parents
    table: Floats  # (combinations of their bins in C order, classes)


@dataclass(frozen=True)
class BayesNet:
    """A class's log-probability is `prior` plus one row of each factor, up to a constant.

    Row 0 of every factor is folded into `prior` and is zero, so absent features cost nothing.
    """

    cuts: list[Floats]
    prior: Floats
    factors: list[Factor]

    @property
    def n_arcs(self) -> int:
        """Between features, so not counting those from the class."""
        return sum(len(factor.features) - 1 for factor in self.factors)

    def scores(self, table: SparseRows) -> Floats:
        """(rows, classes), summed in float32 and in factor order as the runtime does."""
        binned = _bin(table, self.cuts)
        scores = np.tile(self.prior, (table.height, 1))
        for factor in self.factors:
            chosen = _combinations(binned, factor.features)
            rows = np.flatnonzero(chosen)
            scores[rows] += factor.table[chosen[rows]]
        return scores

    def predict(self, table: SparseRows) -> Indices:
        best: Indices = self.scores(table).argmax(axis=1)
        return best


class BayesNetClassifier(TableClassifier):
    """`fit_bayes_net` as an estimator, which boosting and bagging take. `net_` is the result."""

    def __init__(self, max_parents: int = 1, nominal: Collection[int] = ()) -> None:
        self.max_parents = max_parents
        self.nominal = nominal

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        rows, labels, self.classes_, weights = self._check_examples(X, y, sample_weight)
        self.net_ = fit_bayes_net(SparseRows.from_dense(rows), labels, weights, **self.get_params())
        return self

    def predict(self, X: ArrayLike) -> Array:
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
    """Discretise the features, give each up to `max_parents` besides the class, and count.

    Classes and the values of `nominal` features are numbered from 0. Weights read as counts.
    """
    weights = np.ones(table.height) if weights is None else weights
    totals = np.bincount(classes, weights)
    _check_size(2 * len(np.unique(table.columns)), len(totals))  # before the slow part
    cuts = find_cuts(table, classes, weights)
    for feature in nominal:
        largest = table.values[table.columns == feature].max(initial=0)
        cuts[feature] = np.arange(0.5, largest, dtype=np.float32)
    binned = _bin(table, cuts)
    useful = np.flatnonzero(binned.sizes > 1).tolist()
    _check_size(binned.sizes[useful].sum(), len(totals))
    max_rows = MAX_CELLS // (len(totals) * max(len(useful), 1))
    prior = np.log((totals + 1e-9) / totals.sum())
    factors = []
    for feature in useful:
        parents = find_parents(binned, feature, classes, weights, max_parents, max_rows)
        features = (feature, *parents)
        logs = _log_probabilities(binned, features, classes, weights)
        prior += logs[0]
        factors.append(Factor(features, (logs - logs[0]).astype(np.float32)))
    return BayesNet(cuts, prior.astype(np.float32), factors)


def _check_size(bins: int, classes: int) -> None:
    if bins * classes > MAX_CELLS:
        raise UnsuitableError(
            f"{bins:,} bins and {classes:,} classes are too many for probability tables; "
            "keep fewer features or use trees"
        )


def _bin(table: SparseRows, cuts: list[Floats]) -> Binned:
    by_feature = transpose(table)
    columns = np.split(by_feature.values, by_feature.starts[1:-1])
    bins = np.concatenate([bins_of(*pair) for pair in zip(columns, cuts, strict=True)])
    kept = bins > 0
    starts = starts_of(kept)[by_feature.starts]
    sizes = np.array([len(feature_cuts) + 1 for feature_cuts in cuts])
    return Binned(starts, by_feature.columns[kept], bins[kept], sizes, table.height)


def _combinations(binned: Binned, features: tuple[int, ...]) -> Indices:
    combination = binned.column(features[0])
    for parent in features[1:]:
        combination = combination * binned.sizes[parent] + binned.column(parent)
    return combination


def _log_probabilities(
    binned: Binned, features: tuple[int, ...], classes: Indices, weights: Doubles
) -> Doubles:
    """A factor's table: P(bin), P(bin | class), P(bin | class, parents), each the next's prior."""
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
