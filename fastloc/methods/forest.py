"""A forest of randomised trees. The time of a fix hardly depends on the size of the site."""

from functools import partial
from math import inf

from fastloc.base.checks import check_count
from fastloc.methods.auto.blend import choose_blend
from fastloc.methods.auto.member import Cost
from fastloc.methods.auto.plan import Plan, Recipe
from fastloc.methods.auto.trees import forest, rows_for
from fastloc.methods.fitting import Fitted
from fastloc.survey.survey import Survey


def fit(survey: Survey, *, seed: int = 0, trees: int = 12) -> Fitted:
    """Grow `trees` trees on augmented scans, and calibrate them as `auto` does."""
    check_count("trees", trees, most=1024)
    train = partial(forest, trees=trees, rows=rows_for(survey), seed=seed)
    recipe = Recipe(train(survey), train, Cost(0, 0))
    return choose_blend(survey, Plan([recipe], Cost(inf, inf)), seed)
