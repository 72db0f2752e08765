"""Trying models on held-out scans, both as they are and as another device might hear them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial import KDTree

from fastloc.base.arrays import Bools, Doubles, Floats, Indices
from fastloc.base.errors import UnsuitableError
from fastloc.compiler.image import assemble
from fastloc.compiler.steps import Calibration, Term
from fastloc.compiler.writer import Step
from fastloc.methods.fitting import trace
from fastloc.methods.preparation.augmentation import Perturbation, perturb
from fastloc.model import Model
from fastloc.survey import fields
from fastloc.survey.metrics import position_errors
from fastloc.survey.splits import describe, validation_folds
from fastloc.survey.survey import Survey

NOTHING_HELD_OUT = "nothing, as the survey is too small"

_ANOTHER_DAY = Perturbation(lost=0.3, offset=3.0, gain=0.05, noise=2.0, sensitivity_limit=0.0)
_MOST_SCANS = 3000
_WINDOW = 5
_REACH_OF_A_POINT = 0.56  # of a square grid's spacing: 90% of the floor is this near a point


class Results(NamedTuple):
    """A row for each scan or window that heard an AP."""

    terms: Floats  # (rows, kinds), as the trust step weighs them
    error: Doubles  # metres; NaN where either side has no coordinates
    mislabelled: Bools  # the zone, floor or building is wrong
    has_zone: Bools
    disturbed: Bools
    place: Indices
    blind_spot: Doubles  # metres of error that the trial could not show

    @property
    def is_single(self) -> Bools:
        single: Bools = self.terms[:, Term.SCANS] <= 1
        return single

    @property
    def is_plain(self) -> Bools:
        return self.is_single & ~self.disturbed

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))


class Trial(NamedTuple):
    train: Survey
    test: Survey
    disturbed: Survey
    place: Indices  # of each test scan, in the whole survey
    blind_spot: float

    def run(self, steps: Sequence[Step]) -> Results:
        model = Model(assemble([*steps, Calibration()], self.train, {}))
        parts = [self._score(model, self.test, 1), self._score(model, self.disturbed, 1)]
        if len(self.test.windows(_WINDOW)[0]) < 0.9 * len(self.test):  # scans come in runs
            parts.append(self._score(model, self.test, _WINDOW))
        return Results.join(parts)

    def _score(self, model: Model, scans: Survey, window: int) -> Results:
        fixes, _, terms = trace(model, scans, window)
        firsts = scans.windows(window)[0]
        truth = scans[firsts]
        error, mislabelled = np.full(len(truth), np.nan), np.zeros(len(truth), bool)
        if fixes.position is not None:
            error = position_errors(truth, fixes.position)
        for name in ("zone", "floor", "building"):
            if (label := getattr(truth, name)) is not None:
                mislabelled |= ~fields.is_missing(label) & (label != getattr(fixes, name))
        disturbed = np.full(len(truth), scans is self.disturbed)
        place, blind_spot = self.place[firsts], np.full(len(truth), self.blind_spot)
        columns = terms, error, mislabelled, truth.has_zone, disturbed, place, blind_spot
        return Results._make(column[fixes.matched_aps > 0] for column in columns)


def _blind_spot(train: Survey, test: Survey) -> float:
    """Scans held out at trained points cannot show the error of a user who stands between them."""
    if train.position is None or test.position is None:
        return 0.0
    points = np.unique(train.frame.to_metres(train.position[train.has_position])[:, :2], axis=0)
    tested = train.frame.to_metres(test.position[test.has_position])[:, :2]
    tree = KDTree(points)
    if len(points) < 2 or np.mean(tree.query(tested)[0] > 0.01) > 0.1:
        return 0.0
    return _REACH_OF_A_POINT * float(np.median(tree.query(points, 2)[0][:, 1]))


def plan_trials(survey: Survey, seed: int) -> tuple[list[Trial], str]:
    """As few folds as test enough of the survey, and what they hold out."""
    random = np.random.default_rng(seed)

    def trial(train: Survey, rows: Indices) -> Trial:
        # Stretches of scans stay together, so that they still make windows.
        stretch = np.arange(len(rows)) // (2 * _WINDOW)
        turn = random.permutation(stretch[-1] + 1)[stretch]
        rows = rows[turn < _MOST_SCANS // (2 * _WINDOW)]
        test = survey[rows]
        disturbed = test.replace(rss=perturb(test.readings, _ANOTHER_DAY, random))
        return Trial(train, test, disturbed, survey.place_index[rows], _blind_spot(train, test))

    try:
        splits = validation_folds(survey, seed)
    except UnsuitableError:
        return [trial(survey, np.arange(len(survey)))], NOTHING_HELD_OUT
    return [trial(survey[split.train], split.test) for split in splits], describe(splits)
