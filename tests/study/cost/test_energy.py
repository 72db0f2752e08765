from types import SimpleNamespace

import pytest

from fastloc.study.cost import energy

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
    assert meter.measure(machine.work)[:2] == pytest.approx((0.5, 2 * (7 - 2) * 0.5))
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


def dies(root, packages, each):
    names = (f"package-{package}-die-{die}" for package in range(packages) for die in range(each))
    return Machine(root, {f"intel-rapl:{at:x}": name for at, name in enumerate(names)})


def joules(root, work):
    watts, seconds = energy.EnergyMeter(powercap=root)._power(work)
    return watts * seconds


@pytest.mark.parametrize("packages", [1, 2])
def test_dies_that_share_a_counter_count_once(packages, tmp_path):
    machine = dies(tmp_path, packages, each=12)
    assert joules(tmp_path, lambda: machine.run(1, 1)) == pytest.approx(packages)


def test_dies_with_their_own_counters_are_summed(tmp_path):
    machine = dies(tmp_path, 1, each=2)

    def work():
        machine.run(1, 2)
        (machine.zones[1] / "energy_uj").write_text("2000000\n")

    assert joules(tmp_path, work) == pytest.approx(2 + 3)
