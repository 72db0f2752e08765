"""Choosing, on held-out scans, which members to blend."""

from collections.abc import Sequence
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from fastloc.base.arrays import Doubles
from fastloc.base.progress import with_progress
from fastloc.compiler.steps import Decide
from fastloc.compiler.writer import Step
from fastloc.methods.auto.member import Member
from fastloc.methods.auto.plan import Plan
from fastloc.methods.calibration import held_out_facts
from fastloc.methods.calibration.curves import calibrate
from fastloc.methods.calibration.holdout import Results, plan_trials
from fastloc.methods.fitting import Fitted
from fastloc.methods.preparation.traits import richness
from fastloc.survey.survey import Survey

_LEAST_GAIN = 0.015
_STANDARD_ERRORS = 2.0
_SHARP_FOCUS = 2.5  # suits a survey so dense that some scan of it is nearly always a close match


class Blend(NamedTuple):
    weights: dict[int, float]  # of each member that runs, by its number
    focus: float = 1.0

    def steps(self, members: Sequence[Member]) -> list[Step]:
        each = (members[at].steps(weight, self.focus) for at, weight in self.weights.items())
        return [*chain.from_iterable(each), Decide("median")]

    def describe(self, members: Sequence[Member]) -> list[str]:
        total, manner = sum(self.weights.values()), ", sharpened" * (self.focus > 1)
        return [
            f"{members[at].description}{manner}, {weight / total:.0%}"
            for at, weight in self.weights.items()
            if weight
        ]


def choose_blend(survey: Survey, plan: Plan, seed: int) -> Fitted:
    """All the members together, unless held-out scans clearly favour another blend."""
    trials, held_out = plan_trials(survey, seed)
    blends, runs = _blends(plan), []
    for trial in with_progress(trials, "Trying on held-out scans"):
        pilots = [recipe.train(trial.train) for recipe in plan.recipes]
        runs.append([trial.run(blend.steps(pilots)) for blend in blends])
    results = [Results.join(parts) for parts in zip(*runs, strict=True)]
    best = int(np.argmax([0, *(_proven_gain(results[0], rival) for rival in results[1:])]))

    members, blend = [recipe.member for recipe in plan.recipes], blends[best]
    trust = calibrate(results[best], members[max(blend.weights)].oddness, richness(survey))
    facts = {
        "chose": blend.describe(members),
        **held_out_facts(results[best], held_out),
        "estimated time": f"{sum(members[at].microseconds for at in blend.weights):.2f} µs",
    }
    return Fitted([*blend.steps(members), trust], facts)


def _blends(plan: Plan) -> list[Blend]:
    """Every choice of members that fits the budget, the fullest first.

    A member that guards runs even without weight, to tell whether a scan is known.
    """
    members = [recipe.member for recipe in plan.recipes]
    choices = [
        {at: weight for at, weight in enumerate(weights) if weight or members[at].guards}
        for weights in product(*((member.weight, 0.0) for member in members))
        if any(weights)
    ]
    spare = [plan.budget.less(*(plan.recipes[at].cost for at in choice)) for choice in choices]
    fullest, *others = (each for each, left in zip(choices, spare, strict=True) if min(left) >= 0)
    return [Blend(fullest), Blend(fullest, _SHARP_FOCUS), *map(Blend, others)]


def _proven_gain(default: Results, rival: Results) -> float:
    """The share of the loss that the rival removes, less a margin for luck."""
    gains = _losses(default, default) - _losses(rival, default)
    place = np.unique(default.place, return_inverse=True)[1]
    luck = np.linalg.norm(np.bincount(place, gains - gains.mean())) / len(gains)
    return float(gains.mean() - _STANDARD_ERRORS * luck - _LEAST_GAIN)


def _losses(results: Results, default: Results) -> Doubles:
    """Distance and wrong labels, each in units of the default's mean."""
    usual = np.nan_to_num(default.error)
    errors = np.where(np.isnan(results.error), 2 * usual, results.error) * (usual > 0)
    wrong = results.mislabelled / (default.mislabelled.mean() + 0.1)
    losses: Doubles = errors / (usual.mean() + 0.01) + wrong
    return losses
