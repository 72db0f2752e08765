"""The tracker's position filter.

A position is a complex number x + iy, in metres. Both axes share one variance.
"""

import math

_INITIAL_VARIANCE = 9.0  # m²
_MIN_VARIANCE = 2.25  # m², of a fix
_MIN_PROCESS_NOISE = 0.1  # m² per second
_VELOCITY_TIME_CONSTANT = 30.0  # seconds for which a walker tends to keep a direction
_SCAN_LATENCY = 2.0  # seconds; a scan takes time, so a walker is ahead of the fix


class _KalmanFilter:
    """The state is a position and a velocity that decays. With `speed` 0, the velocity stays 0."""

    def __init__(self, position: complex, speed: float) -> None:
        self.position, self.velocity = position, 0j
        self.recent_error = _INITIAL_VARIANCE  # moving average of the squared innovation
        self._process_noise = max(speed**2, _MIN_PROCESS_NOISE)
        self._steady_velocity_var = speed**2 / 4
        self._covariances = _INITIAL_VARIANCE, 0.0, self._steady_velocity_var

    def update(self, fix: complex, variance: float, elapsed: float) -> None:
        """Predict `elapsed` seconds ahead, then correct with a fix that has this variance."""
        decay = math.exp(-elapsed / _VELOCITY_TIME_CONSTANT)
        horizon = _VELOCITY_TIME_CONSTANT * (1 - decay)  # the integral of the decay
        position_var, cross, velocity_var = self._covariances
        position_var += (
            horizon * (2 * cross + horizon * velocity_var) + self._process_noise * elapsed
        )
        cross = decay * (cross + horizon * velocity_var)
        velocity_var = decay**2 * velocity_var + (1 - decay**2) * self._steady_velocity_var

        predicted, total = self.position + horizon * self.velocity, position_var + variance
        innovation = fix - predicted
        self.position = predicted + position_var / total * innovation
        self.velocity = decay * self.velocity + cross / total * innovation
        shrink = variance / total  # one minus the Kalman gain
        self._covariances = position_var * shrink, cross * shrink, velocity_var - cross**2 / total
        self.recent_error += (abs(innovation) ** 2 - self.recent_error) / 5


class MotionFilter:
    """Blends two Kalman filters: one for a standing device, and one for a walking device.

    The filter that has recently predicted the fixes better gets more weight. The measurement noise
    is estimated from the fixes themselves.
    """

    def __init__(self, position: complex, speed: float) -> None:
        self.position = position
        self._standing, self._walking = _KalmanFilter(position, 0.0), _KalmanFilter(position, speed)
        self._recent, self._noise = [position], _INITIAL_VARIANCE

    def update(self, fix: complex, elapsed: float) -> None:
        """Add a fix that came `elapsed` seconds after the previous one."""
        if len(self._recent) == 2:  # at constant velocity, the second difference is pure noise
            second_difference = fix - 2 * self._recent[1] + self._recent[0]
            self._noise += (abs(second_difference) ** 2 / 12 - self._noise) / 4
        self._recent = [self._recent[-1], fix]
        standing, walking = self._standing, self._walking
        for each in (standing, walking):
            each.update(fix, max(self._noise, _MIN_VARIANCE), elapsed)
        odds_of_standing = ((walking.recent_error + 1e-6) / (standing.recent_error + 1e-6)) ** 10
        ahead = walking.position + _SCAN_LATENCY * walking.velocity
        self.position = standing.position + (ahead - standing.position) / (1 + odds_of_standing)
