"""`Tracker`, which smooths one device's fixes over time. The filters are in the runtime."""

import math
from collections.abc import Iterable
from datetime import datetime
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fastloc.base.errors import InputError
from fastloc.model.batches import Scans, as_survey
from fastloc.model.fixes import Fixes
from fastloc.model.model import Model
from fastloc.model.smoothing import smooth_walk
from fastloc.survey.survey import Survey
from fastloc_ext import native

Time = float | datetime | np.datetime64


class Tracker(native.NativeTracker):
    """Smooths the fixes of one device, using only past scans. Use one tracker for each device.

    Kalman filters smooth the position. A hidden Markov filter smooths the zone, floor and building.

    A pickle of a tracker has its `state`, but not its model. Set `model` after you load it.

    Parameters
    ----------
    model : Model
        The model that locates each scan.
    speed : float, default=1.4
        The device's typical speed when it moves, in metres per second.
    dwell : float, default=60.0
        How long it typically stays in one zone or on one floor, in seconds.
    state : bytes, optional
        The `state` of an earlier tracker, to continue its track with its speed and dwell.
    """

    _input_error = InputError

    def __init__(
        self, model: Model, *, speed: float = 1.4, dwell: float = 60.0, state: bytes | None = None
    ) -> None:
        self.model, self.speed, self.dwell = model, speed, dwell
        if state is not None:
            self.state = state

    @property
    def model(self) -> Model:
        """The model. Assign another model of the same site, and the track continues."""
        if not isinstance(self._model, Model):
            raise InputError("a tracker is pickled without its model; set tracker.model first")
        return self._model

    @model.setter
    def model(self, model: Model) -> None:
        if not isinstance(model, Model):
            raise InputError(f"the model is a {type(model).__name__}; use fastloc.train or load")
        self._model = model

    def smooth(
        self, scans: Scans, time: Iterable[Time] | None = None, heading: ArrayLike | None = None
    ) -> Fixes:
        """Locate a finished walk, using both earlier and later scans for each fix.

        This has no lag, so it removes more error than `update`. It leaves the tracker unchanged.

        Parameters
        ----------
        scans : Survey, list of scans, or array-like of shape (n_scans, n_aps)
            One device's scans in order, as for `Model.locate_many`.
        time : iterable of float, datetime or numpy.datetime64, optional
            When each scan was taken, as for `update`. The default is a survey's own times.
        heading : float or array-like of shape (n_scans,), optional
            Degrees clockwise from north.

        Returns
        -------
        Fixes
            One fix for each scan.
        """
        if hasattr(scans, "columns"):
            scans = as_survey(scans, self.model)
        if isinstance(scans, Survey):
            if scans.device is not None and len(set(scans.device)) > 1:
                raise InputError("the scans are from several devices; smooth each one's separately")
            time = scans.time if time is None else time
        fixes = self.model.locate_many(scans, heading)
        times = [math.nan] * len(fixes) if time is None else list(map(self._as_number, time))
        if len(times) != len(fixes):
            raise InputError(f"got {len(times):,} times for {len(fixes):,} scans")
        intervals = np.array(native.scan_intervals(np.array(times, float)))
        return smooth_walk(fixes, intervals, self.speed, self.model.degrees)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).__new__, (type(self),), self.state

    def __setstate__(self, state: bytes) -> None:
        self.state = state

    def __copy__(self) -> Self:
        return type(self)(self.model, state=self.state)

    def __deepcopy__(self, memo: object) -> Self:
        return self.__copy__()  # the model is immutable

    @staticmethod
    def _as_number(time: Time | None) -> float:
        if isinstance(time, np.datetime64):
            return float((time - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
        if isinstance(time, datetime):
            return time.timestamp()
        try:
            return math.nan if time is None else float(time)
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"the time {time!r} is not a number of seconds") from error
