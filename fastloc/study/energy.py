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


class EnergyMeter:
    """`estimated` tells whether its joules are only CPU time multiplied by `watts`."""

    def __init__(self, watts: float = DEFAULT_WATTS, powercap: Path | None = POWERCAP) -> None:
        self.watts = watts
        self._packages = _readable_packages(powercap) if powercap else {}
        self._idle_watts = 0.0
        if self._packages:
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
        before = {counter: int(counter.read_text()) for counter in self._packages}
        start = time.perf_counter()
        work()
        seconds = time.perf_counter() - start
        microjoules = sum(
            (int(counter.read_text()) - before[counter]) % wraps_at
            for counter, wraps_at in self._packages.items()
        )
        return microjoules / 1e6 / seconds, seconds


def _readable_packages(powercap: Path) -> dict[Path, int]:
    """Each package's counter and where it wraps. Other zones overlap these, and are left out."""
    try:
        zones = [
            zone
            for zone in powercap.iterdir()
            if re.fullmatch(r"intel-rapl:\d+", zone.name)  # AMD's have this name too
            and (zone / "name").read_text().startswith("package")
        ]
        for zone in zones:
            int((zone / "energy_uj").read_text())  # since Linux 5.10, only root may by default
        return {
            zone / "energy_uj": int((zone / "max_energy_range_uj").read_text()) + 1
            for zone in zones
        }
    except (OSError, ValueError):
        return {}
