"""Choosing, on held-out scans, which members to blend."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from fastloc.base.arrays import Doubles
from fastloc.base.progress import track
from fastloc.compiler.decide import Decide
from fastloc.compiler.writer import Step
from fastloc.methods.auto.calibration import calibrate
from fastloc.methods.auto.member import Member
from fastloc.methods.auto.plan import Recipe
from fastloc.methods.auto.trials import Results, plan_trials
from fastloc.methods.fitting import Fitted
from fastloc.survey.survey import Survey

Weights = tuple[float, ...]

_LEAST_GAIN = 0.02
_STANDARD_ERRORS = 2.0


def choose_blend(survey: Survey, recipes: Sequence[Recipe], seed: int) -> Fitted:
    """All the members together, unless held-out scans clearly favour some of them alone."""
    trials, held_out = plan_trials(survey, seed)
    blends = [each for each in product(*((r.weight, 0.0) for r in recipes)) if any(each)]
    runs = []
    for trial in track(trials, "Trying on held-out scans"):
        members = [recipe.train(trial.train) for recipe in recipes]
        runs.append([trial.run(_steps(members, weights)) for weights in blends])
    results = [Results.join(parts) for parts in zip(*runs, strict=True)]
    best = int(np.argmax([_proven_gain(results[0], each) for each in results]))

    members, weights = [recipe.member for recipe in recipes], blends[best]
    trust = calibrate(results[best], recipes[-1].oddness)
    facts = {
        "chose": [
            f"{member.description}, {weight / sum(weights):.0%}"
            for member, weight in zip(members, weights, strict=True)
            if weight
        ],
        "held out": held_out,
        **_scores(results[best]),
    }
    return Fitted([*_steps(members, weights), trust], facts)


def _steps(members: Sequence[Member], weights: Weights) -> list[Step]:
    """The last member runs even without weight, because it tells whether a scan is known."""
    running = [at for at, weight in enumerate(weights) if weight or at == len(weights) - 1]
    return [*(step for at in running for step in members[at].steps(weights[at])), Decide("median")]


def _proven_gain(default: Results, rival: Results) -> float:
    """The share of the loss that the rival removes, less a margin for luck."""
    gains = _losses(default, default) - _losses(rival, default)
    place = np.unique(default.place, return_inverse=True)[1]
    luck = np.linalg.norm(np.bincount(place, gains - gains.mean())) / len(gains)
    return float(gains.mean() - _STANDARD_ERRORS * luck - _LEAST_GAIN * (rival is not default))


def _losses(results: Results, default: Results) -> Doubles:
    """Distance and wrong labels, each in units of the default's mean."""
    usual = np.nan_to_num(default.error)
    errors = np.where(np.isnan(results.error), 2 * usual, results.error) * (usual > 0)
    wrong = results.mislabelled / (default.mislabelled.mean() + 0.1)
    losses: Doubles = errors / (usual.mean() + 0.01) + wrong
    return losses


def _scores(results: Results) -> dict[str, str]:
    plain = ~results.disturbed
    errors = results.error[plain & ~np.isnan(results.error)]
    scores = {"held-out error": f"{errors.mean():.2f} m"} if len(errors) else {}
    if results.has_zone.any():
        scores["held-out zones right"] = (
            f"{1 - results.mislabelled[plain & results.has_zone].mean():.1%}"
        )
    return scores
