"""Calibrate `known`, the confidence and the radius of a model on held-out scans."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from fastloc.base.progress import with_progress
from fastloc.compiler.steps import Term
from fastloc.compiler.writer import Step
from fastloc.methods.calibration.curves import calibrate
from fastloc.methods.calibration.holdout import Results, plan_trials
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
    return Fitted(steps, {**fitted.facts, "held out": held_out, **held_out_scores(results)})


def held_out_scores(results: Results) -> dict[str, str]:
    errors = results.error[results.is_plain & ~np.isnan(results.error)]
    wrong_zones = results.mislabelled[results.is_plain & results.has_zone]
    scores = {"held-out error": f"{errors.mean():.2f} m"} if len(errors) else {}
    if len(wrong_zones):
        scores["held-out zones right"] = f"{1 - wrong_zones.mean():.1%}"
    return scores
