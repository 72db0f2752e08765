"""A run: one method, trained and evaluated on one site with one seed."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from fastloc.base.arrays import Indices
from fastloc.base.errors import FastlocError
from fastloc.model import Model
from fastloc.study.accuracy.evaluation import Report
from fastloc.study.accuracy.outcomes import (
    ModelLike,
    Outcomes,
    is_given,
    match_spelling,
)
from fastloc.study.cost.emulation import MAX_MODEL_BYTES, ChipCost, emulated_cost
from fastloc.study.cost.fix_cost import BatteryUse, FixCost
from fastloc.study.cost.machine import cpu_name, timed_with_peak_memory
from fastloc.study.external.sources import own_line
from fastloc.study.method import Method
from fastloc.study.problem import Problem
from fastloc.survey.groups import independent_groups
from fastloc.survey.survey import Survey

_WARM_UP_SCANS = 200
_LONG_TRAINING_SECONDS = 60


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
        where = f" ({line})" if (line := own_line(error)) else ""
        return replace(self, failure=" ".join(f"{reason}{where}".split()))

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
