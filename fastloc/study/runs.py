"""A run: one method, trained and evaluated on one site with one seed."""

import hashlib
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self, cast

import numpy as np

from fastloc.base.checks import check_count, check_instance, check_seed
from fastloc.base.errors import FastlocError, InputError
from fastloc.base.progress import with_progress
from fastloc.methods import settings_of, train
from fastloc.model import Model
from fastloc.study.accuracy.evaluation import Report, evaluate
from fastloc.study.accuracy.outcomes import ModelLike, Outcomes, check_test_survey
from fastloc.study.cost.machine import cpu_name, timed_with_peak_memory
from fastloc.study.cost.timing import FixCost
from fastloc.survey import splits
from fastloc.survey.survey import FIELDS, Survey

_WARM_UP_SCANS = 200
_LONG_TRAINING_SECONDS = 60


class Design(NamedTuple):
    """The test protocol of a study. `split` and `folds` apply to sites without a test survey."""

    window: int = 1
    split: str = "auto"
    folds: int | None = None  # None holds out a fifth, or more of a small survey
    per_point: int | None = None

    def checked(self) -> Self:
        """Validate the counts, and return a copy with plain Python integers."""
        folds, per_point = (
            None if count is None else check_count(name, count)
            for name, count in (("folds", self.folds), ("per_point", self.per_point))
        )
        return type(self)(check_count("the window", self.window), self.split, folds, per_point)


class Method(NamedTuple):
    """A method in a study, with its settings."""

    name: str  # the name to show in reports
    kind: Any  # the name of one of fastloc's methods, or a scikit-learn estimator
    settings: Mapping[str, Any]

    @classmethod
    def of(cls, given: Any, name: str | None = None) -> Self:
        """Build from a name such as "knn", a pair such as ("knn", {"k": 3}), or an estimator."""
        kind, settings = given if isinstance(given, tuple) and len(given) == 2 else (given, {})
        if isinstance(kind, str) and isinstance(settings, Mapping):
            settings_of(kind)  # a misspelt name stops the study before it starts
            if taken := settings.keys() & {"survey", "method"}:
                raise InputError(f"{kind} has no setting {taken.pop()!r}; leave it out")
            changes = ",".join(f"{key}={value}" for key, value in settings.items())
            return cls(name or (f"{kind}:{changes}" if changes else kind), kind, settings)
        if settings or not hasattr(kind, "get_params") or isinstance(kind, type):
            raise InputError(f"{given!r} is not a method's name, (name, settings) or an estimator")
        return cls(name or type(kind).__name__, kind, {})

    @property
    def cache_key(self) -> str:
        """Text that changes whenever the method or any of its settings does."""
        parameters = self.settings if isinstance(self.kind, str) else self.kind.get_params()
        return repr((self.name, self.kind, sorted(parameters.items())))

    def train(self, survey: Survey, seed: int) -> ModelLike:
        """Train this method on a survey."""
        if isinstance(self.kind, str):
            return train(survey, self.kind, **{"seed": seed, **self.settings})
        from fastloc.study.estimators import EstimatorModel

        return EstimatorModel(self.kind, survey, seed)


class Problem(NamedTuple):
    """The data that all methods receive: one site's scans, split with one seed."""

    site: str
    seed: int
    design: Design
    survey: Survey
    test: Survey | list[splits.Split]
    data_hash: str

    @classmethod
    def of(cls, site: str, survey: Survey, test: Survey | None, design: Design, seed: int) -> Self:
        """Check the surveys, and split the training survey if `test` is None."""
        check_instance("the survey", survey, Survey, "fastloc.read")
        design, seed = design.checked(), check_seed(seed)
        if test is not None:
            if design.folds is not None or design.split != "auto":
                raise InputError(
                    "a test survey cannot be combined with a split or folds; give only one"
                )
            check_test_survey(test, survey.aps, survey.places, survey.degrees)
            return cls(site, seed, design, survey, test, data_hash(survey, test))
        if design.folds is None and design.split == "auto":
            parts = splits.validation_folds(survey, seed)
        elif design.folds is None:
            parts = [splits.hold_out(survey, by=design.split, seed=seed)]
        else:
            parts = splits.folds(survey, design.folds, design.split, seed)
        return cls(site, seed, design, survey, parts, data_hash(survey))

    @property
    def split(self) -> str:
        """A description of the test scans, for reports."""
        if isinstance(self.test, Survey):
            return f"a separate test survey of {len(self.test):,} scans"
        if self.design.folds is None:
            return f"held out {splits.describe(self.test)}"
        return f"{len(self.test)} folds of {splits.SCHEMES[self.test[0].by]}"

    def pairs(self) -> Iterator[tuple[Survey, Survey]]:
        """Yield the training scans and the test scans of each fold."""
        if isinstance(self.test, Survey):
            yield self._sampled(self.survey), self.test
            return
        for part in with_progress(self.test, "Folds") if len(self.test) > 1 else self.test:
            yield self._sampled(self.survey[part.train]), self.survey[part.test]

    @property
    def timed_scans(self) -> Survey:
        """The first fold's test scans. Only that fold's models are timed."""
        return self.test if isinstance(self.test, Survey) else self.survey[self.test[0].test]

    def _sampled(self, survey: Survey) -> Survey:
        per_point = self.design.per_point
        return survey if per_point is None else survey.sample(per_point, self.seed)


