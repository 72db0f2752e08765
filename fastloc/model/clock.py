"""Estimate the time between scans, from timestamps that may be missing or coarse."""

import math
from datetime import datetime

import numpy as np

from fastloc.base.errors import InputError

_DEFAULT_INTERVAL = 2.0  # seconds
_MIN_INTERVAL, _MAX_INTERVAL = 0.01, 10.0  # the range of plausible scan intervals
_LATEST_SECONDS = 1e11  # the year 5138; read as milliseconds, it is 1973

Time = float | datetime | np.datetime64


def in_seconds(time: Time | None) -> float:
    """Convert to seconds, or NaN. A large number is taken as ms, µs or ns since 1970."""
    if isinstance(time, np.datetime64):
        return float((time - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
    if isinstance(time, datetime):
        return time.timestamp()
    try:
        seconds = math.nan if time is None else float(time)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"the time {time!r} is not a number of seconds") from error
    if not math.isfinite(seconds):
        return math.nan
    while seconds >= _LATEST_SECONDS:
        seconds /= 1000
    return seconds


class Clock:
    """Tracks time. A scan without a new timestamp is assumed to arrive at the recent scan rate."""

    def __init__(self) -> None:
        self.timestamp = -math.inf  # the latest
        self._repeats = 0  # scans since the first one with that timestamp
        self._interval = _DEFAULT_INTERVAL

    def advance(self, timestamp: float) -> float:
        """Register a scan, and return the seconds since the previous one."""
        if not timestamp > self.timestamp:
            self._repeats += 1
            return self._interval
        gap, counted = timestamp - self.timestamp, self._repeats * self._interval
        interval = gap / (self._repeats + 1)
        is_plausible = _MIN_INTERVAL <= interval <= _MAX_INTERVAL
        self._interval = interval if is_plausible else _DEFAULT_INTERVAL
        self.timestamp, self._repeats = timestamp, 0
        return gap - counted if gap > counted else interval
