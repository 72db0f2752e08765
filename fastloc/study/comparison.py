"""Compare methods on the same scans: accuracy, training time, size, latency and energy."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from fastloc import datasets
from fastloc.base.checks import check_choice, check_positive
from fastloc.base.errors import InputError
from fastloc.base.files import PathLike
from fastloc.base.packages import explain_missing_packages
from fastloc.base.progress import log
from fastloc.study.checkpoints import Checkpoints
from fastloc.study.cost.emulation import checked_targets
from fastloc.study.cost.energy import DEFAULT_WATTS, POWERCAP, EnergyMeter
from fastloc.study.cost.fix_cost import Device
from fastloc.study.cost.timing import measure_costs
from fastloc.study.external.fingerprint import Fingerprint, fingerprint
from fastloc.study.method import Method, methods_of, with_compiled_trees
from fastloc.study.problem import Design, Problem
from fastloc.study.report.floor_plan import FloorPlan
from fastloc.study.report.results import Study
from fastloc.study.report.site_maps import SiteMaps
from fastloc.study.runs import Row, Run, train_and_score
from fastloc.study.workers import workers
from fastloc.survey.survey import Survey

DEFAULT_METHODS = (
    "auto",
    "forest",
    "boosted-c45",
    "boosted-c45:augment=False",
    "knn",
    "radar",
    "horus",
    "rice",
    "compass",
)

Site = str | Survey | tuple[Survey, Survey | None]
Sites = Site | Iterable[str] | Mapping[str, Site]
_Key = tuple[int, int]  # the numbers of a problem and a method


class _Task(NamedTuple):
    """A run that is yet to be made."""

    problem: Problem
    method: Method
    code: Fingerprint
    cache_key: str  # everything that its results depend on


@explain_missing_packages()
def compare(
    survey: Sites,
    test: Survey | None = None,
    methods: Any = DEFAULT_METHODS,
    *,
    baseline: str | None = None,
    window: int = 1,
    split: str = "auto",
    folds: int | None = None,
    per_point: int | None = None,
    seed: int | Iterable[int] = 0,
    seconds: float = 1.0,
    watts: float = DEFAULT_WATTS,
    scan_rate: float | None = None,
    scan_joules: float | None = None,
    battery_wh: float | None = None,
    targets: str | Iterable[str] = (),
    jobs: int = 1,
    scheduler: str | None = None,
    resume: PathLike | None = None,
    floor_plan: FloorPlan | None = None,
) -> Study:
    """Train, evaluate and time several methods on the same scans.

    If a method fails, the others still run, and its row says why it failed.

    Parameters
    ----------
    survey : Survey, list of str, or dict
        The training scans. For several sites, give names from `fastloc.datasets`, or
        `{name: survey}`, or `{name: (survey, test)}`.
    test : Survey, optional
        The test scans. Without them, part of the survey is held out for testing.
    methods : list or dict
        The keys of a dict are the names to show. Each method is one of these:

        - a built-in method's name, or a pair `(name, settings)`;
        - an object or class with `fit(survey)` and `locate(scan, heading=None)`;
        - a scikit-learn estimator, where trees get a second row for their compiled form;
        - a trained `Model`, or the path of a model file or of a file of predictions.

        The default is "auto", "forest", "boosted-c45", "boosted-c45:augment=False", "knn",
        "radar", "horus", "rice" and "compass".
    baseline : str, optional
        The method that the summary compares the others with. See `Study.summary`.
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
    scan_rate, scan_joules, battery_wh : float, optional
        A device's scans per second, the energy of one scan, and its battery's watt-hours. With
        these, each row says what share of the energy and of the battery its fixes take.
    targets : list of {"cortex-m0plus", "cortex-m4", "esp32c3"}, optional
        Also count the instructions of each fastloc model's C export on these emulated chips. This
        needs their GCC cross-compilers, and QEMU.
    jobs : int, default 1
        The number of worker processes; -1 gives one per core.
    scheduler : str, optional
        The address of a Dask scheduler. Its cluster then does the work.
    resume : str or path-like, optional
        A folder in which to save finished runs. A later call skips the runs that it finds there,
        unless the data, the settings or the method's code have changed.
    floor_plan : FloorPlan, optional
        With one site: the picture on which the report draws the errors.

    Returns
    -------
    Study
        A row for each site, seed and method. Print it to see the tables, or call `summary`.
    """
    check_positive("seconds", seconds, most=3600)
    check_positive("watts", watts, most=10_000)
    design = Design(window, split, folds, per_point).checked()
    device = Device(scan_rate, scan_joules, battery_wh).checked()
    chips = checked_targets(targets)
    candidates = list(with_compiled_trees(methods_of(methods)))
    if baseline is not None:
        check_choice("the baseline", baseline, [method.name for method in candidates])
    problems = _problems(survey, test, design, list(seed) if isinstance(seed, Iterable) else [seed])
    if not problems or not candidates:
        raise InputError("a comparison needs at least one site, one method and one seed")
    if floor_plan and any(p.survey.degrees or p.site != problems[0].site for p in problems):
        raise InputError("a floor plan needs one site, with positions in metres")

    tasks = _tasks(problems, candidates, (seconds, watts, chips))
    saved = None if resume is None else Checkpoints(resume)
    runs = {key: old for key in tasks if saved and (old := saved.load(tasks[key].cache_key))}
    if runs:
        log.info("Resuming: %d of %d runs were already done.", len(runs), len(tasks))

    def keep(key: _Key, run: Run) -> None:
        runs[key] = run
        if saved:
            saved.save(tasks[key].cache_key, run)

    with workers(jobs, scheduler, [task.code for task in tasks.values()]) as pool:
        train = _run_in_worker if pool.parallel else train_and_score
        training = {
            key: partial(train, task.problem, task.method, chips)
            for key, task in tasks.items()
            if key not in runs
        }
        for key, run in pool.run(training, "Training methods"):
            keep(key, run)
        site_maps: dict[str, SiteMaps] = {}
        for p, problem in enumerate(problems):
            if problem.site not in site_maps:  # the first seed
                trained = (runs[p, m] for m in range(len(candidates)))
                site_maps[problem.site] = SiteMaps.of(problem, trained)

        # One worker times all the models of a problem, in turns. RAPL measures the whole
        # processor, so it is used only when there are no other workers.
        meter = partial(EnergyMeter, watts, POWERCAP if pool.parallel is None else None)
        timing = {
            at: partial(_time, problem.timed_scans, untimed, window, seconds, meter)
            for at, problem in enumerate(problems)
            if (untimed := {key: runs[key] for key in tasks if key[0] == at and runs[key].model})
        }
        for _, rows in pool.run(timing, "Timing sites"):
            for key, row in rows.items():
                keep(key, Run(row, None))

    notes = [note for problem in problems for note in problem.survey.notes]
    credits = [datasets.describe(name).credit for name in datasets.names(include_manual=True)]
    citations = [credit for credit in credits if credit in notes]
    return Study(
        [_described(runs[key].row, task, device) for key, task in tasks.items()],
        design,
        baseline=baseline,
        device=device,
        citations=citations,
        floor_plan=floor_plan,
        _site_maps=site_maps,
    )


def _problems(
    survey: Sites, test: Survey | None, design: Design, seeds: Sequence[int]
) -> list[Problem]:
    sites: Mapping[str, Any] = {"": (survey, test)}
    names = [survey] if isinstance(survey, str) else survey
    if isinstance(survey, Mapping):
        sites = survey
    elif isinstance(survey, tuple) and [*map(type, survey)] == [Survey, Survey] and test is None:
        sites = {"": survey}
    elif isinstance(names, list | tuple) and all(isinstance(name, str) for name in names):
        sites = {datasets.describe(name).name: name for name in names}
    if sites.keys() != {""} and test is not None:
        raise InputError(
            "with several sites, give each its own test survey: {name: (survey, test)}"
        )
    loaded = {name: datasets.load(s) if isinstance(s, str) else s for name, s in sites.items()}
    pairs = {name: s if isinstance(s, tuple) else (s, None) for name, s in loaded.items()}
    return [
        Problem.of(str(name), training, testing, design, seed)
        for name, (training, testing) in pairs.items()
        for seed in dict.fromkeys(seeds)
    ]


def _tasks(
    problems: Sequence[Problem], methods: Sequence[Method], cost_options: object
) -> dict[_Key, _Task]:
    """Pair each problem with each method. Hash the code now, as running it may change globals."""
    tasks, hashed = {}, dict[int, Fingerprint]()
    for p, problem in enumerate(problems):
        for m, given in enumerate(methods):
            method = _method_for(problem, given)
            if m not in hashed or method is not given:  # each site may have its own file
                hashed[m] = fingerprint((method.kind, dict(method.settings)))
            data = problem.site, problem.seed, problem.data_hash, problem.design
            cache_key = repr((data, cost_options, method.name, hashed[m].code_hash))
            tasks[p, m] = _Task(problem, method, hashed[m], cache_key)
    return tasks


def _method_for(problem: Problem, method: Method) -> Method:
    if not method.learns and not isinstance(problem.test, Survey):
        raise InputError(
            f"{method.name} is already trained, so it may have seen any held-out scan; "
            "give a separate test survey"
        )
    return method.for_site(problem.site, problem.seed)


def _run_in_worker(problem: Problem, method: Method, chips: Sequence[str]) -> Run:
    row, model = run = train_and_score(problem, method, chips)
    if model is not None and row.model_bytes is None:
        return Run(
            row.failed(InputError("it cannot be pickled, so only one job can time it")), None
        )
    return run


def _described(row: Row, task: _Task, device: Device) -> Row:
    """Add what is known without running the method."""
    battery = device.use(row.cost) if row.cost else None
    row = replace(row, settings=task.method.all_settings, battery=battery)
    if task.method.is_built_in:
        return row
    libraries = task.code.libraries if task.method.learns else {}  # unknown for a finished one
    return replace(row, libraries=libraries, code_hash=task.code.code_hash)


def _time(
    test: Survey, runs: dict[_Key, Run], window: int, seconds: float, meter: partial[EnergyMeter]
) -> dict[_Key, Row]:
    models = [run.model for run in runs.values() if run.model]
    costs = measure_costs(models, test, window, seconds, meter())
    return {
        key: row.failed(cost) if isinstance(cost, BaseException) else replace(row, cost=cost)
        for (key, (row, _)), cost in zip(runs.items(), costs, strict=True)
    }