@dataclass(frozen=True)
class Row:
    """One method's results on one site with one seed.

    Attributes
    ----------
    site, method : str
        The names of the site and the method.
    seed : int
        The seed of the split and the training.
    data_hash : str
        A SHA-256 hash of the scans and their labels.
    split : str
        A description of the test scans.
    cpu : str
        The processor that trained the model. `cost.cpu` is the one that timed it.
    failure : str or None
        Why the method failed. The results that it did not reach are None.
    accuracy : Report or None
        The errors and hit rates.
    training_seconds : float or None
        The training time.
    peak_memory_bytes : int or None
        The most memory that training added to the process.
    model_bytes : int or None
        The size of the model.
    cost : FixCost or None
        The time and energy of a fix.
    """

    site: str
    method: str
    seed: int
    data_hash: str
    split: str
    cpu: str
    failure: str | None = None
    accuracy: Report | None = None
    training_seconds: float | None = None
    peak_memory_bytes: int | None = None
    model_bytes: int | None = None
    cost: FixCost | None = None

    def failed(self, error: Exception) -> Self:
        """Return a copy with this error as its `failure`."""
        reason = error if isinstance(error, FastlocError) else f"{type(error).__name__}: {error}"
        return replace(self, failure=" ".join(str(reason).split()))

    def as_dict(self) -> dict[str, Any]:
        """Return the row as a dict that can be written as JSON."""
        return vars(self) | {
            "accuracy": self.accuracy and self.accuracy.as_dict(),
            "cost": self.cost and dict(vars(self.cost)),
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        """Rebuild a row from the result of `as_dict`."""
        accuracy, cost = saved["accuracy"], saved["cost"]
        return replace(cls(**saved), accuracy=Report(**accuracy), cost=cost and FixCost(**cost))


class Run(NamedTuple):
    """A row of results, and the model that gave it."""

    row: Row
    model: ModelLike | None  # kept until it has been timed


def train_and_score(problem: Problem, method: Method) -> Run:
    """Train and evaluate a method on each fold. An error becomes the row's `failure`."""
    seed, window = problem.seed, problem.design.window
    row = Row(problem.site, method.name, seed, problem.data_hash, problem.split, cpu_name())
    first, outcomes, training_costs = None, [], []
    try:
        for survey, test in problem.pairs():
            if first is None:
                _warm_up(method, survey)
            model, seconds, peak = _measure_training(method, survey, seed)
            first = first or model
            outcomes.append(Outcomes.of(model, test, window))
            training_costs.append((seconds, peak, model.size))
        accuracy = Report.of(Outcomes.pooled(outcomes), window)
    except Exception as error:  # a user's estimator may raise anything
        return Run(row.failed(error), None)
    seconds, peak_bytes, size = np.mean(training_costs, axis=0).tolist()
    row = replace(row, training_seconds=seconds, peak_memory_bytes=round(peak_bytes))
    return Run(replace(row, accuracy=accuracy, model_bytes=round(size)), first)


def cross_validate(problem: Problem, method: Method) -> Report:
    """Return a method's accuracy over all folds, without measuring any cost."""
    window = problem.design.window
    if isinstance(problem.test, Survey) and isinstance(method.kind, str):  # `evaluate` adds drift
        survey, test = next(problem.pairs())
        return evaluate(cast(Model, method.train(survey, problem.seed)), test, window)
    outcomes = [
        Outcomes.of(method.train(survey, problem.seed), test, window)
        for survey, test in problem.pairs()
    ]
    return Report.of(Outcomes.pooled(outcomes), window)


def data_hash(*surveys: Survey) -> str:
    """Return a SHA-256 hash of the scans and labels. It does not depend on the file format."""
    digest = hashlib.sha256()
    for survey in surveys:
        digest.update(repr((survey.aps, survey.degrees)).encode())
        arrays: list[Any] = [*survey.readings[:3], *(getattr(survey, name) for name in FIELDS)]
        for array in arrays:
            if array is None or array.dtype == object:
                digest.update(repr(None if array is None else array.tolist()).encode())
            else:
                digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def _measure_training(method: Method, survey: Survey, seed: int) -> tuple[ModelLike, float, int]:
    work, modules = partial(method.train, survey, seed), len(sys.modules)
    model, seconds, peak = timed_with_peak_memory(work)
    # If this run imported a library that the warm-up did not, its time is too high. Repeat it.
    if len(sys.modules) > modules and seconds < _LONG_TRAINING_SECONDS:
        return timed_with_peak_memory(work)
    return model, seconds, peak


def _warm_up(method: Method, survey: Survey) -> None:
    """Import and compile the method's code, so that the measurements do not include that."""
    with suppress(Exception):  # the method may refuse so small a survey
        method.train(survey[:: max(len(survey) // _WARM_UP_SCANS, 1)], 0)
