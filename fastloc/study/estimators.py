"""Wrap a user's scikit-learn estimator in the interface of a model, for use in a study."""

from typing import Any, NamedTuple

import cloudpickle
import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.multioutput import MultiOutputRegressor
from sklearn.utils import get_tags

from fastloc.base.arrays import Array, Bools, Floats, SparseRows, spans
from fastloc.base.errors import UnsuitableError
from fastloc.survey import fields
from fastloc.survey.places import Places
from fastloc.survey.survey import Survey

_FILL_DBM = -105.0  # the level that an estimator receives for an unheard AP


class EstimatorFixes(NamedTuple):
    """The fields of `Fixes` that a study reads."""

    known: Bools
    position: Array | None
    zone: Array | None
    floor: Array | None
    building: Array | None
    radius: None = None


class EstimatorModel:
    """Fits a clone on levels in dBm. A classifier learns places; a regressor, coordinates."""

    def __init__(self, estimator: Any, survey: Survey, seed: int) -> None:
        self.aps, self.degrees, self._frame = survey.aps, survey.degrees, survey.frame
        self._columns = {name: column for column, name in enumerate(self.aps)}
        self._classifies = is_classifier(estimator)
        estimator = clone(estimator)
        for name, value in estimator.get_params().items():
            if name.endswith("random_state") and value is None:
                estimator.set_params(**{name: seed})

        target: Array
        if self._classifies:
            survey = survey[survey.has_position | survey.has_zone]
            self.places, target = survey.places, survey.place_index
        elif survey.position is None:
            raise UnsuitableError("a regressor needs positions; use a classifier for zones")
        else:
            target = self._frame.to_metres(survey.position[survey.has_position])
            survey = survey[survey.has_position]
            self.places = Places(survey.places.position)
            if not get_tags(estimator).target_tags.multi_output:
                estimator = MultiOutputRegressor(estimator)
        self._estimator = estimator.fit(survey.readings.to_dense(_FILL_DBM), target)

    @property
    def size(self) -> int:
        """The size of the pickled estimator, in bytes."""
        return len(cloudpickle.dumps(self._estimator))  # pickle would fail on a lambda

    def locate(self, scan: Any, /, heading: float | None = None) -> Places:
        """Locate a scan given as a dict, or a window given as a list of them."""
        totals, counts = np.zeros((2, 1, len(self.aps)), np.float32)
        for levels in scan if isinstance(scan, list) else [scan]:
            heard = {self._columns[ap]: dbm for ap, dbm in levels.items() if ap in self._columns}
            totals[0, list(heard)] += list(heard.values())
            counts[0, list(heard)] += 1
        return self._predict(np.where(counts > 0, totals / counts.clip(min=1), _FILL_DBM))

    def locate_many(self, scans: Survey, /, *, window: int = 1) -> EstimatorFixes:
        """Locate each window of a survey."""
        means = _window_means(scans if scans.aps == self.aps else scans.with_aps(self.aps), window)
        known = means.lengths > 0
        predictions = self._predict(means.to_dense(_FILL_DBM))
        # Add an empty row, and use it as the result for the scans that heard no AP.
        padded = Places._make(fields.join([field, None], [len(known), 1]) for field in predictions)
        return EstimatorFixes(known, *padded.take(np.where(known, np.arange(len(known)), -1)))

    def _predict(self, levels: Floats) -> Places:
        prediction = self._estimator.predict(levels)
        if self._classifies:
            return self.places.take(prediction)
        return Places(self._frame.from_metres(prediction))


def _window_means(survey: Survey, window: int) -> SparseRows:
    if window == 1:
        return survey.readings
    firsts, ends = survey.windows(window)
    members = survey.readings.take(spans(firsts, ends - firsts))
    rows = np.repeat(np.arange(len(firsts)), ends - firsts)[members.rows]
    shape = (len(firsts), members.width)
    return SparseRows.from_cells(rows, members.columns, members.values, shape)
