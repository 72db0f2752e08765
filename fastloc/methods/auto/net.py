"""A small net that learns from varied scans which place they came from."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fastloc.compiler.choice import Choice
from fastloc.compiler.features import SECTORS, Features, Heading, Rule
from fastloc.compiler.layout import ARRAYS, TILE
from fastloc.compiler.net import ClassifierNet, Layer
from fastloc.compiler.writer import Step
from fastloc.learn.softmax_net import fit_softmax_net
from fastloc.methods.auto.layout import Layout
from fastloc.methods.auto.member import (
    Cost,
    Member,
    candidates,
    has_headings,
    steady_levels,
    typical_aps,
)
from fastloc.methods.auto.variation import Disturbance, vary
from fastloc.methods.fitting import features_of
from fastloc.survey.survey import Survey

_DISTURBANCE = Disturbance(lost=0.5, offset=5.0, gain=0.1, noise=3.0, deafness=0.25)
_REACH = 0.45
_SHARPNESS = 1.3
_EPOCHS = 3
_INPUT_NORM = 2.0


class Shape(NamedTuple):
    hidden: tuple[int, ...]
    places: int
    lessons: int  # scans seen in training

    def cost(self, survey: Survey) -> Cost:
        outputs = -(-self.places // TILE) * TILE
        inner = sum(ins * outs for ins, outs in pairwise((*self.hidden, outputs)))
        size = (len(survey.aps) + SECTORS) * self.hidden[0] + inner
        size += 8 * (sum(self.hidden) + outputs) + ARRAYS["places"].itemsize * self.places + 1024
        products = typical_aps(survey) * self.hidden[0] + inner / 2  # half the units are silent
        return Cost(size, 0.3 + products / 20_000 + 0.0002 * outputs)


def net(survey: Survey, *, shape: Shape, seed: int) -> Member:
    layout, random = Layout.of(survey, shape.places), np.random.default_rng(seed)
    variants = vary(survey, layout, shape.lessons // _EPOCHS, _DISTURBANCE, random)
    levels = replace(steady_levels(survey), power=2.0)
    plain = features_of(variants.scans[:1000], Features(len(survey.aps), [levels]))
    length = np.linalg.norm(plain.values) / plain.height**0.5
    rules: list[Rule] = [replace(levels, scale=(_INPUT_NORM / length) ** 0.5)]
    features = Features(len(survey.aps), rules + [Heading(one_hot=True)] * has_headings(survey))
    inputs = features_of(variants.scans, features)
    targets = variants.places @ layout.smoother(_REACH)
    *hidden, last = fit_softmax_net(inputs, targets, shape.hidden, _EPOCHS, random)
    layers = [*(Layer(*each, "relu", int8=True) for each in hidden), Layer(*last, int8=True)]

    def steps(weight: float) -> list[Step]:
        choice = Choice(layout.places, candidates(survey), "softmax", _SHARPNESS, weight)
        return [features, ClassifierNet(layers, choice)]

    units = " and ".join(map(str, shape.hidden))
    description = f"net of {units} units over {len(layout):,} places"
    return Member(description, steps, shape.cost(survey).microseconds)
