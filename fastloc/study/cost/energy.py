"""Measure the processor's energy with Linux's RAPL counters, or estimate it from CPU time.

The energy of the Wi-Fi scan is not included. On a phone, it is far more than any method uses.
"""

import re
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

POWERCAP = Path("/sys/class/powercap")
DEFAULT_WATTS = 10.0
_IDLE_SECONDS = 0.2


class Usage(NamedTuple):
    """The CPU time, energy and wall-clock time of some work."""

    cpu_seconds: float
    joules: float
    seconds: float


class _Counter(NamedTuple):
    """A RAPL counter of microjoules."""

    file: Path
    package: str
    wraps_at: int

    def read(self) -> int:
        return int(self.file.read_text())

    def since(self, reading: int) -> int:
        return (self.read() - reading) % self.wraps_at


class EnergyMeter:
    """Measures energy. If `estimated` is true, the energy is only CPU time times `watts`."""

    def __init__(self, watts: float = DEFAULT_WATTS, powercap: Path | None = POWERCAP) -> None:
        self.watts = watts
        self._counters = _readable_counters(powercap) if powercap else []
        self._idle_watts = 0.0
        if self._counters:
            self._idle_watts = self._power(lambda: time.sleep(_IDLE_SECONDS))[0]
        # A virtual machine may show counters that never move.
        self.estimated = self._idle_watts == 0

    @property
    def source(self) -> str:
        """How the energy is found, in words for a report."""
        if self.estimated:
            return f"estimated from CPU time at {self.watts:g} W"
        return "measured by RAPL, above the idle draw"

    def measure(self, work: Callable[[], object]) -> Usage:
        """Call `work`, and return its CPU time and its energy above the idle power."""
        start = time.process_time()
        watts, seconds = self._power(work)
        cpu_seconds = time.process_time() - start
        if self.estimated:
            return Usage(cpu_seconds, cpu_seconds * self.watts, seconds)
        return Usage(cpu_seconds, max(watts - self._idle_watts, 0) * seconds, seconds)

    def _power(self, work: Callable[[], object]) -> tuple[float, float]:
        """Call `work`. Return the mean watts of all processor packages, and the seconds taken."""
        duplicates = _duplicates(self._counters)
        before = {counter: counter.read() for counter in self._counters}
        start = time.perf_counter()
        work()
        seconds = time.perf_counter() - start
        spent = {counter: counter.since(reading) for counter, reading in before.items()}
        distinct = spent.keys() - (duplicates & _duplicates(self._counters))
        return sum(map(spent.__getitem__, distinct)) / 1e6 / seconds, seconds


def _duplicates(counters: list[_Counter]) -> set[_Counter]:
    """Find the counters that are only another name for their package's first counter.

    Each Intel die has its own counter. AMD dies share one, which some kernels list once per die.
    A duplicate is recognised because its reading lies between two readings of the first counter.
    """
    firsts: dict[str, _Counter] = {}
    duplicates = set()
    for counter in counters:
        if (first := firsts.setdefault(counter.package, counter)) is not counter:
            reading = first.read()
            if counter.since(reading) <= first.since(reading):
                duplicates.add(counter)
    return duplicates


def _readable_counters(powercap: Path) -> list[_Counter]:
    """Find the counters of packages and dies. Other RAPL zones overlap these, so skip them."""
    counters = []
    try:
        for zone in sorted(powercap.iterdir()):
            is_top_zone = re.fullmatch(r"intel-rapl:[\da-f]+", zone.name)  # AMD's too
            if is_top_zone and (name := (zone / "name").read_text()).startswith("package"):
                wraps_at = int((zone / "max_energy_range_uj").read_text()) + 1
                counters.append(_Counter(zone / "energy_uj", name.partition("-die")[0], wraps_at))
                counters[-1].read()  # since Linux 5.10, by default only root can read it
    except (OSError, ValueError):
        return []
    return counters
