"""Calibrate `known`, the confidence and the radius of a model on held-out scans."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from fastloc.base.progress import with_progress
from fastloc.compiler.steps import Term
from fastloc.compiler.writer import Step
from fastloc.methods.calibration.curves import calibrate
from fastloc.methods.calibration.holdout import NOTHING_HELD_OUT, Results, plan_trials
from fastloc.methods.fitting import Fitted
from fastloc.methods.preparation.traits import richness
from fastloc.survey.survey import Survey


def fit_calibrated(
    survey: Survey,
    fit: Callable[[Survey], Fitted],
    novelty: Mapping[Term, float],
    seed: int,
) -> Fitted:
    """Fit on the whole survey, and calibrate with models that were fitted on parts of it.

    `novelty` weighs the evidence into a score that rises for a scan from outside the survey.
    """
    trials, held_out = plan_trials(survey, seed)
    trials_with_progress = with_progress(trials, "Trying on held-out scans")
    results = Results.join([trial.run(fit(trial.train).steps) for trial in trials_with_progress])
    fitted = fit(survey)
    steps: Sequence[Step] = [*fitted.steps, calibrate(results, novelty, richness(survey))]
    return Fitted(steps, {**fitted.facts, **held_out_facts(results, held_out)})


def held_out_facts(results: Results, held_out: str) -> dict[str, str]:
    """Say what was held out, and how the model did on it. Training scans give no score."""
    scores = {"held out": held_out}
    if held_out == NOTHING_HELD_OUT:
        return scores
    errors = results.error[results.is_plain & ~np.isnan(results.error)]
    wrong_zones = results.mislabelled[results.is_plain & results.has_zone]
    if len(errors):
        scores["held-out error"] = f"{errors.mean():.2f} m"
    if len(wrong_zones):
        scores["held-out zones right"] = f"{1 - wrong_zones.mean():.1%}"
    return scores
