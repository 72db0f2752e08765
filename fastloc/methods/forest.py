"""Our best model of trees alone, with a cost that hardly depends on the site's size."""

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
    check_count("trees", trees, most=1024)
    train = partial(forest, trees=trees, rows=rows_for(survey), seed=seed)
    recipe = Recipe(train(survey), train, Cost(0, 0))
    return choose_blend(survey, Plan([recipe], Cost(inf, inf)), seed)
