"""Try models on held-out scans, both as they are and as they might be heard later."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial import KDTree

from fastloc.base.arrays import Bools, Doubles, Floats, Indices, SparseRows
from fastloc.compiler.image import assemble
from fastloc.compiler.steps import Calibration
from fastloc.compiler.writer import Step
from fastloc.methods.calibration import settings
from fastloc.methods.fitting import trace
from fastloc.methods.preparation.augmentation import perturb
from fastloc.methods.preparation.cleaning import heard_aps
from fastloc.methods.preparation.traits import level_range
from fastloc.model import Model
from fastloc.survey import fields
from fastloc.survey.metrics import position_errors
from fastloc.survey.splits import Split
from fastloc.survey.survey import Survey

_MAX_SCANS = 3000
_WINDOW = 5
_SAME_POINT_METRES = 0.01
_FLOOR_METRES = 50.0


class Variant(IntEnum):
    """How a held-out scan was tried."""

    PLAIN = 0
    ANOTHER_DAY = 1
    AGED = 2
    WEAK_PHONE = 3
    WINDOW = 4


class Results(NamedTuple):
    """A row for each scan or window that heard an AP. Without coordinates, metres are NaN."""

    terms: Floats  # (rows, terms), as the calibration step weighs them
    variant: Indices
    error: Doubles
    error_in_use: Doubles  # what the error would be in a model of the whole survey
    gap: Doubles  # to the nearest training point
    mislabelled: Bools  # the zone, floor or building is wrong
    has_zone: Bools

    def of(self, *variants: Variant) -> Self:
        """Return the rows of these variants."""
        rows = np.isin(self.variant, variants)
        return type(self)._make(column[rows] for column in self)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))


class Trial:
    """One split of a survey: the scans for a pilot model, and those to try it on."""

    def __init__(self, survey: Survey, split: Split, random: np.random.Generator) -> None:
        train = survey[split.train]
        self.train = train.with_aps([train.aps[ap] for ap in heard_aps(train)])
        # Stretches of scans stay together, so that they still make windows.
        stretch = np.arange(len(split.test)) // (2 * _WINDOW)
        turn = random.permutation(stretch[-1] + 1)[stretch]
        self._test = test = survey[split.test[turn < _MAX_SCANS // (2 * _WINDOW)]]
        self._variants = {
            Variant.PLAIN: test,
            Variant.ANOTHER_DAY: test.replace(
                rss=perturb(test.readings, settings.ANOTHER_DAY, random)
            ),
            Variant.AGED: test.replace(rss=perturb(test.readings, settings.AGED, random)),
            Variant.WEAK_PHONE: test.replace(rss=_weakened(test.readings)),
        }
        if len(test.windows(_WINDOW)[0]) < 0.9 * len(test):  # scans come in runs
            self._variants[Variant.WINDOW] = test
        self._gap, self._spacing = _gaps(self.train, test)
        self._leaves_gaps = split.by == "points"

    def run(self, steps: Sequence[Step]) -> Results:
        """Try the steps of a model that was fitted on `train`."""
        model = Model(assemble([*steps, Calibration()], self.train, {}))
        return Results.join([self._score(model, variant) for variant in self._variants])

    def _score(self, model: Model, variant: Variant) -> Results:
        window = _WINDOW if variant is Variant.WINDOW else 1
        fixes, _, terms = trace(model, self._variants[variant], window)
        firsts = self._test.windows(window)[0]
        truth, gap = self._test if window == 1 else self._test[firsts], self._gap[firsts]
        error, mislabelled = np.full(len(truth), np.nan), np.zeros(len(truth), bool)
        if fixes.position is not None:
            error = position_errors(truth, fixes.position)
        for name in ("zone", "floor", "building"):
            if (label := getattr(truth, name)) is not None:
                mislabelled |= ~fields.is_missing(label) & (label != getattr(fixes, name))
        in_use, variants = self._in_use(error, gap), np.full(len(truth), variant)
        columns = terms, variants, error, in_use, gap, mislabelled, truth.has_zone
        return Results._make(column[fixes.matched_aps > 0] for column in columns)

    def _in_use(self, error: Doubles, gap: Doubles) -> Doubles:
        """A user stands nearer to a point than a held-out point lies, but not right on one."""
        if self._leaves_gaps:
            return np.sqrt(np.maximum(error**2 - gap**2, (settings.MIN_ERROR_SHARE * error) ** 2))
        if np.mean(gap > _SAME_POINT_METRES) < 0.1:
            return np.hypot(error, settings.REACH_OF_A_POINT * self._spacing)
        return error


def _weakened(readings: SparseRows) -> SparseRows:
    """Lower every level, and drop those that fall below what the survey's phone could hear."""
    levels = readings.values - np.float32(settings.WEAK_PHONE_DB)
    return readings._replace(values=levels).keep(levels >= level_range(readings)[0])


def _gaps(train: Survey, test: Survey) -> tuple[Doubles, float]:
    """Return each test scan's distance to the nearest training point, and the points' spacing."""
    gaps = np.full(len(test), np.nan)
    if train.position is None or test.position is None:
        return gaps, 0.0
    places = train.places
    assert places.position is not None

    def metres(position: Doubles, floor: Doubles | None) -> Doubles:
        height = np.zeros(len(position)) if floor is None else _FLOOR_METRES * np.nan_to_num(floor)
        return np.column_stack([train.frame.to_metres(position), height])[~np.isnan(position[:, 0])]

    tree = KDTree(points := np.unique(metres(places.position, places.floor), axis=0))
    gaps[test.has_position] = tree.query(metres(test.position, test.floor))[0]
    spacings = tree.query(points, 2)[0][:, 1]
    spacings = spacings[spacings < _FLOOR_METRES]
    return gaps, float(np.median(spacings)) if len(spacings) else settings.LONE_POINT_METRES
