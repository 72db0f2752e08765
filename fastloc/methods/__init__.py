"""The named methods, and `train`.

A method is a function `fit(survey, *, setting=default, ...) -> Fitted` in a module of its own. It
gets `seed` and `max_kb` if it names them. Every scan of its survey has a reading and a label.
"""

from collections.abc import Callable
from importlib import import_module
from inspect import signature
from numbers import Integral, Real
from typing import Any

import numpy as np

from fastloc import __version__
from fastloc.base.errors import InputError, UnsuitableError
from fastloc.base.limits import MAX_APS
from fastloc.base.progress import log
from fastloc.compiler.image import assemble
from fastloc.methods.fitting import Fitted, require_count
from fastloc.methods.selection import rank_aps
from fastloc.model import Model
from fastloc.survey.survey import UNLABELLED, Survey

# Each is the `fit` of the module with its name.
METHODS = (
    "auto",
    "forest",
    "boosted-c45",
    "c45",
    "bagged-c45",
    "random-forest",
    "regression-tree",
    "naive-bayes",
    "bayes-net",
    "mlp",
    "knn",
    "radar",
    "horus",
    "rice",
    "compass",
    "hybrid",
    "cascade",
)
_GIVEN_BY_TRAIN = ("survey", "seed", "max_kb")


def train(
    survey: Survey,
    method: str = "auto",
    *,
    seed: int = 0,
    max_kb: float | None = None,
    best_aps: int | None = None,
    **settings: Any,
) -> Model:
    """Train a model. `settings_of(method)` lists the settings; `max_kb` caps the model's size.

    With `best_aps`, the model knows only that many APs: those that tell most about the place.
    """
    if not isinstance(survey, Survey):
        raise InputError(f"train takes a Survey, not a {type(survey).__name__}; see fastloc.read")
    if not (isinstance(seed, Integral) and 0 <= int(seed) < 2**32):
        raise InputError(f"the seed is {seed!r}; give a whole number from 0 to 2^32 - 1")
    check_max_kb(max_kb)
    require_count(MAX_APS, best_aps=best_aps)
    survey, selection = _usable_scans(survey), {}
    if best_aps is not None:
        ranking = rank_aps(survey)[:best_aps]
        survey = _usable_scans(survey.with_aps([name for name, _ in ranking]))
        selection = {"best_aps": best_aps, "ap_ranking": ranking}
    fitted = fit(survey, method, seed=seed, max_kb=max_kb, **settings)
    note = {
        "method": method,
        "settings": settings_of(method) | settings,
        "seed": seed,
        "scans": len(survey),
        "fastloc": __version__,
        **selection,
        **fitted.facts,
    }
    model = Model(assemble(fitted.steps, survey, note))
    if max_kb is not None and model.size > max_kb * 1024:
        cure = "use fewer APs" if method == "auto" else "use smaller settings or the method auto"
        raise UnsuitableError(
            f"the {method} model takes {model.size / 1024:,.1f} KB, over its budget of "
            f"{max_kb:g} KB; raise max_kb, or {cure}"
        )
    return model


def fit(
    survey: Survey, method: str, *, seed: int = 0, max_kb: float | None = None, **settings: Any
) -> Fitted:
    """A method's steps, for `train` or for another method to build on."""
    defaults = settings_of(method)
    for name, value in settings.items():
        if name not in defaults:
            choices = ", ".join([*defaults, "best_aps"])
            raise InputError(f"{method} has no setting {name!r}; its settings are: {choices}")
        _check_type(name, value, defaults[name])
    function = _fit_function(method)
    named = signature(function).parameters
    given = {name: value for name, value in (("seed", seed), ("max_kb", max_kb)) if name in named}
    return function(survey, **given, **settings)


def check_max_kb(max_kb: float | None) -> None:
    if max_kb is not None and not (isinstance(max_kb, Real) and float(max_kb) > 0):
        raise InputError(f"max_kb is {max_kb!r}; give a positive number of kilobytes")


def settings_of(method: str) -> dict[str, Any]:
    """A method's settings, with their defaults."""
    parameters = signature(_fit_function(method)).parameters.values()
    return {each.name: each.default for each in parameters if each.name not in _GIVEN_BY_TRAIN}


def _fit_function(method: str) -> Callable[..., Fitted]:
    if method not in METHODS:
        raise InputError(f"there is no method {method!r}; choose from {', '.join(METHODS)}")
    function: Callable[..., Fitted] = import_module(f"{__name__}.{method.replace('-', '_')}").fit
    return function


def _check_type(name: str, value: Any, default: Any) -> None:
    """A setting whose default is a flag, a count or a number takes only the same."""
    is_flag = isinstance(value, bool | np.bool_)
    if isinstance(default, bool):
        wanted, fits = "true or false", is_flag
    elif isinstance(default, int):
        wanted, fits = "a whole number", isinstance(value, Integral) and not is_flag
    elif isinstance(default, float):
        wanted, fits = "a number", isinstance(value, Real) and np.isfinite(float(value))
    else:
        return
    if not fits:
        raise InputError(f"the setting {name} is {value!r}; it must be {wanted}")


def _usable_scans(survey: Survey) -> Survey:
    labelled = survey.has_position | survey.has_zone
    if not labelled.any() and survey.floor is not None:
        labelled = ~np.isnan(survey.floor)
    if not labelled.any():
        advice = [note for note in survey.notes if note.startswith(f"{UNLABELLED};")]
        cure = (
            advice[0].partition("; ")[2].rstrip(".")
            if advice
            else "label the survey to train on it"
        )
        raise UnsuitableError(f"no scan has a position or a zone; {cure}")
    usable = labelled & (survey.readings.lengths > 0)
    if not usable.any():
        raise UnsuitableError("no labelled scan heard an AP; check which columns hold the levels")
    if usable.all():
        return survey
    log.info(f"Left out {np.count_nonzero(~usable):,} scans that lack a label or heard no AP.")
    return survey[usable]
