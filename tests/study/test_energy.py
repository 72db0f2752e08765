from types import SimpleNamespace

import pytest

from fastloc.study import energy

WRAP = 10_000_000


class Machine:
    """A made-up powercap tree, and a clock. Every zone draws 2 W when idle and 7 W at work."""

    def __init__(self, root, zones):
        self.now, self.cpu, self.microjoules = 0.0, 0.0, WRAP - 1_000_000
        self.zones = [root / folder for folder in zones]
        for zone, name in zip(self.zones, zones.values(), strict=True):
            zone.mkdir()
            (zone / "name").write_text(name + "\n")
            (zone / "max_energy_range_uj").write_text(f"{WRAP - 1}\n")
        self.run(0, 0)

    def run(self, seconds, watts):
        self.now += seconds
        self.microjoules += round(seconds * watts * 1e6)
        for zone in self.zones:
            (zone / "energy_uj").write_text(f"{self.microjoules % WRAP}\n")

    def work(self):
        self.cpu += 0.5
        self.run(0.5, 7)


@pytest.fixture
def machine(tmp_path, monkeypatch):
    zones = {
        "intel-rapl:0": "package-0",
        "intel-rapl:0:0": "core",
        "intel-rapl:1": "package-1",
        "intel-rapl:2": "psys",
        "intel-rapl-mmio:0": "package-0",
    }
    machine = Machine(tmp_path, zones)
    clock = SimpleNamespace(
        perf_counter=lambda: machine.now,
        process_time=lambda: machine.cpu,
        sleep=lambda seconds: machine.run(seconds, 2),
    )
    monkeypatch.setattr(energy, "time", clock)
    return machine


def test_rapl_sums_the_packages_across_a_wrap_and_subtracts_the_idle_draw(machine, tmp_path):
    meter = energy.EnergyMeter(powercap=tmp_path)
    assert meter.measure(machine.work) == pytest.approx((0.5, 2 * (7 - 2) * 0.5))
    assert not meter.estimated
    assert "RAPL" in meter.source


@pytest.mark.parametrize("fault", ["absent", "unreadable", "frozen"])
def test_without_working_counters_it_estimates_and_says_so(machine, tmp_path, fault):
    if fault == "unreadable":
        (machine.zones[2] / "energy_uj").unlink()
    machine.zones.clear()
    meter = energy.EnergyMeter(3, tmp_path / "none" if fault == "absent" else tmp_path)
    assert meter.measure(machine.work).joules == 1.5
    assert meter.source == "estimated from CPU time at 3 W"
