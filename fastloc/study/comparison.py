"""Compare methods on the same scans: accuracy, training time, size, latency and energy."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from fastloc.base.checks import check_positive
from fastloc.base.errors import InputError
from fastloc.base.files import PathLike
from fastloc.base.packages import explain_missing_packages
from fastloc.base.progress import log
from fastloc.study.cost.energy import DEFAULT_WATTS, POWERCAP, EnergyMeter
from fastloc.study.cost.timing import measure_costs
from fastloc.study.report.results import Study
from fastloc.study.runs import Design, Method, Problem, Row, Run, train_and_score
from fastloc.study.sweep import Checkpoints, workers
from fastloc.survey.survey import Survey

DEFAULT_METHODS = ("auto", "forest", "boosted-c45", "knn", "radar", "horus", "rice", "compass")

Sites = Mapping[str, Survey | tuple[Survey, Survey | None]]


@explain_missing_packages()
def compare(
    survey: Survey | Sites,
    test: Survey | None = None,
    methods: Iterable[Any] | Mapping[str, Any] = DEFAULT_METHODS,
    *,
    window: int = 1,
    split: str = "auto",
    folds: int | None = None,
    per_point: int | None = None,
    seed: int | Iterable[int] = 0,
    seconds: float = 1.0,
    watts: float = DEFAULT_WATTS,
    jobs: int = 1,
    scheduler: str | None = None,
    resume: PathLike | None = None,
) -> Study:
    """Train, evaluate and time several methods on the same scans.

    If a method fails, the others still run, and its row says why it failed.

    Parameters
    ----------
    survey : Survey or dict
        The training scans. For several sites, give `{name: survey}` or `{name: (survey, test)}`.
    test : Survey, optional
        The test scans. Without them, part of the survey is held out for testing.
    methods : iterable or dict
        Each method is a name, a pair `(name, settings)`, or a scikit-learn estimator. The keys of
        a dict are the names to show. The default is "auto", "forest", "boosted-c45", "knn",
        "radar", "horus", "rice" and "compass".
    window : int, default 1
        The number of consecutive test scans to average for each fix.
    split : {"auto", "days", "devices", "points", "stretches", "shuffled"}, default "auto"
        What to hold out if there is no test survey. "auto" chooses a scheme that does not leak.
    folds : int, optional
        Cross-validate with this many folds, instead of holding out one part.
    per_point : int, optional
        Train on at most this many scans for each point and heading.
    seed : int or iterable of int, default 0
        Seeds the split and the training. With several seeds, every method runs once for each.
    seconds : float, default 1
        How long to time each method.
    watts : float, default 10
        The power of a busy core. It is used to estimate energy if that cannot be measured.
    jobs : int, default 1
        The number of worker processes; -1 gives one per core.
    scheduler : str, optional
        The address of a Dask scheduler. Its cluster then does the work.
    resume : str or path-like, optional
        A folder in which to save finished runs. A later call skips the runs that it finds there.

    Returns
    -------
    Study
        A row for each site, seed and method. Print it to see the tables.
    """
    check_positive("seconds", seconds, most=3600)
    check_positive("watts", watts, most=10_000)
    design = Design(window, split, folds, per_point).checked()
    problems = _problems(survey, test, design, list(seed) if isinstance(seed, Iterable) else [seed])
    candidates = _methods(methods)
    if not problems or not candidates:
        raise InputError("a comparison needs at least one site, one method and one seed")

    cache_keys = {
        (p, m): repr((problem.site, problem.seed, problem.data_hash, design, seconds, watts))
        + method.cache_key
        for p, problem in enumerate(problems)
        for m, method in enumerate(candidates)
    }
    saved = None if resume is None else Checkpoints(resume)
    runs = {key: old for key in cache_keys if saved and (old := saved.load(cache_keys[key]))}
    if runs:
        log.info("Resuming: %d of %d runs were already done.", len(runs), len(cache_keys))

    def keep(key: tuple[int, int], run: Run) -> None:
        runs[key] = run
        if saved:
            saved.save(cache_keys[key], run)

    with workers(jobs, scheduler) as pool:
        training = {
            (p, m): partial(train_and_score, problems[p], candidates[m])
            for p, m in cache_keys
            if (p, m) not in runs
        }
        for key, run in pool.run(training, "Training methods"):
            keep(key, run)

        # One worker times all the models of a problem, in turns. RAPL measures the whole
        # processor, so it is used only when there are no other workers.
        meter = partial(EnergyMeter, watts, POWERCAP if pool.parallel is None else None)
        timing = {
            p: partial(_time, problem.timed_scans, untimed, window, seconds, meter)
            for p, problem in enumerate(problems)
            if (untimed := {m: t for m in range(len(candidates)) if (t := runs[p, m]).model})
        }
        for p, rows in pool.run(timing, "Timing sites"):
            for m, row in rows.items():
                keep((p, m), Run(row, None))
    return Study([runs[key].row for key in cache_keys], design)


def _problems(
    survey: Survey | Sites, test: Survey | None, design: Design, seeds: Sequence[int]
) -> list[Problem]:
    if isinstance(survey, Mapping) and test is not None:
        raise InputError(
            "with several sites, give each its own test survey: {name: (survey, test)}"
        )
    sites = survey if isinstance(survey, Mapping) else {"": (survey, test)}
    pairs = {
        name: site if isinstance(site, tuple) else (site, None) for name, site in sites.items()
    }
    return [
        Problem.of(name, *pair, design, seed)
        for name, pair in pairs.items()
        for seed in dict.fromkeys(seeds)
    ]


def _methods(given: Iterable[Any] | Mapping[str, Any]) -> list[Method]:
    if isinstance(given, Mapping):
        return [Method.of(method, name) for name, method in given.items()]
    is_pair = isinstance(given, tuple) and len(given) == 2 and isinstance(given[1], Mapping)
    single = is_pair or isinstance(given, str) or hasattr(given, "fit")
    methods, seen = [], Counter[str]()
    for method in map(Method.of, [given] if single else given):
        seen[method.name] += 1
        repeat = f" ({seen[method.name]})" if seen[method.name] > 1 else ""
        methods.append(method._replace(name=method.name + repeat))
    return methods


def _time(
    test: Survey, runs: dict[int, Run], window: int, seconds: float, meter: partial[EnergyMeter]
) -> dict[int, Row]:
    models = [run.model for run in runs.values() if run.model]
    costs = measure_costs(models, test, window, seconds, meter())
    return {
        key: row.failed(cost) if isinstance(cost, Exception) else replace(row, cost=cost)
        for (key, (row, _)), cost in zip(runs.items(), costs, strict=True)
    }
