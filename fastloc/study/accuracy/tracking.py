"""A model whose fixes pass through a tracker, so that tracking is scored like any method."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from fastloc.base.errors import InputError
from fastloc.model import Model
from fastloc.model.tracker import Tracker
from fastloc.survey import groups
from fastloc.survey.survey import Survey


class Tracked:
    """It has the part of a model's interface that `Outcomes` uses."""

    def __init__(self, model: object) -> None:
        if not isinstance(model, Model):
            raise InputError("only fastloc's own methods can be tracked")
        self._model, self.locate = model, model.locate
        self.aps, self.places, self.degrees = model.aps, model.places, model.degrees
        self.size = model.size

    def locate_many(self, scans: Survey, /, *, window: int = 1) -> Any:
        """Track each device's scans in order of time, or of row. The fixes are in order of row."""
        if window > 1:
            raise InputError("a window stays at one place and a track does not; give only one")
        trackers: dict[object, Tracker] = {}
        fixes: list[Any] = [None] * len(scans)
        for row in groups.in_time_order(scans).tolist():
            device, time, heading = (
                None if field is None or field[row] != field[row] else field[row]
                for field in (scans.device, scans.time, scans.heading)
            )
            if device not in trackers:
                trackers[device] = Tracker(self._model)
            fixes[row] = trackers[device].update(scans.scan(row), time, heading)

        def column(name: str, kind: type) -> Any:
            return np.array([getattr(fix, name) for fix in fixes], kind)

        kinds = {"floor": float, "zone": object, "building": object, "radius": float, "known": bool}
        plain = self._model.locate_many(scans[:1])  # shows which fields the model has
        fields = {n: None if getattr(plain, n) is None else column(n, k) for n, k in kinds.items()}
        axes = "" if plain.position is None else "xyz"[: plain.position.shape[1]]
        position = np.column_stack([column(axis, float) for axis in axes]) if axes else None
        return SimpleNamespace(position=position, **fields)
