"""Methods side by side on the same scans: accuracy, training, size, latency and energy."""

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
    """Train, score and time each method. One that fails gets a row that says why.

    survey     or several sites: {name: survey} or {name: (survey, test)}
    test       without it, part of the survey is held out by `split`, or each of `folds` in turn
    methods    names, (name, settings) pairs and scikit-learn estimators; a dict also titles them
    seed       one or several
    seconds    of timing for each method
    watts      of a busy core, to estimate energy where it cannot be measured
    jobs       processes to share the work, or `scheduler`, the address of a Dask cluster
    resume     a folder that keeps finished work, so that running again does only the rest
    """
    check_positive("seconds", seconds, most=3600)
    check_positive("watts", watts, most=10_000)
    design = Design(window, split, folds, per_point).checked()
    problems = _problems(survey, test, design, list(seed) if isinstance(seed, Iterable) else [seed])
    entrants = _methods(methods)
    if not problems or not entrants:
        raise InputError("a comparison needs at least one site, one method and one seed")

    recipes = {
        (p, m): repr((problem.site, problem.seed, problem.data_hash, design, seconds, watts))
        + method.recipe
        for p, problem in enumerate(problems)
        for m, method in enumerate(entrants)
    }
    saved = None if resume is None else Checkpoints(resume)
    runs = {key: old for key in recipes if saved and (old := saved.load(recipes[key]))}
    if runs:
        log.info("Resuming: %d of %d runs were already done.", len(runs), len(recipes))

    def keep(key: tuple[int, int], run: Run) -> None:
        runs[key] = run
        if saved:
            saved.save(recipes[key], run)

    with workers(jobs, scheduler) as pool:
        training = {
            (p, m): partial(train_and_score, problems[p], entrants[m])
            for p, m in recipes
            if (p, m) not in runs
        }
        for key, run in pool.run(training, "Training methods"):
            keep(key, run)

        # A problem's models go to one worker, where they take turns. RAPL counts a whole
        # processor, so it can tell nothing apart while other workers are busy.
        meter = partial(EnergyMeter, watts, POWERCAP if pool.parallel is None else None)
        timing = {
            p: partial(_time, problem.timed_scans, untimed, window, seconds, meter)
            for p, problem in enumerate(problems)
            if (untimed := {m: t for m in range(len(entrants)) if (t := runs[p, m]).model})
        }
        for p, rows in pool.run(timing, "Timing sites"):
            for m, row in rows.items():
                keep((p, m), Run(row, None))
    return Study([runs[key].row for key in recipes], design)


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
