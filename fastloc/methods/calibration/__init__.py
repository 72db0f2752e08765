"""Calibrate `known`, the confidence and the radius of a model on held-out scans."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from fastloc.base.errors import UnsuitableError
from fastloc.base.progress import with_progress
from fastloc.methods.calibration import settings
from fastloc.methods.calibration.curves import calibrate
from fastloc.methods.calibration.holdout import Results, Trial, Variant
from fastloc.methods.calibration.patches import fit_novelty
from fastloc.methods.fitting import Fitted
from fastloc.methods.preparation.traits import typical_aps
from fastloc.survey.splits import Split, describe, validation_folds
from fastloc.survey.survey import Survey

_FAIR_SHARE = 0.7  # a held-out error below this share of the error in use would mislead alone


def fit_calibrated(
    survey: Survey,
    fit: Callable[[Survey], Fitted],
    seed: int,
    max_novelty_bytes: float = settings.NOVELTY_BYTES,
) -> Fitted:
    """Fit on the whole survey, and calibrate with pilot models that were fitted on parts of it.

    `fit` returns steps that end in a decision. A novelty step of at most `max_novelty_bytes` and
    a calibration step are added to them.
    """
    random = np.random.default_rng(seed)

    def fit_with_novelty(part: Survey) -> Fitted:
        fitted = fit(part)
        return Fitted([*fitted.steps, fit_novelty(part, max_novelty_bytes)], fitted.facts)

    splits = []
    with suppress(UnsuitableError):
        splits = [each for each in validation_folds(survey, seed) if _shares_aps(survey, each)]
    runs = []
    for split in with_progress(splits, "Trying on held-out scans"):
        trial = Trial(survey, split, random)
        runs.append(trial.run(fit_with_novelty(trial.train).steps))
    fitted = fit_with_novelty(survey)
    if runs:
        results = Results.join(runs)
        facts = {"held out": describe(splits), **_scores(results.of(Variant.PLAIN))}
    else:  # perturbed training scans can set the scales, but a score from them would mislead
        rows = np.arange(len(survey))
        results = Trial(survey, Split(rows, rows, "shuffled"), random).run(fitted.steps)
        facts = {"held out": "nothing, as the survey is too small"}
    calibration = calibrate(results, typical_aps(survey), splits[0].by if splits else None)
    return Fitted([*fitted.steps, calibration], {**fitted.facts, **facts})


def _shares_aps(survey: Survey, split: Split) -> bool:
    train, test = (survey.readings.take(rows).columns for rows in (split.train, split.test))
    return bool(np.bincount(train, minlength=len(survey.aps))[test].any())


def _scores(results: Results) -> dict[str, str]:
    placed = ~np.isnan(results.error)
    errors, in_use = results.error[placed], results.error_in_use[placed]
    wrong_zones = results.mislabelled[results.has_zone]
    scores = {"held-out error": f"{errors.mean():.2f} m"} if len(errors) else {}
    if errors.sum() < _FAIR_SHARE * in_use.sum():  # the scans were taken on the training points
        scores["error between points"] = f"about {in_use.mean():.1f} m"
    if len(wrong_zones):
        scores["held-out zones right"] = f"{1 - wrong_zones.mean():.1%}"
    return scores
