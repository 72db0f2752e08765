"""The measured cost of a fix, and what it means for a battery."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from fastloc.base.checks import check_positive
from fastloc.base.errors import InputError

ROUNDS = 10
MIN_P99_SAMPLES = 300  # with fewer, even the slowest call is not a 95% upper bound of the p99
_SECONDS_A_DAY, _JOULES_A_WATT_HOUR = 86_400, 3600


@dataclass(frozen=True)
class FixCost:
    """The cost of one fix on one thread. A figure that each round gives is the rounds' median.

    Attributes
    ----------
    p50_seconds : float
        The median time of a `locate` call, with warm caches.
    p99_seconds : float or None
        The 99th percentile. It is None if fewer than 300 calls were timed.
    warm_fixes : int
        How many such calls were timed.
    latency_spread : float
        The range of the rounds' median latencies, divided by their median.
    cold_p50_seconds, cold_p99_seconds, cold_fixes
        The same for a call just after the processor's caches were flushed.
    fixes_per_second : float
        The throughput of `locate_many`, or of a loop if the method has none.
    throughput_spread : float
        The range of the rounds' throughputs, divided by their median.
    cpu_seconds, energy_joules : float
        The CPU time and the processor's energy for one warm call.
    energy_estimated : bool
        Whether the energy was estimated from CPU time, and not measured.
    energy_source : str
        How the energy was found.
    instructions : float or None
        The instructions of one call, if the processor's counters can be read.
    working_memory_bytes : int
        The memory that one fix needs, besides the model.
    cpu : str
        The processor's name.
    cpu_path : str or None
        The instruction set that fastloc's runtime used. It is None for a user's method.
    governor : str or None
        Linux's policy for the clock frequency, if the machine shows one.
    load : float or None
        The machine's load average over the last minute, divided by its number of cores.
    noise : str or None
        Why the times are not reliable, if they are not.
    intervals : dict
        95% intervals `[low, high]` of "p50_seconds", "cpu_seconds" and "energy_joules".
    rounds : dict
        Each round's value of those three, and of "fixes_per_second".
    """

    p50_seconds: float
    p99_seconds: float | None
    warm_fixes: int
    latency_spread: float
    cold_p50_seconds: float
    cold_p99_seconds: float | None
    cold_fixes: int
    fixes_per_second: float
    throughput_spread: float
    cpu_seconds: float
    energy_joules: float
    energy_estimated: bool
    energy_source: str
    instructions: float | None
    working_memory_bytes: int
    cpu: str
    cpu_path: str | None
    governor: str | None
    load: float | None
    noise: str | None
    intervals: dict[str, list[float]]
    rounds: dict[str, list[float]]


@dataclass(frozen=True)
class BatteryUse:
    """What a device spends when it locates each of its scans.

    Attributes
    ----------
    computing_joules : float
        The energy of one fix. It is for cold caches, as scans are usually seconds apart.
    computing_share : float or None
        The fix's share of the energy of a scan and a fix together.
    computing_joules_per_day : float or None
        The energy of a day's fixes.
    computing_battery_per_day, scanning_battery_per_day : float or None
        The fraction of the battery that a day's fixes take, and that a day's scans take.
    """

    computing_joules: float
    computing_share: float | None
    computing_joules_per_day: float | None
    computing_battery_per_day: float | None
    scanning_battery_per_day: float | None


class Device(NamedTuple):
    """The user's figures for a battery-powered device."""

    scan_rate: float | None = None  # scans per second
    scan_joules: float | None = None
    battery_wh: float | None = None

    def checked(self) -> Self:
        """Validate the figures, and return a copy with plain Python numbers."""
        if self.battery_wh is not None and self.scan_rate is None:
            raise InputError("a battery's use depends on how often it scans; also give a scan rate")
        given = {name: value for name, value in self._asdict().items() if value is not None}
        return type(self)(**{name: float(check_positive(name, v)) for name, v in given.items()})

    def use(self, cost: FixCost) -> BatteryUse | None:
        """Work out what a fix of this cost means for the device, if any figure was given."""
        if not any(self):
            return None
        fix = cost.energy_joules * max(cost.cold_p50_seconds / cost.p50_seconds, 1)
        scans = self.scan_rate and self.scan_rate * _SECONDS_A_DAY
        per_joule = scans and self.battery_wh and scans / (self.battery_wh * _JOULES_A_WATT_HOUR)
        return BatteryUse(
            computing_joules=fix,
            computing_share=self.scan_joules and fix / (fix + self.scan_joules),
            computing_joules_per_day=scans and scans * fix,
            computing_battery_per_day=per_joule and per_joule * fix,
            scanning_battery_per_day=per_joule
            and self.scan_joules
            and per_joule * self.scan_joules,
        )
