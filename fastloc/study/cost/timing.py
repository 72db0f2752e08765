"""Measure the cost of a fix: latency with warm and cold caches, throughput, CPU time and energy."""

import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle, islice
from time import perf_counter, perf_counter_ns
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from fastloc.base.progress import with_progress
from fastloc.study.accuracy.outcomes import ModelLike
from fastloc.study.cost.energy import EnergyMeter, Usage
from fastloc.study.cost.machine import cpu_name, largest_cache_bytes
from fastloc.survey.survey import Survey

ROUNDS = 5
_VARIED_FIXES = 2000
_BATCH_SCANS = (2000, 20_000)
_MAX_EVICTED_BYTES = 512 << 20
_CACHE_LINE_BYTES = 64

Request = tuple[Any, float | None]  # the arguments of one call to `locate`


@dataclass(frozen=True)
class FixCost:
    """The cost of one fix on one thread.

    Attributes
    ----------
    p50_seconds, p99_seconds : float
        The median and the 99th percentile of the time of a `locate` call, with warm caches.
    latency_spread : float
        The range of the rounds' median latencies, divided by their median.
    cold_p50_seconds, cold_p99_seconds : float
        The same percentiles for a call just after the processor's caches were flushed.
    cold_fixes : int
        How many such cold calls were timed.
    fixes_per_second : float
        The throughput of `locate_many`.
    throughput_spread : float
        The range of the rounds' throughputs, divided by their median.
    cpu_seconds, energy_joules : float
        The CPU time and the processor's energy for one warm call.
    energy_estimated : bool
        Whether the energy was estimated from CPU time, and not measured.
    energy_source : str
        How the energy was found.
    cpu : str
        The processor's name.
    """

    p50_seconds: float
    p99_seconds: float
    latency_spread: float
    cold_p50_seconds: float
    cold_p99_seconds: float
    cold_fixes: int
    fixes_per_second: float
    throughput_spread: float
    cpu_seconds: float
    energy_joules: float
    energy_estimated: bool
    energy_source: str
    cpu: str


def measure_costs(
    models: Sequence[ModelLike], test: Survey, window: int, seconds: float, meter: EnergyMeter
) -> list[FixCost | Exception]:
    """Time each model for about `seconds`. They take turns, so noise affects them equally."""
    requests = varied_requests(test, window)
    buffer = np.ones(min(2 * largest_cache_bytes(), _MAX_EVICTED_BYTES), np.uint8)
    batch = test[np.arange(np.clip(len(test), *_BATCH_SCANS)) % len(test)]
    timers = [_ModelTimer(model, requests, batch, window) for model in models]
    failures: dict[_ModelTimer, Exception] = {}
    with _one_thread_without_gc():
        for timer in with_progress(timers * ROUNDS, "Timing"):
            try:
                if timer not in failures:
                    timer.run_round(seconds / ROUNDS, meter, buffer[::_CACHE_LINE_BYTES].max)
            except Exception as error:  # a user's estimator may raise anything
                failures[timer] = error
    return [failures.get(timer) or timer.cost(meter) for timer in timers]


def varied_requests(test: Survey, window: int) -> list[Request]:
    """Return windows in random order. Repeating one scan would train the branch predictor."""
    firsts, ends = test.windows(window)
    requests = []
    for at in np.random.default_rng(0).permutation(len(firsts))[:_VARIED_FIXES]:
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


class _ModelTimer:
    """Collects one model's measurements, one round at a time."""

    def __init__(
        self, model: ModelLike, requests: list[Request], batch: Survey, window: int
    ) -> None:
        self._model, self._batch, self._window = model, batch, window
        self._requests = cycle(requests)
        self._warm: list[list[float]] = []
        self._cold: list[float] = []
        self._throughputs: list[float] = []
        self._usages: list[Usage] = []

    def run_round(self, seconds: float, meter: EnergyMeter, evict: Callable[[], object]) -> None:
        locate = self._model.locate
        # Find how many calls fit in the time. This also warms the caches after the other models.
        calls = 20 * _repeat(lambda: latencies(locate, self._next(20)), seconds / 8)
        self._warm.append(latencies(locate, self._next(calls)))

        requests = self._next(2 * calls)

        def locate_all() -> None:
            for scan, heading in requests:
                locate(scan, heading)

        self._usages.append(Usage._make(part / len(requests) for part in meter.measure(locate_all)))

        sizes, start = [], perf_counter()
        _repeat(lambda: sizes.append(self._locate_batch()), seconds / 8)
        self._throughputs.append(sum(sizes) / (perf_counter() - start))

        def cold_fix() -> None:
            request = self._next(1)
            evict()
            self._cold += latencies(locate, request)

        _repeat(cold_fix, seconds / 2)

    def cost(self, meter: EnergyMeter) -> FixCost:
        p50, p99 = np.percentile(np.concatenate(self._warm), (50, 99)).tolist()
        cold_p50, cold_p99 = np.percentile(self._cold, (50, 99)).tolist()
        cpu_seconds, joules = np.mean(self._usages, axis=0).tolist()
        return FixCost(
            p50_seconds=p50,
            p99_seconds=p99,
            latency_spread=_spread([float(np.median(lap)) for lap in self._warm]),
            cold_p50_seconds=cold_p50,
            cold_p99_seconds=cold_p99,
            cold_fixes=len(self._cold),
            fixes_per_second=float(np.median(self._throughputs)),
            throughput_spread=_spread(self._throughputs),
            cpu_seconds=cpu_seconds,
            energy_joules=joules,
            energy_estimated=meter.estimated,
            energy_source=meter.source,
            cpu=cpu_name(),
        )

    def _next(self, count: int) -> list[Request]:
        return list(islice(self._requests, count))

    def _locate_batch(self) -> int:
        return len(self._model.locate_many(self._batch, window=self._window).known)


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
