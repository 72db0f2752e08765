"""A run: one method, trained and evaluated on one site with one seed."""

import hashlib
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from fastloc.base.arrays import Indices
from fastloc.base.checks import check_count, check_instance, check_seed
from fastloc.base.errors import FastlocError, InputError
from fastloc.base.progress import with_progress
from fastloc.model import Model
from fastloc.study.accuracy.evaluation import Report
from fastloc.study.accuracy.outcomes import (
    ModelLike,
    Outcomes,
    check_test_survey,
    is_given,
    match_spelling,
)
from fastloc.study.cost.emulation import MAX_MODEL_BYTES, ChipCost, emulated_cost
from fastloc.study.cost.fix_cost import BatteryUse, FixCost
from fastloc.study.cost.machine import cpu_name, timed_with_peak_memory
from fastloc.study.method import Method
from fastloc.survey import splits
from fastloc.survey.groups import independent_groups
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

    @property
    def test_rows(self) -> Indices:
        """The row, in its original survey, of the first scan of each tested window."""
        window = self.design.window
        if isinstance(self.test, Survey):
            return self.test.windows(window)[0]
        firsts = [part.test[self.survey[part.test].windows(window)[0]] for part in self.test]
        return np.concatenate(firsts)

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
        The training time. It is None for a trained model and for a file of predictions.
    peak_memory_bytes : int or None
        The most memory that training added to the process.
    model_bytes : int or None
        The size of the model.
    cost : FixCost or None
        The time, energy and memory of a fix.
    chips : dict of str to ChipCost
        For a fastloc model of up to 15 MB, the instructions and RAM of a fix on each of `targets`.
    battery : BatteryUse or None
        What that energy means for a device, if `compare` was told about one.
    settings : dict
        The method's settings, including its defaults.
    libraries : dict of str to str
        For a user's method, the version of each installed package that it refers to.
    code_hash : str or None
        For a user's method, a SHA-256 hash of its code and settings.
    unit_errors : dict of str to float
        The mean error in each held-out unit, such as a place or a walk, for the paired tests.
        Without coordinates, it is the fraction of wrong zones.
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
    chips: dict[str, ChipCost] = field(default_factory=dict)
    battery: BatteryUse | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    libraries: dict[str, str] = field(default_factory=dict)
    code_hash: str | None = None
    unit_errors: dict[str, float] = field(default_factory=dict)

    def failed(self, error: BaseException) -> Self:
        """Return a copy with this error as its `failure`."""
        reason = error if isinstance(error, FastlocError) else f"{type(error).__name__}: {error}"
        return replace(self, failure=" ".join(str(reason).split()))

    def as_dict(self) -> dict[str, Any]:
        """Return the row as a dict that can be written as JSON."""
        return vars(self) | {
            "accuracy": self.accuracy and self.accuracy.as_dict(),
            "cost": self.cost and dict(vars(self.cost)),
            "chips": {name: dict(vars(cost)) for name, cost in self.chips.items()},
            "battery": self.battery and dict(vars(self.battery)),
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        """Rebuild a row from the result of `as_dict`."""
        accuracy, cost = saved["accuracy"], saved["cost"]
        row = replace(cls(**saved), accuracy=Report(**accuracy), cost=cost and FixCost(**cost))
        return replace(row, chips={name: ChipCost(**each) for name, each in saved["chips"].items()})


class Run(NamedTuple):
    """A row of results, and the model that gave it."""

    row: Row
    model: ModelLike | None  # kept until it has been timed


def train_and_score(problem: Problem, method: Method, chips: Sequence[str] = ()) -> Run:
    """Train and evaluate a method on each fold. An error becomes the row's `failure`."""
    seed, window = problem.seed, problem.design.window
    row = Row(problem.site, method.name, seed, problem.data_hash, problem.split, cpu_name())
    first, outcomes, training_costs, sizes = None, [], [], []
    try:
        for survey, test in problem.pairs():
            if first is None:
                _warm_up(method, survey)
            model, seconds, peak = _measure_training(method, survey, seed)
            first = first or model
            outcomes.append(Outcomes.of(model, test, window))
            training_costs.append((seconds, peak))
            sizes.append(model.size)
        pooled = Outcomes.pooled(outcomes)
        row = replace(row, accuracy=Report.of(pooled, window))
        for chip in chips:
            if isinstance(first, Model) and first.size <= MAX_MODEL_BYTES:
                row.chips[chip] = emulated_cost(first, chip, problem.timed_scans, window)
    except (Exception, SystemExit) as error:  # a user's method may raise anything
        return Run(row.failed(error), None)
    row = replace(row, unit_errors=_unit_errors(pooled, problem.test_rows))
    if method.learns:
        seconds, peak_bytes = np.mean(training_costs, axis=0).tolist()
        row = replace(row, training_seconds=seconds, peak_memory_bytes=round(peak_bytes))
    if all(sizes):
        row = replace(row, model_bytes=round(np.array(sizes).mean()))
    return Run(row, first if method.learns or isinstance(first, Model) else None)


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


def _unit_errors(outcomes: Outcomes, test_rows: Indices) -> dict[str, float]:
    """Name each unit by its first row, so that it has the same name with every seed."""
    errors, true, given = outcomes.error, outcomes.truth.zone, outcomes.predicted.zone
    if not is_given(errors).any() and true is not None and given is not None:
        errors = np.where(is_given(true), match_spelling(true, given) != given, np.nan)
    scored, group = is_given(errors), independent_groups(outcomes.truth)
    firsts = np.full(group.max() + 1, test_rows.max())
    np.minimum.at(firsts, group, test_rows)
    totals, counts = np.bincount(group[scored], errors[scored]), np.bincount(group[scored])
    return {str(firsts[at]): float(totals[at] / counts[at]) for at in np.flatnonzero(counts)}


def _measure_training(method: Method, survey: Survey, seed: int) -> tuple[ModelLike, float, int]:
    work, modules = partial(method.train, survey, seed), len(sys.modules)
    model, seconds, peak = timed_with_peak_memory(work)
    # If this run imported a library that the warm-up did not, its time is too high. Repeat it.
    if len(sys.modules) > modules and seconds < _LONG_TRAINING_SECONDS:
        return timed_with_peak_memory(work)
    return model, seconds, peak


def _warm_up(method: Method, survey: Survey) -> None:
    """Import and compile the method's code, so that the measurements do not include that."""
    with suppress(Exception, SystemExit):  # the method may refuse so small a survey
        method.train(survey[:: max(len(survey) // _WARM_UP_SCANS, 1)], 0)
