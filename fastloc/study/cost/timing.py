"""Measure the cost of a fix: latency with warm and cold caches, throughput, CPU time and energy."""

import gc
import tracemalloc
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import cycle, islice
from time import perf_counter, perf_counter_ns
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from fastloc.base.progress import with_progress
from fastloc.model import Model
from fastloc.study.cost import machine
from fastloc.study.cost.counters import count_events
from fastloc.study.cost.energy import EnergyMeter
from fastloc.study.cost.fix_cost import MIN_P99_SAMPLES, ROUNDS, FixCost
from fastloc.survey.survey import Survey

_VARIED_FIXES = 2000
_BATCH_SCANS = (2000, 20_000)
_MAX_EVICTED_BYTES = 512 << 20
_CACHE_LINE_BYTES = 64
_MIN_LAP_SECONDS = 0.001
_COUNTED_FIXES, _TRACED_FIXES = 100, 5
_MAX_INTERVAL_WIDTH = 0.25  # of the median
_MAX_WAITING_SHARE = 0.1

Request = tuple[Any, float | None]  # the arguments of one call to `locate`


class Workload(NamedTuple):
    """The calls to time for one model, with their arguments ready."""

    locate: Callable[[Any, Any], object]
    requests: Sequence[Request]
    locate_batch: Callable[[], object] | None = None
    batch_fixes: int = 0


def measure_costs(
    models: Sequence[Any], test: Survey, window: int, seconds: float, meter: EnergyMeter
) -> list[FixCost | BaseException]:
    """Time each model for about `seconds`. They take turns, so noise affects them equally.

    A model is a `Model`, or has a method `workload(test, batch, window)`.
    """
    requests = varied_requests(test, window)
    buffer = np.ones(min(2 * machine.largest_cache_bytes(), _MAX_EVICTED_BYTES), np.uint8)
    batch = test[np.arange(np.clip(len(test), *_BATCH_SCANS)) % len(test)]

    def workload(model: Any) -> Workload:
        if not isinstance(model, Model):
            return Workload(*model.workload(test, batch, window))
        locate_batch = partial(model.locate_many, batch, window=window)
        return Workload(model.locate, requests, locate_batch, len(batch.windows(window)[0]))

    timers: dict[int, _ModelTimer] = {}
    results: dict[int, FixCost | BaseException] = {}
    with _one_thread_without_gc():
        for at in with_progress([*range(len(models))] * ROUNDS, "Timing"):
            try:
                if at not in timers and at not in results:
                    timers[at] = _ModelTimer(models[at], workload(models[at]), meter)
                if at not in results:
                    timers[at].run_round(seconds / ROUNDS, buffer[::_CACHE_LINE_BYTES].max)
                    if timers[at].is_done:
                        results[at] = timers[at].cost()
            except (Exception, SystemExit) as error:  # a user's method may raise anything
                results[at] = error
    return [results[at] for at in range(len(models))]


def varied_rows(count: int) -> list[int]:
    """Return row numbers in random order. Repeating one scan would train the branch predictor."""
    return list(np.random.default_rng(0).permutation(count)[:_VARIED_FIXES].tolist())


def varied_requests(test: Survey, window: int) -> list[Request]:
    """Return windows of the test scans as dicts, in random order."""
    firsts, ends = test.windows(window)
    requests = []
    for at in varied_rows(len(firsts)):
        scans = [test.scan(row) for row in range(firsts[at], ends[at])]
        heading = np.nan if test.heading is None else float(test.heading[firsts[at]])
        requests.append((scans if window > 1 else scans[0], None if np.isnan(heading) else heading))
    return requests


def latencies(locate: Callable[..., object], requests: Sequence[Request]) -> list[float]:
    """Return the seconds that each call took, minus the time of reading the clock."""
    readings, idle = [], []
    for scan, heading in requests:
        perf_counter_ns()  # after an eviction the clock's own code is cold as well
        before = perf_counter_ns()
        start = perf_counter_ns()
        locate(scan, heading)
        end = perf_counter_ns()
        readings.append(end - start)
        idle.append(start - before)
    return list((np.array(readings) - np.median(idle)).clip(min=1) / 1e9)


def median_interval(rounds: Sequence[float]) -> list[float]:
    """Return an interval of the median of ten rounds that assumes no distribution.

    The second lowest and the second highest contain the true median with a probability of 97.9%.
    No narrower pair reaches 95%.
    """
    ordered = sorted(rounds)
    return [ordered[1], ordered[-2]]


