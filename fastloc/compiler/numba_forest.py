"""`compile(trees, "numba")`: the interface of a compiled forest over the reference kernel."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastloc.base.arrays import Array, Doubles
from fastloc.base.threads import run_in_ranges
from fastloc.compiler.row_checks import RowChecks
from fastloc.trees import kernel
from fastloc.trees.flat_sums import flatten
from fastloc.trees.importers.imported import Imported
from fastloc.trees.sums import TreeSum


class NumbaForest(RowChecks):
    """Predicts with the reference kernel. The methods are those of `CompiledForest`."""

    def __init__(self, imported: Imported) -> None:
        self.ensemble = trees = imported.trees
        self.feature_names, self._categories = imported.feature_names, imported.categories
        self.n_features, self.classes = trees.n_features, trees.classes
        if isinstance(trees, TreeSum):
            self._flat = flatten(trees)

    def predict(self, X: ArrayLike, threads: int = 1) -> Array:
        """Predict the class or the values of many rows."""
        out = _in_parts(self._predict, self._as_table(X), threads)
        return out[:, 0] if out.shape[1:] == (1,) else out

    def predict_one(self, row: ArrayLike) -> Any:
        """Predict the class or the values of one row."""
        return self.predict(self._as_row(row)[None])[0]

    def predict_proba(self, X: ArrayLike, threads: int = 1) -> Doubles:
        """Predict the probability of each class for many rows."""
        if self.classes is None:
            self._refuse_probabilities()
        scores = _in_parts(self._scores, self._as_table(X), threads)
        return self.ensemble.link.probabilities(scores, len(self.classes))

    def predict_proba_one(self, row: ArrayLike) -> Doubles:
        """Predict the probability of each class for one row."""
        probabilities: Doubles = self.predict_proba(self._as_row(row)[None])[0]
        return probabilities

    def _scores(self, table: Array) -> Doubles:
        if isinstance(self.ensemble, TreeSum):
            return kernel.sum_scores(self.ensemble, self._flat, table)
        return kernel.scores(self.ensemble, table)

    def _predict(self, table: Array) -> Array:
        if not isinstance(self.ensemble, TreeSum):
            return kernel.predict(self.ensemble, table)
        if self.classes is None:
            return self.ensemble.link.values(self._scores(table))
        return self.classes[self.ensemble.link.winners(self._scores(table), len(self.classes))]


def _in_parts(predict: Callable[[Array], Array], table: Array, threads: int) -> Array:
    parts = {0: predict(table[:0])}

    def work(start: int, stop: int) -> None:
        parts[start] = predict(table[start:stop])

    run_in_ranges(work, len(table), threads)
    return np.concatenate([parts[start] for start in sorted(parts)])
