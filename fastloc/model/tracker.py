"""Steadying one device's fixes over time, using only the past."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fastloc.base.errors import InputError
from fastloc.model.batches import Scan
from fastloc.model.clock import Clock, Time, in_seconds
from fastloc.model.model import Model
from fastloc.model.motion import Motion
from fastloc_ext.native import Fix

_STALE_AFTER = 30.0  # a scanner's cache lasts no longer, and nor does a guess without a scan
_SUREST = 0.9  # scans a few seconds apart share their errors, so none counts for more

Area = tuple[Any, int | None, Any]  # building, floor, zone


class _Stay:
    """A hidden Markov filter over areas, in which a device tends to stay where it is."""

    def __init__(self) -> None:
        self.beliefs: dict[Area, float] = {}
        self.latest: dict[Area, Fix] = {}

    def update(self, fix: Fix, chance_of_moving: float) -> Fix:
        """The latest fix from the likeliest area."""
        seen = fix.building, fix.floor, fix.zone
        self.latest[seen] = fix
        sureness = _SUREST if fix.confidence is None or fix.zone is None else fix.confidence
        sureness = min(max(sureness, 0.6), _SUREST) if fix.known else 0.6
        beliefs = {area: belief for area, belief in self.beliefs.items() if belief > 1e-3}
        beliefs[seen] = self.beliefs.get(seen, 0.0)  # however small, or it could never grow
        for area, belief in beliefs.items():
            belief += (1 / len(beliefs) - belief) * chance_of_moving
            beliefs[area] = (belief + 1e-9) * (sureness if area == seen else 1 - sureness)
        total = sum(beliefs.values())
        self.beliefs = {area: belief / total for area, belief in beliefs.items()}
        return self.latest[max(beliefs, key=beliefs.__getitem__)]


class Tracker:
    """Follows one device. `speed` is how fast it moves, in m/s, and `dwell` is how many seconds it
    tends to stay in a zone or on a floor."""

    def __init__(self, model: Model, *, speed: float = 1.4, dwell: float = 60.0) -> None:
        if not isinstance(model, Model):
            raise InputError(f"the model is a {type(model).__name__}; use fastloc.train or load")
        if not (0 < speed < math.inf and 0 < dwell < math.inf):
            raise InputError(f"speed is {speed} and dwell is {dwell}; both must be above 0")
        self.model, self.speed, self.dwell = model, speed, dwell
        self._origin = complex(*model.frame.origin[:2])
        self._scale: list[float] = model.frame.metres_per_unit[:2].tolist()
        self.reset()

    def reset(self) -> None:
        """Forget the past."""
        self._motion: Motion | None = None
        self._stay, self._fix = _Stay(), Fix()
        self._scan: Any = None
        self._clock = Clock()
        self._age = math.inf  # of the fix, in seconds

    def update(
        self, scan: Scan | Sequence[Scan], time: Time | None = None, heading: float | None = None
    ) -> Fix:
        """The device's fix, given one more scan or window, at `time`: seconds, or a datetime.

        A repeat of the last scan changes nothing. Through a scan with no known AP, the last fix
        holds for a while, with `known` false. An earlier time than the last starts a new track.
        Scans that share a time, or have none, are spaced at the recent scan rate.
        """
        fix = self.model.locate(scan, heading)
        timestamp, scans = in_seconds(time), self._comparable(scan)
        if timestamp < self._clock.timestamp:
            self.reset()
        is_repeat = scans == self._scan
        if not (is_repeat and timestamp == self._clock.timestamp):
            self._age += self._clock.advance(timestamp)
        is_fresh = self._age < _STALE_AFTER
        if not fix.matched_aps:
            return self._held(fix) if is_fresh else fix
        if not (is_fresh and is_repeat):
            self._fix = self._follow(fix, self._age)
            self._scan, self._age = scans, 0.0
        return self._fix

    def _held(self, empty: Fix) -> Fix:
        """The last fix, through a scan that gives no reason to trust it."""
        confidence = None if self._fix.confidence is None else 0.0
        counts = {"matched_aps": 0, "unknown_aps": empty.unknown_aps}
        return self._fix.replace(known=False, confidence=confidence, **counts)

    def _comparable(self, scan: Scan | Sequence[Scan]) -> list[Any]:
        """A copy, since callers may reuse their dict or array."""
        scans = self.model._as_scans(scan)
        return [each.tobytes() if isinstance(each, np.ndarray) else each for each in scans]

    def _follow(self, fix: Fix, elapsed: float) -> Fix:
        likeliest = self._stay.update(fix, -math.expm1(-elapsed / self.dwell))
        tracked = fix.replace(
            building=likeliest.building, floor=likeliest.floor, zone=likeliest.zone, z=likeliest.z
        )
        if fix.known and likeliest is not fix:  # these three agree only if one scan gives them all
            tracked = tracked.replace(
                known=likeliest.known, confidence=likeliest.confidence, radius=likeliest.radius
            )
        if fix.x is not None and fix.y is not None and fix.building == likeliest.building:
            self._step(complex(fix.x, fix.y), fix, elapsed)
        if likeliest.x is None or self._motion is None:
            return tracked.replace(x=None, y=None)
        at = self._motion.at
        return tracked.replace(
            x=self._wrapped(self._origin.real + at.real / self._scale[0]),
            y=self._origin.imag + at.imag / self._scale[1],
        )

    def _wrapped(self, x: float) -> float:
        return math.remainder(x, 360) if self.model.degrees else x

    def _step(self, position: complex, fix: Fix, elapsed: float) -> None:
        offset = position - self._origin
        metres = complex(self._wrapped(offset.real) * self._scale[0], offset.imag * self._scale[1])
        if self._motion is None or elapsed > _STALE_AFTER or fix.building != self._fix.building:
            self._motion = Motion(metres, self.speed)
        else:
            self._motion.update(metres, elapsed)
