"""The default method: a blend of engines, chosen and calibrated on held-out scans."""

from fastloc.methods.auto.blend import choose_blend
from fastloc.methods.auto.plan import plan_members
from fastloc.methods.fitting import Fitted
from fastloc.survey.survey import Survey


def fit(
    survey: Survey, *, seed: int = 0, max_kb: float | None = None, max_us: float | None = None
) -> Fitted:
    """`max_us` bounds the estimated time of a fix, so that it gives one model on any machine."""
    return choose_blend(survey, plan_members(survey, max_kb, max_us, seed), seed)
