"""The processor's energy: measured by Linux's RAPL counters, or else estimated from CPU time.

Neither way counts the radio's scan, which on a phone costs far more than any method here.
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
    cpu_seconds: float
    joules: float


class _Counter(NamedTuple):
    """Of microjoules."""

    file: Path
    package: str
    wraps_at: int

    def read(self) -> int:
        return int(self.file.read_text())

    def since(self, reading: int) -> int:
        return (self.read() - reading) % self.wraps_at


class EnergyMeter:
    """`estimated` tells whether its joules are only CPU time multiplied by `watts`."""

    def __init__(self, watts: float = DEFAULT_WATTS, powercap: Path | None = POWERCAP) -> None:
        self.watts = watts
        self._counters = _readable_counters(powercap) if powercap else []
        self._idle_watts = 0.0
        if self._counters:
            self._idle_watts = self._draw(lambda: time.sleep(_IDLE_SECONDS))[0]
        # A virtual machine may show counters that never move.
        self.estimated = self._idle_watts == 0

    @property
    def source(self) -> str:
        if self.estimated:
            return f"estimated from CPU time at {self.watts:g} W"
        return "measured by RAPL, above the idle draw"

    def measure(self, work: Callable[[], object]) -> Usage:
        start = time.process_time()
        watts, seconds = self._draw(work)
        cpu_seconds = time.process_time() - start
        if self.estimated:
            return Usage(cpu_seconds, cpu_seconds * self.watts)
        return Usage(cpu_seconds, max(watts - self._idle_watts, 0) * seconds)

    def _draw(self, work: Callable[[], object]) -> tuple[float, float]:
        """The mean watts of all packages during the work, and its seconds."""
        copies = _copies(self._counters)
        before = {counter: counter.read() for counter in self._counters}
        start = time.perf_counter()
        work()
        seconds = time.perf_counter() - start
        spent = {counter: counter.since(reading) for counter, reading in before.items()}
        distinct = spent.keys() - (copies & _copies(self._counters))
        return sum(map(spent.__getitem__, distinct)) / 1e6 / seconds, seconds


def _copies(counters: list[_Counter]) -> set[_Counter]:
    """The dies that only repeat the counter of their package's first die.

    Intel's dies each have a counter. AMD's share one, which some kernels list once for each die.
    A reading of a copy falls between two readings of the original.
    """
    firsts: dict[str, _Counter] = {}
    copies = set()
    for counter in counters:
        if (first := firsts.setdefault(counter.package, counter)) is not counter:
            reading = first.read()
            if counter.since(reading) <= first.since(reading):
                copies.add(counter)
    return copies


def _readable_counters(powercap: Path) -> list[_Counter]:
    """Those of packages and their dies. Other zones overlap these, and are left out."""
    counters = []
    try:
        for zone in sorted(powercap.iterdir()):
            is_top_zone = re.fullmatch(r"intel-rapl:[\da-f]+", zone.name)  # AMD's too
            if is_top_zone and (name := (zone / "name").read_text()).startswith("package"):
                wraps_at = int((zone / "max_energy_range_uj").read_text()) + 1
                counters.append(_Counter(zone / "energy_uj", name.partition("-die")[0], wraps_at))
                counters[-1].read()  # since Linux 5.10, only root may by default
    except (OSError, ValueError):
        return []
    return counters
