import csv
import io
import mmap
import time
from dataclasses import replace

import numpy as np
import pytest

import fastloc
from fastloc.study.cost import counters, machine, timing
from fastloc.study.cost.fix_cost import ROUNDS, Device

SURVEY, TEST = fastloc.simulate(24, 4, per_point=4, test_points=2)
PAGE_FAULTS = (1, 2)  # a software event, which virtual machines count too


class Sleeper:
    def fit(self, survey):
        pass

    def locate(self, scan, heading=None):
        np.empty(1_000_000, np.uint8)
        time.sleep(0.002)
        return 0, 0


@pytest.fixture(scope="module")
def study():
    device = {"scan_rate": 0.5, "scan_joules": 0.2, "battery_wh": 10}
    return fastloc.compare(SURVEY, TEST, ["knn", Sleeper], seconds=0.001, **device)


def test_each_figure_comes_with_its_rounds_and_an_interval(study):
    cost, line = study["knn"].cost, next(csv.DictReader(io.StringIO(study.to_csv())))
    for name in "p50_seconds", "cpu_seconds", "energy_joules":
        low, high = cost.intervals[name]
        assert len(cost.rounds[name]) == ROUNDS
        assert low <= getattr(cost, name) == np.median(cost.rounds[name]) <= high
        assert float(line[f"{name}_high"]) == high
    assert cost.cpu_path == fastloc.train(SURVEY, "knn").cpu_path
    assert (line["governor"] or None, line["cpu_path"]) == (machine.governor(), cost.cpu_path)


def test_the_interval_holds_the_true_median_of_a_skewed_distribution():
    rounds = np.random.default_rng(0).lognormal(size=(2000, ROUNDS))
    low, high = np.transpose([timing.median_interval(each) for each in rounds.tolist()])
    assert 0.95 <= np.mean((low <= 1) & (high >= 1)) < 0.99


def test_a_p99_of_few_calls_is_withheld_and_noise_is_flagged(study):
    cost = study["Sleeper"].cost
    assert (cost.warm_fixes, cost.p99_seconds, cost.cold_p99_seconds) == (ROUNDS, None, None)
    assert cost.noise
    assert "timings are noisy" in str(study)
    steady = [1.0] * 9 + [50.0]
    assert timing.noise(steady, 0.99) is None
    assert "waiting for 40%" in timing.noise(steady, 0.6)
    assert "differ by 100%" in timing.noise([1.0] * 7 + [2.0] * 3, 1)


def test_working_memory_includes_what_a_call_frees_again(study):
    assert study["Sleeper"].cost.working_memory_bytes == pytest.approx(1e6, rel=0.05)
    assert study["knn"].cost.working_memory_bytes > 0


def test_a_days_share_of_the_battery(study):
    cost = replace(study["knn"].cost, energy_joules=1e-5, p50_seconds=1e-6, cold_p50_seconds=1e-5)
    use = Device(scan_rate=0.5, scan_joules=0.1999, battery_wh=12).use(cost)
    expected = [1e-4, 1e-4 / 0.2, 4.32, 4.32 / 43_200, 0.1999]  # 43,200 scans, and 43,200 J
    assert list(vars(use).values()) == pytest.approx(expected)
    assert Device().use(cost) is None
    assert "battery per day" in str(study)
    with pytest.raises(fastloc.InputError, match="scan rate"):
        fastloc.compare(SURVEY, TEST, "knn", battery_wh=10)


def test_the_kernels_counters_are_read():
    with mmap.mmap(-1, 200 * mmap.PAGESIZE) as memory:
        faults = counters.count_events(
            lambda: [memory.write(bytes(mmap.PAGESIZE)) for _ in range(200)], PAGE_FAULTS
        )
    if faults is None:
        pytest.skip("this machine does not allow perf_event_open")
    assert 200 <= faults < 300
    assert counters.count_events(print, (0, 9999)) is None
