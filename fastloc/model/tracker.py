"""`Tracker`, which smooths one device's fixes over time."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fastloc.base.errors import InputError
from fastloc.model.batches import Scan
from fastloc.model.clock import Clock, Time, in_seconds
from fastloc.model.model import Model
from fastloc.model.motion import MotionFilter
from fastloc_ext.native import Fix

_STALE_AFTER = 30.0  # seconds; the longest that a cached scan or the last fix stays valid
_MAX_RELIABILITY = 0.9  # of one fix, since consecutive scans have correlated errors

Area = tuple[Any, int | None, Any]  # building, floor, zone


class _AreaFilter:
    """A hidden Markov filter over areas. It assumes that a device tends to stay where it is."""

    def __init__(self) -> None:
        self.beliefs: dict[Area, float] = {}
        self.latest: dict[Area, Fix] = {}

    def update(self, fix: Fix, chance_of_moving: float) -> Fix:
        """Add a fix, and return the latest fix from the most probable area."""
        seen = fix.building, fix.floor, fix.zone
        self.latest[seen] = fix
        reliability = (
            _MAX_RELIABILITY if fix.confidence is None or fix.zone is None else fix.confidence
        )
        reliability = min(max(reliability, 0.6), _MAX_RELIABILITY) if fix.known else 0.6
        beliefs = {area: belief for area, belief in self.beliefs.items() if belief > 1e-3}
        beliefs[seen] = self.beliefs.get(seen, 0.0)  # never pruned, or it could not grow
        for area, belief in beliefs.items():
            belief += (1 / len(beliefs) - belief) * chance_of_moving
            beliefs[area] = (belief + 1e-9) * (reliability if area == seen else 1 - reliability)
        total = sum(beliefs.values())
        self.beliefs = {area: belief / total for area, belief in beliefs.items()}
        return self.latest[max(beliefs, key=beliefs.__getitem__)]


class Tracker:
    """Smooths the fixes of one device, using only past scans. Use one tracker for each device.

    Kalman filters smooth the position. A hidden Markov filter smooths the zone, floor and building.

    Parameters
    ----------
    model : Model
        The model that locates each scan.
    speed : float, default=1.4
        The device's typical speed when it moves, in metres per second.
    dwell : float, default=60.0
        How long it typically stays in one zone or on one floor, in seconds.
    """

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
        """Forget all earlier scans, and start a new track."""
        self._motion: MotionFilter | None = None
        self._areas, self._fix = _AreaFilter(), Fix()
        self._scan: Any = None
        self._clock = Clock()
        self._age = math.inf  # of the fix, in seconds

    def update(
        self, scan: Scan | Sequence[Scan], time: Time | None = None, heading: float | None = None
    ) -> Fix:
        """Add a scan, and return the device's smoothed fix.

        For up to 30 seconds, a repeat of the last scan changes nothing, and a scan with no known AP
        returns the last fix with `known` set to false.

        Parameters
        ----------
        scan : dict, array-like of shape (n_aps,), or list of either
            A scan or a window, as for `Model.locate`.
        time : float, datetime or numpy.datetime64, optional
            When the scan was taken. A number is in seconds, but milliseconds, microseconds and
            nanoseconds since 1970 are recognised too. A time before the previous one starts a new
            track. Scans with the same time, or none, are assumed to come at the recent scan rate.
        heading : float, optional
            Degrees clockwise from north.

        Returns
        -------
        Fix
            The smoothed fix.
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
            self._fix = self._filter(fix, self._age)
            self._scan, self._age = scans, 0.0
        return self._fix

    def _held(self, empty: Fix) -> Fix:
        """The last fix, marked as not known, for a scan that heard no known AP."""
        confidence = None if self._fix.confidence is None else 0.0
        counts = {"matched_aps": 0, "unknown_aps": empty.unknown_aps}
        return self._fix.replace(known=False, confidence=confidence, **counts)

    def _comparable(self, scan: Scan | Sequence[Scan]) -> list[Any]:
        """Copy a scan for later comparison, since the caller may reuse its dict or array."""
        scans = self.model._as_scans(scan)
        return [each.tobytes() if isinstance(each, np.ndarray) else each for each in scans]

    def _filter(self, fix: Fix, elapsed: float) -> Fix:
        likeliest = self._areas.update(fix, -math.expm1(-elapsed / self.dwell))
        tracked = fix.replace(
            building=likeliest.building, floor=likeliest.floor, zone=likeliest.zone, z=likeliest.z
        )
        if fix.known and likeliest is not fix:  # take all three from one scan, for consistency
            tracked = tracked.replace(
                known=likeliest.known, confidence=likeliest.confidence, radius=likeliest.radius
            )
        if fix.x is not None and fix.y is not None and fix.building == likeliest.building:
            self._move(complex(fix.x, fix.y), fix, elapsed)
        if likeliest.x is None or self._motion is None:
            return tracked.replace(x=None, y=None)
        metres = self._motion.position
        return tracked.replace(
            x=self._wrapped(self._origin.real + metres.real / self._scale[0]),
            y=self._origin.imag + metres.imag / self._scale[1],
        )

    def _wrapped(self, x: float) -> float:
        return math.remainder(x, 360) if self.model.degrees else x

    def _move(self, position: complex, fix: Fix, elapsed: float) -> None:
        offset = position - self._origin
        metres = complex(self._wrapped(offset.real) * self._scale[0], offset.imag * self._scale[1])
        if self._motion is None or elapsed > _STALE_AFTER or fix.building != self._fix.building:
            self._motion = MotionFilter(metres, self.speed)
        else:
            self._motion.update(metres, elapsed)
