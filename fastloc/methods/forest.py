"""Our best model of trees alone, with a cost that hardly depends on the site's size."""

from functools import partial

from fastloc.compiler.trust import Term
from fastloc.methods.auto.blend import choose_blend
from fastloc.methods.auto.plan import Recipe
from fastloc.methods.auto.trees import forest, rows_for
from fastloc.methods.fitting import Fitted, require_between
from fastloc.survey.survey import Survey


def fit(survey: Survey, *, seed: int = 0, trees: int = 16) -> Fitted:
    require_between(1, 1024, trees=trees)
    train = partial(forest, trees=trees, rows=rows_for(survey), seed=seed)
    return choose_blend(survey, [Recipe(train(survey), train, 1.0, Term.SPREAD)], seed)
