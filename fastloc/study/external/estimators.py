"""Wrap a user's scikit-learn estimator in the interface of a model, for use in a study."""

from collections.abc import Callable
from typing import Any

import cloudpickle
import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.utils import get_tags

from fastloc.base.arrays import Array, Floats
from fastloc.base.errors import UnsuitableError
from fastloc.model.compiling import compile
from fastloc.study.cost.timing import Workload, varied_rows
from fastloc.study.external.adapter import Adapter, PlainFixes, floor_heights, nearest, with_gaps
from fastloc.survey.survey import Survey

_FILL_DBM = -105.0  # the level that an estimator receives for an unheard AP
_FLOOR_METRES = 4.0  # so that a floor weighs about as much as its height would


class EstimatorModel(Adapter):
    """Fits clones on levels in dBm. A classifier learns places; a regressor, coordinates.

    `estimators` has the fitted clones. A regressor gets one for each output if it can learn only
    one. The floor is an output too, unless heights tell the floors apart.
    """

    def __init__(self, estimator: Any, survey: Survey, seed: int) -> None:
        self._classifies = is_classifier(estimator)
        if not self._classifies and survey.position is None:
            raise UnsuitableError("a regressor needs positions; use a classifier for zones")
        survey = survey[survey.has_position | (survey.has_zone & self._classifies)]
        super().__init__(survey)
        estimator, levels = _seeded(estimator, seed), survey.readings.to_dense(_FILL_DBM)
        self._floors = np.empty(0)
        if self._classifies:
            self.estimators = [estimator.fit(levels, survey.place_index)]
            return
        assert survey.position is not None
        targets = self.frame.to_metres(survey.position)
        if survey.floor is not None and not floor_heights(self.places):
            self._floors = np.unique(survey.floor[~np.isnan(survey.floor)])
            if len(self._floors) > 1:
                floor = np.nan_to_num(survey.floor, nan=self._floors.mean())
                targets = np.column_stack([targets, _FLOOR_METRES * floor])
        parts = [targets] if get_tags(estimator).target_tags.multi_output else list(targets.T)
        self.estimators = [clone(estimator).fit(levels, part) for part in parts]

    @property
    def size(self) -> int:
        """The size of the pickled estimators, in bytes."""
        return len(cloudpickle.dumps(self.estimators))  # pickle would fail on a lambda

    def workload(self, test: Survey, batch: Survey, window: int) -> Workload:
        """Return the calls to time. Their input arrays are ready, so only `predict` is timed."""
        rows, table = (self._levels(self.queries(scans, window)[0]) for scans in (test, batch))
        predict = _calling_each([estimator.predict for estimator in self.estimators])
        requests = [(rows[at : at + 1], None) for at in varied_rows(len(rows))]
        return Workload(predict, requests, lambda: predict(table, None), len(table))

    def _locate_windows(self, scans: Survey, window: int) -> PlainFixes:
        queries, heard = self.queries(scans, window)
        levels, known = self._levels(queries), np.ones(len(queries), bool)
        outputs = [estimator.predict(levels) for estimator in self.estimators]
        if self._classifies:
            return with_gaps(PlainFixes(known, *self.places.take(outputs[0])), heard)
        table, floor = np.column_stack(outputs), None
        if len(self._floors):  # with only one, any column will do
            floor = self._floors[nearest(table[:, -1] / _FLOOR_METRES, self._floors)]
        position = self.frame.from_metres(table[:, : len(self.frame.origin)])
        return with_gaps(PlainFixes(known, position, None, floor, None), heard)

    @staticmethod
    def _levels(queries: Survey) -> Floats:
        return queries.readings.to_dense(_FILL_DBM)


class CompiledEstimatorModel(EstimatorModel):
    """The same fitted trees and the same input, but fastloc's runtime predicts."""

    def __init__(self, estimator: Any, survey: Survey, seed: int) -> None:
        super().__init__(estimator, survey, seed)
        self.estimators = [compile(fitted) for fitted in self.estimators]

    @property
    def size(self) -> int:
        """The size of the compiled forests, in bytes."""
        return sum(forest.size for forest in self.estimators)

    def workload(self, test: Survey, batch: Survey, window: int) -> Workload:
        """Return the calls to time. A single fix uses `predict_one`."""
        calls = super().workload(test, batch, window)
        predict_one = _calling_each([forest.predict_one for forest in self.estimators])
        requests = [(rows[0], None) for rows, _ in calls.requests]
        return calls._replace(locate=predict_one, requests=requests)


def _seeded(estimator: Any, seed: int) -> Any:
    estimator = clone(estimator)
    for name, value in estimator.get_params().items():
        if name.endswith("random_state") and value is None:
            estimator.set_params(**{name: seed})
    return estimator


def _calling_each(functions: list[Callable[[Array], object]]) -> Callable[[Array, object], None]:
    def call(levels: Array, _heading: object) -> None:
        for function in functions:
            function(levels)

    return call
