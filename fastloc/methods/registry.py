"""The methods by name, and their settings.

A method is a function `fit(survey, *, setting=default, ...) -> Fitted` in a module of its own. Its
keyword arguments are its settings. If it has parameters with those names, it also receives `seed`,
`max_kb` and `reserved_bytes`, the part of `max_kb` that `train` needs for its own data. Every scan
of the survey that it receives has a label and at least one reading.
"""

from collections.abc import Callable, Mapping
from importlib import import_module
from inspect import signature
from typing import Any

from fastloc.base.checks import check_flag, check_integer, check_number
from fastloc.base.errors import InputError
from fastloc.methods.fitting import Fitted
from fastloc.survey.survey import Survey

# Each method's module in fastloc.methods. It is imported when the method is first used.
METHODS = {
    "auto": "auto",
    "forest": "forest",
    "boosted-c45": "papers.boosted_c45",
    "c45": "baselines.c45",
    "bagged-c45": "baselines.bagged_c45",
    "random-forest": "baselines.random_forest",
    "regression-tree": "baselines.regression_tree",
    "naive-bayes": "baselines.naive_bayes",
    "bayes-net": "baselines.bayes_net",
    "mlp": "baselines.mlp",
    "knn": "baselines.knn",
    "radar": "baselines.radar",
    "horus": "baselines.horus",
    "rice": "baselines.rice",
    "compass": "baselines.compass",
    "hybrid": "papers.hybrid",
    "cascade": "papers.cascade",
}
_GIVEN_BY_TRAIN = ("survey", "seed", "max_kb", "reserved_bytes")
# A setting must have the same type as its default.
_TYPE_CHECKS: dict[type, Callable[[str, Any], object]] = {
    bool: check_flag,
    int: check_integer,
    float: check_number,
}


def fit(
    survey: Survey,
    method: str,
    *,
    seed: int = 0,
    max_kb: float | None = None,
    reserved_bytes: int = 0,
    **settings: Any,
) -> Fitted:
    """Check the settings and run a method. `train` calls this, and so does `hybrid`."""
    defaults = settings_of(method)
    for name, value in settings.items():
        if name not in defaults:
            choices = ", ".join([*defaults, "best_aps"])
            raise InputError(f"{method} has no setting {name!r}; its settings are: {choices}")
        if check := _TYPE_CHECKS.get(type(defaults[name])):
            check(name, value)
    function = _fit_function(method)
    named = signature(function).parameters
    given = {"seed": seed, "max_kb": max_kb, "reserved_bytes": reserved_bytes}
    return function(survey, **{name: given[name] for name in given if name in named}, **settings)


def is_calibrated(method: str, settings: Mapping[str, Any]) -> bool:
    """Whether a method gives a radius and a confidence. The others follow their papers exactly."""
    if method == "boosted-c45":
        return bool(settings.get("augment", True))
    return method in ("auto", "forest")


def settings_of(method: str) -> dict[str, Any]:
    """Return a method's settings.

    Parameters
    ----------
    method : str
        The method's name, such as "knn".

    Returns
    -------
    dict
        The default value of each setting.
    """
    parameters = signature(_fit_function(method)).parameters.values()
    return {each.name: each.default for each in parameters if each.name not in _GIVEN_BY_TRAIN}


def _fit_function(method: str) -> Callable[..., Fitted]:
    if method not in list(METHODS):
        raise InputError(f"there is no method {method!r}; choose from {', '.join(METHODS)}")
    function: Callable[..., Fitted] = import_module(f"fastloc.methods.{METHODS[method]}").fit
    return function
