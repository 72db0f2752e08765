"""A small net that learns from varied scans which place they came from."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fastloc.compiler.records import PLACE, TILE
from fastloc.compiler.steps import (
    SECTORS,
    ClassifierNet,
    DenseLayer,
    FeatureRule,
    Features,
    HeadingFeatures,
    Term,
    TopK,
)
from fastloc.compiler.writer import Step
from fastloc.learn.softmax_net import INPUT_LENGTH, fit_softmax_net
from fastloc.methods.auto.member import Cost, Member
from fastloc.methods.fitting import features_of
from fastloc.methods.preparation.augmentation import Perturbation, augment
from fastloc.methods.preparation.cells import Cells
from fastloc.methods.preparation.traits import (
    candidates,
    cubed_levels,
    has_headings,
    overhead_microseconds,
    richness,
    typical_aps,
)
from fastloc.survey.survey import Survey

_PERTURBATION = Perturbation(lost=0.5, offset=3.5, gain=0.05, noise=2.0, sensitivity_limit=0.25)
_REACH = 0.6  # of each target, in spacings between places
_SHARPNESS = 1.3
_EPOCHS = 3
_ODDNESS = {Term.BEST_COST: 0.5, Term.SPREAD: 1.0, Term.HEARD: -1.0}
_RECORD_BYTES = 1024


class Shape(NamedTuple):
    hidden: tuple[int, ...]
    places: int
    lessons: int  # scans seen in training

    def cost(self, survey: Survey) -> Cost:
        outputs = -(-self.places // TILE) * TILE
        inner = sum(ins * outs for ins, outs in pairwise((*self.hidden, outputs)))
        size = (len(survey.aps) + SECTORS) * self.hidden[0] + inner + _RECORD_BYTES
        size += 8 * (sum(self.hidden) + outputs) + PLACE.itemsize * self.places
        products = typical_aps(survey) * self.hidden[0] + inner / 2  # half the units are silent
        return Cost(size, overhead_microseconds(survey) + products / 32_000)


def net(survey: Survey, *, shape: Shape, seed: int) -> Member:
    cells, random = Cells.of(survey, shape.places), np.random.default_rng(seed)
    boldness = 0.3 + 0.7 * richness(survey)
    disturbance = Perturbation(*(boldness * amount for amount in _PERTURBATION))
    variants = augment(survey, cells, shape.lessons // _EPOCHS, disturbance, random)
    features = _features(survey, variants.scans[:1000])
    inputs = features_of(variants.scans, features)
    targets = variants.places @ cells.smoother(_REACH)
    *hidden, last = fit_softmax_net(inputs, targets, shape.hidden, _EPOCHS, random)
    layers = [
        *(DenseLayer(*each, "relu", int8=True) for each in hidden),
        DenseLayer(*last, int8=True),
    ]

    def steps(weight: float, focus: float) -> list[Step]:
        top_k = TopK(cells.places, candidates(survey), "softmax", _SHARPNESS * focus, weight)
        return [features, ClassifierNet(layers, top_k)]

    description = f"net of {' and '.join(map(str, shape.hidden))} units over {len(cells):,} places"
    microseconds = shape.cost(survey).microseconds
    return Member(description, steps, microseconds, _ODDNESS, weight=boldness)


def _features(survey: Survey, sample: Survey) -> Features:
    """Levels scaled so that the sample's have the length that the learner expects."""
    levels = cubed_levels(survey)
    plain = features_of(sample, Features(len(survey.aps), [levels]))
    growth = INPUT_LENGTH * (plain.height / np.square(plain.values, dtype=float).sum()) ** 0.5
    scale = levels.scale * growth ** (1 / (levels.power * (1 - levels.normalisation_exponent)))
    rules: list[FeatureRule] = [replace(levels, scale=scale)]
    return Features(len(survey.aps), rules + [HeadingFeatures(one_hot=True)] * has_headings(survey))
