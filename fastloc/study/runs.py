"""One method, trained and scored on one site with one seed."""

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
    """How a study tests. `split` and `folds` apply to sites that have no test survey."""

    window: int = 1
    split: str = "auto"
    folds: int | None = None  # None holds out one part
    per_point: int | None = None

    def checked(self) -> Self:
        folds, per_point = (
            None if count is None else check_count(name, count)
            for name, count in (("folds", self.folds), ("per_point", self.per_point))
        )
        return type(self)(check_count("the window", self.window), self.split, folds, per_point)


class Method(NamedTuple):
    name: str  # as shown
    kind: Any  # the name of one of fastloc's methods, or a scikit-learn estimator
    settings: Mapping[str, Any]

    @classmethod
    def of(cls, given: Any, name: str | None = None) -> Self:
        """From "knn", from ("knn", {"k": 3}), or from an estimator."""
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
    def recipe(self) -> str:
        """Text that changes whenever the method or any of its settings does."""
        parameters = self.settings if isinstance(self.kind, str) else self.kind.get_params()
        return repr((self.name, self.kind, sorted(parameters.items())))

    def train(self, survey: Survey, seed: int) -> ModelLike:
        if isinstance(self.kind, str):
            return train(survey, self.kind, **{"seed": seed, **self.settings})
        from fastloc.study.estimators import EstimatorModel

        return EstimatorModel(self.kind, survey, seed)


class Problem(NamedTuple):
    """What every method gets alike: a site's scans, divided with one seed."""

    site: str
    seed: int
    design: Design
    survey: Survey
    test: Survey | list[splits.Split]
    data_hash: str

    @classmethod
    def of(cls, site: str, survey: Survey, test: Survey | None, design: Design, seed: int) -> Self:
        check_instance("the survey", survey, Survey, "fastloc.read")
        design, seed = design.checked(), check_seed(seed)
        if test is not None:
            if design.folds is not None or design.split != "auto":
                raise InputError("a test survey leaves nothing to split; drop it, or the split")
            check_test_survey(test, survey.aps, survey.places, survey.degrees)
            return cls(site, seed, design, survey, test, data_hash(survey, test))
        if design.folds is None:
            parts = [splits.hold_out(survey, by=design.split, seed=seed)]
        else:
            parts = splits.folds(survey, design.folds, design.split, seed)
        return cls(site, seed, design, survey, parts, data_hash(survey))

    @property
    def split(self) -> str:
        if isinstance(self.test, Survey):
            return f"a separate test survey of {len(self.test):,} scans"
        if len(self.test) == 1:
            return str(self.test[0])
        return f"{len(self.test)} folds of {splits.SCHEMES[self.test[0].by]}"

    def pairs(self) -> Iterator[tuple[Survey, Survey]]:
        """The training scans and test scans of each fold."""
        if isinstance(self.test, Survey):
            yield self._thinned(self.survey), self.test
            return
        for part in with_progress(self.test, "Folds") if len(self.test) > 1 else self.test:
            yield self._thinned(self.survey[part.train]), self.survey[part.test]

    @property
    def timed_scans(self) -> Survey:
        """The first fold's test scans, since that fold's models are the ones timed."""
        return self.test if isinstance(self.test, Survey) else self.survey[self.test[0].test]

    def _thinned(self, survey: Survey) -> Survey:
        per_point = self.design.per_point
        return survey if per_point is None else survey.sample(per_point, self.seed)


@dataclass(frozen=True)
class Row:
    """A method's results on a site, or the reason that it has none."""

    site: str
    method: str
    seed: int
    data_hash: str
    split: str
    cpu: str  # the one that trained it; `cost` names the one that timed it
    failure: str | None = None
    accuracy: Report | None = None
    training_seconds: float | None = None
    peak_memory_bytes: int | None = None
    model_bytes: int | None = None
    cost: FixCost | None = None

    def failed(self, error: Exception) -> Self:
        reason = error if isinstance(error, FastlocError) else f"{type(error).__name__}: {error}"
        return replace(self, failure=" ".join(str(reason).split()))

    def as_dict(self) -> dict[str, Any]:
        return vars(self) | {
            "accuracy": self.accuracy and self.accuracy.as_dict(),
            "cost": self.cost and dict(vars(self.cost)),
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        accuracy, cost = saved["accuracy"], saved["cost"]
        return replace(cls(**saved), accuracy=Report(**accuracy), cost=cost and FixCost(**cost))


class Run(NamedTuple):
    row: Row
    model: ModelLike | None  # kept until it has been timed


def train_and_score(problem: Problem, method: Method) -> Run:
    seed, window = problem.seed, problem.design.window
    row = Row(problem.site, method.name, seed, problem.data_hash, problem.split, cpu_name())
    first, outcomes, expenses = None, [], []
    try:
        for survey, test in problem.pairs():
            if first is None:
                _warm_up(method, survey)
            model, seconds, peak = _measure_training(method, survey, seed)
            first = first or model
            outcomes.append(Outcomes.of(model, test, window))
            expenses.append((seconds, peak, model.size))
        accuracy = Report.of(Outcomes.pooled(outcomes), window)
    except Exception as error:  # a user's estimator may raise anything
        return Run(row.failed(error), None)
    seconds, peak_bytes, size = np.mean(expenses, axis=0).tolist()
    row = replace(row, training_seconds=seconds, peak_memory_bytes=round(peak_bytes))
    return Run(replace(row, accuracy=accuracy, model_bytes=round(size)), first)


def cross_validate(problem: Problem, method: Method) -> Report:
    """A method's accuracy alone, over the problem's folds."""
    window = problem.design.window
    if isinstance(problem.test, Survey) and isinstance(method.kind, str):  # with drift, then
        survey, test = next(problem.pairs())
        return evaluate(cast(Model, method.train(survey, problem.seed)), test, window)
    outcomes = [
        Outcomes.of(method.train(survey, problem.seed), test, window)
        for survey, test in problem.pairs()
    ]
    return Report.of(Outcomes.pooled(outcomes), window)


def data_hash(*surveys: Survey) -> str:
    """A SHA-256 of the scans and their labels, whatever kind of file held them."""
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
    # The whole survey can take a path, and so load a library, that the warm-up did not.
    if len(sys.modules) > modules and seconds < _LONG_TRAINING_SECONDS:
        return timed_with_peak_memory(work)
    return model, seconds, peak


def _warm_up(method: Method, survey: Survey) -> None:
    """Load and compile the method's code, so that its training time and memory leave that out."""
    with suppress(Exception):  # so few scans may not suit it
        method.train(survey[:: max(len(survey) // _WARM_UP_SCANS, 1)], 0)
