"""The default method: a net lists a few regions, and two radio maps rescore them."""

import math
from functools import cache

from fastloc.base.checks import check_positive
from fastloc.methods.auto.ensemble import Ensemble
from fastloc.methods.auto.plan import choose_shape, estimated_microseconds
from fastloc.methods.auto.settings import Settings
from fastloc.methods.calibration import fit_calibrated
from fastloc.methods.calibration.patches import novelty_bytes
from fastloc.methods.fitting import Fitted
from fastloc.survey.survey import Survey

_PILOT_EFFORT = 0.35  # a pilot only calibrates, and a slightly worse one errs on the safe side


def fit(
    survey: Survey,
    *,
    seed: int = 0,
    max_kb: float | None = None,
    max_us: float | None = None,
    reserved_bytes: int = 0,
) -> Fitted:
    """`max_us` bounds the estimated time of a fix, so that it gives one model on any machine."""
    if max_us is not None:
        check_positive("max_us", max_us)
    settings = Settings()

    @cache
    def novelty(budget_kb: float) -> int:
        return novelty_bytes(survey, 1024 * budget_kb - reserved_bytes)

    shape = choose_shape(survey, max_kb, max_us, settings, lambda kb: reserved_bytes + novelty(kb))

    def fit_ensemble(part: Survey) -> Fitted:
        return Ensemble(part, shape, settings).fit(seed, 1.0 if part is survey else _PILOT_EFFORT)

    fitted = fit_calibrated(survey, fit_ensemble, seed, novelty(max_kb or math.inf))
    time = {"estimated time": f"{estimated_microseconds(survey, shape):.2f} µs"}
    return Fitted(fitted.steps, {**fitted.facts, **time})
