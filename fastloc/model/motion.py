"""Filtering positions over time. A position is x + iy in metres; a variance is for each axis."""

import math

_FIRST_VARIANCE = 9.0
_LEAST_VARIANCE = 2.25
_STANDING_DRIFT = 0.1  # m² a second
_COURSE_SECONDS = 30.0  # for which a walker keeps a course
_FIX_AGE = 2.0  # seconds: a scan takes time, so a walker is ahead of its fix


class _Kalman:
    """Position and a velocity that fades, which is 0 throughout if `speed` is."""

    def __init__(self, at: complex, speed: float) -> None:
        self.at, self.velocity = at, 0j
        self.surprise = _FIRST_VARIANCE  # the running mean of its squared misses
        self._drift, self._pace = max(speed**2, _STANDING_DRIFT), speed**2 / 4
        self._covariance = _FIRST_VARIANCE, 0.0, self._pace

    def update(self, fix: complex, variance: float, elapsed: float) -> None:
        kept = math.exp(-elapsed / _COURSE_SECONDS)
        reach = _COURSE_SECONDS * (1 - kept)
        of_position, shared, of_velocity = self._covariance
        of_position += reach * (2 * shared + reach * of_velocity) + self._drift * elapsed
        shared = kept * (shared + reach * of_velocity)
        of_velocity = kept**2 * of_velocity + (1 - kept**2) * self._pace

        expected, total = self.at + reach * self.velocity, of_position + variance
        miss = fix - expected
        self.at = expected + of_position / total * miss
        self.velocity = kept * self.velocity + shared / total * miss
        doubt = variance / total
        self._covariance = of_position * doubt, shared * doubt, of_velocity - shared**2 / total
        self.surprise += (abs(miss) ** 2 - self.surprise) / 5


class Motion:
    """One filter for a device that stands and one for a device that walks, blended by how well each
    has lately foreseen the fixes. The noise of a fix is learnt from the fixes themselves."""

    def __init__(self, at: complex, speed: float) -> None:
        self.at = at
        self._standing, self._walking = _Kalman(at, 0.0), _Kalman(at, speed)
        self._recent, self._noise = [at], _FIRST_VARIANCE

    def update(self, fix: complex, elapsed: float) -> None:
        if len(self._recent) == 2:  # a second difference, which steady walking leaves at 0
            bend = fix - 2 * self._recent[1] + self._recent[0]
            self._noise += (abs(bend) ** 2 / 12 - self._noise) / 4
        self._recent = [self._recent[-1], fix]
        standing, walking = self._standing, self._walking
        for each in (standing, walking):
            each.update(fix, max(self._noise, _LEAST_VARIANCE), elapsed)
        odds_of_standing = ((walking.surprise + 1e-6) / (standing.surprise + 1e-6)) ** 10
        ahead = walking.at + _FIX_AGE * walking.velocity
        self.at = standing.at + (ahead - standing.at) / (1 + odds_of_standing)
