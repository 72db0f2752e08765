"""The base class of fastloc's scikit-learn classifiers, which validates their input."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from fastloc.base.arrays import Array, Doubles, Indices, Ints
from fastloc.base.errors import InputError

# Takes sample weights. Returns a fitted classifier, and its class index for each training sample.
Refit = Callable[[Doubles], tuple[Any, Ints]]

_FLOATS = (np.float64, np.float32)


class TrainingSet(NamedTuple):
    """The validated arguments of `fit`."""

    X: Array  # (n_samples, n_features)
    labels: Indices  # (n_samples,) indices into `classes`
    classes: Array  # (n_classes,) sorted
    weights: Doubles  # (n_samples,)


class TableClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that accepts sample weights, and NaN in the features."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _check_training_set(
        self, X: ArrayLike, y: ArrayLike, weights: ArrayLike | None
    ) -> TrainingSet:
        with _as_input_error():
            table, targets = validate_data(self, X, y, dtype=_FLOATS, ensure_all_finite="allow-nan")
            kind = type_of_target(targets)
            if kind not in ("binary", "multiclass"):
                raise InputError(f"Unknown label type: {kind}; give one class for each row")
            checked = (
                np.ones(len(table)) if weights is None else _check_weights(weights, len(table))
            )
        classes, labels = np.unique(targets, return_inverse=True)
        return TrainingSet(table, labels, classes, checked)

    def _check_rows(self, X: ArrayLike) -> Array:
        check_is_fitted(self, "classes_")
        with _as_input_error():
            rows: Array = validate_data(
                self, X, reset=False, dtype=_FLOATS, ensure_all_finite=False
            )
        return rows


def _check_weights(given: ArrayLike, count: int) -> Doubles:
    weights: Doubles = check_array(
        np.asarray(given), ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != (count,):
        raise InputError(f"sample_weight has the shape {weights.shape}; give {count} weights")
    if weights.min() < 0 or not 0 < weights.sum() < 1e100:
        raise InputError(
            "sample_weight is negative, all zero or huge; give weights on the scale of row counts"
        )
    return weights


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(str(error)) from error
