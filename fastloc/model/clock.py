"""The seconds from scan to scan, given timestamps that may be missing, coarse or not in seconds."""

import math
from datetime import datetime

import numpy as np

from fastloc.base.errors import InputError

_USUAL_INTERVAL = 2.0  # seconds
_LEAST_INTERVAL, _MOST_INTERVAL = 0.01, 10.0  # outside these, the gap was not a scanner's rate
_LATEST_SECONDS = 1e11  # the year 5138; as milliseconds, 1973

Time = float | datetime | np.datetime64


def in_seconds(time: Time | None) -> float:
    """NaN for no time. Milli-, micro- and nanoseconds since 1970 are told by their size."""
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
    """A scan with no new timestamp is taken to follow the last one at the recent scan rate."""

    def __init__(self) -> None:
        self.timestamp = -math.inf  # the latest
        self._repeats = 0  # scans since the first one with that timestamp
        self._interval = _USUAL_INTERVAL

    def advance(self, timestamp: float) -> float:
        """The seconds since the last scan."""
        if not timestamp > self.timestamp:
            self._repeats += 1
            return self._interval
        gap, counted = timestamp - self.timestamp, self._repeats * self._interval
        interval = gap / (self._repeats + 1)
        is_plausible = _LEAST_INTERVAL <= interval <= _MOST_INTERVAL
        self._interval = interval if is_plausible else _USUAL_INTERVAL
        self.timestamp, self._repeats = timestamp, 0
        return gap - counted if gap > counted else interval
