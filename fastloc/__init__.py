"""Turn a Wi-Fi survey into a model that locates a device indoors in about a microsecond."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

import fastloc.base.forks  # noqa: F401  (it must see any fork that comes later)

if TYPE_CHECKING:
    from fastloc.base.errors import FastlocError as FastlocError
    from fastloc.base.errors import InputError as InputError
    from fastloc.base.errors import ModelError as ModelError
    from fastloc.base.errors import SurveyError as SurveyError
    from fastloc.base.errors import UnsuitableError as UnsuitableError
    from fastloc.survey.survey import Survey as Survey

__version__ = "1.0.0"

# Each name loads its module on first use, so that locating never pays for training's imports.
_HOMES = {
    "BoostedC45Classifier": "learn.boosting",
    "C45Classifier": "learn.c45",
    "FastlocError": "base.errors",
    "Fix": "model",
    "Fixes": "model",
    "InputError": "base.errors",
    "Model": "model",
    "ModelError": "base.errors",
    "Survey": "survey.survey",
    "SurveyError": "base.errors",
    "Tracker": "model.tracker",
    "UnsuitableError": "base.errors",
    "compare": "study.comparison",
    "compile": "compiler.compiled_forest",
    "evaluate": "study.accuracy.evaluation",
    "export_c": "export",
    "get_include": "export.runtime",
    "load": "model",
    "load_forest": "compiler.compiled_forest",
    "read": "survey.readers",
    "simulate": "survey.simulation",
    "train": "methods",
    "write": "survey.writers",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fastloc' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"fastloc.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(_HOMES)