class _ModelTimer:
    """Collects one model's measurements, one round at a time."""

    def __init__(self, model: object, workload: Workload, meter: EnergyMeter) -> None:
        self._model, self._work, self._meter = model, workload, meter
        self._requests = cycle(workload.requests)
        self._warm: list[float] = []
        self._cold: list[float] = []
        self._rounds: dict[str, list[float]] = defaultdict(list)
        self._batch_seconds = self._loop_seconds = self._loop_cpu_seconds = 0.0

    @property
    def is_done(self) -> bool:
        return len(self._rounds["p50_seconds"]) == ROUNDS

    def run_round(self, seconds: float, evict: Callable[[], object]) -> None:
        locate, rounds = self._work.locate, self._rounds
        # Find how many calls fit in the time. This also warms the caches after the other models.
        calls = _repeat(lambda: locate(*next(self._requests)), max(seconds / 8, _MIN_LAP_SECONDS))
        lap = latencies(locate, self._next(calls))
        self._warm += lap
        rounds["p50_seconds"].append(float(np.median(lap)))

        requests = self._next(2 * calls)
        usage = self._meter.measure(partial(_call_each, locate, requests))
        self._loop_seconds += usage.seconds
        self._loop_cpu_seconds += usage.cpu_seconds
        rounds["cpu_seconds"].append(usage.cpu_seconds / len(requests))
        rounds["energy_joules"].append(usage.joules / len(requests))

        if self._work.locate_batch is None:
            rounds["fixes_per_second"].append(len(requests) / usage.seconds)
        elif self._batch_seconds < max(ROUNDS * seconds, 0.1):  # a slow batch is not repeated
            start = perf_counter()
            fixes = _repeat(self._work.locate_batch, seconds / 8) * self._work.batch_fixes
            self._batch_seconds += (elapsed := perf_counter() - start)
            rounds["fixes_per_second"].append(fixes / elapsed)

        def cold_fix() -> None:
            request = self._next(1)
            evict()
            self._cold += latencies(locate, request)

        _repeat(cold_fix, seconds / 2)

    def cost(self) -> FixCost:
        rounds, model = dict(self._rounds), self._model
        medians = {name: float(np.median(values)) for name, values in rounds.items()}
        with_interval = ("p50_seconds", "cpu_seconds", "energy_joules")
        return FixCost(
            p50_seconds=medians["p50_seconds"],
            p99_seconds=_p99(self._warm),
            warm_fixes=len(self._warm),
            latency_spread=_spread(rounds["p50_seconds"]),
            cold_p50_seconds=float(np.median(self._cold)),
            cold_p99_seconds=_p99(self._cold),
            cold_fixes=len(self._cold),
            fixes_per_second=medians["fixes_per_second"],
            throughput_spread=_spread(rounds["fixes_per_second"]),
            cpu_seconds=medians["cpu_seconds"],
            energy_joules=medians["energy_joules"],
            energy_estimated=self._meter.estimated,
            energy_source=self._meter.source,
            instructions=self._instructions(),
            working_memory_bytes=self._working_memory(),
            cpu=machine.cpu_name(),
            cpu_path=model.cpu_path if isinstance(model, Model) else None,
            governor=machine.governor(),
            load=machine.load(),
            noise=noise(rounds["p50_seconds"], self._loop_cpu_seconds / self._loop_seconds),
            intervals={name: median_interval(rounds[name]) for name in with_interval},
            rounds=rounds,
        )

    def _next(self, count: int) -> list[Request]:
        return list(islice(self._requests, count))

    def _instructions(self) -> float | None:
        requests = self._work.requests[:_COUNTED_FIXES]  # the same scans in every run
        count = count_events(partial(_call_each, self._work.locate, requests))
        return None if count is None else count / len(requests)

    def _working_memory(self) -> int:
        if isinstance(self._model, Model):
            windows = [
                scan if isinstance(scan, list) else [scan] for scan, _ in self._work.requests
            ]
            return int(self._model._scratch_size(max(sum(map(len, each)) for each in windows)))
        tracemalloc.start()
        try:
            _call_each(self._work.locate, self._work.requests[:_TRACED_FIXES])
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()


def noise(latencies: Sequence[float], running_share: float) -> str | None:
    """Say why the rounds' latencies are not reliable, or return None if they are."""
    low, high = median_interval(latencies)
    if (width := (high - low) / np.median(latencies)) > _MAX_INTERVAL_WIDTH:
        return f"the rounds differ by {width:.0%}"
    if 1 - running_share > _MAX_WAITING_SHARE:
        return f"the process was waiting for {1 - running_share:.0%} of the time"
    return None


def _call_each(locate: Callable[[Any, Any], object], requests: Sequence[Request]) -> None:
    for scan, heading in requests:
        locate(scan, heading)


def _p99(samples: list[float]) -> float | None:
    return float(np.percentile(samples, 99)) if len(samples) >= MIN_P99_SAMPLES else None


def _repeat(work: Callable[[], object], seconds: float) -> int:
    """Call `work` until the time is up, and at least once. Return the number of calls."""
    count, end = 0, perf_counter() + seconds
    while not count or perf_counter() < end:
        work()
        count += 1
    return count


def _spread(rounds: list[float]) -> float:
    return float(np.ptp(rounds) / np.median(rounds))


@contextmanager
def _one_thread_without_gc() -> Iterator[None]:
    collecting = gc.isenabled()
    gc.disable()
    try:
        with threadpool_limits(1):
            yield
    finally:
        if collecting:
            gc.enable()
