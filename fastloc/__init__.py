"""Turn a Wi-Fi survey into a model that locates a device indoors in about a microsecond."""

from importlib import import_module
from typing import TYPE_CHECKING

import fastloc.base.forks  # noqa: F401  (registers a hook that must exist before any fork)
from fastloc.base.packages import explain_missing_packages

__version__ = "2.0.0"

# Type checkers and editors read these imports. At run time, a name is imported when it is first
# used, so that locating never loads what training needs.
if TYPE_CHECKING:
    from fastloc import datasets as datasets
    from fastloc.base.errors import FastlocError as FastlocError
    from fastloc.base.errors import InputError as InputError
    from fastloc.base.errors import MissingPackageError as MissingPackageError
    from fastloc.base.errors import ModelError as ModelError
    from fastloc.base.errors import SurveyError as SurveyError
    from fastloc.base.errors import UnsuitableError as UnsuitableError
    from fastloc.compiler.compiled_forest import load_forest as load_forest
    from fastloc.export import export_c as export_c
    from fastloc.export import export_runtime as export_runtime
    from fastloc.export.runtime import get_include as get_include
    from fastloc.learn.boosting import BoostedC45Classifier as BoostedC45Classifier
    from fastloc.learn.c45 import C45Classifier as C45Classifier
    from fastloc.methods import train as train
    from fastloc.methods.refresh import refresh as refresh
    from fastloc.model import Fix as Fix
    from fastloc.model import Fixes as Fixes
    from fastloc.model import Model as Model
    from fastloc.model import load as load
    from fastloc.model.compiling import compile as compile
    from fastloc.model.tracker import Tracker as Tracker
    from fastloc.study.accuracy.evaluation import evaluate as evaluate
    from fastloc.study.comparison import compare as compare
    from fastloc.survey.readers import read as read
    from fastloc.survey.simulation import simulate as simulate
    from fastloc.survey.survey import Survey as Survey
    from fastloc.survey.writers import write as write
else:
    _MODULES = {
        "BoostedC45Classifier": "learn.boosting",
        "C45Classifier": "learn.c45",
        "FastlocError": "base.errors",
        "Fix": "model",
        "Fixes": "model",
        "InputError": "base.errors",
        "MissingPackageError": "base.errors",
        "Model": "model",
        "ModelError": "base.errors",
        "Survey": "survey.survey",
        "SurveyError": "base.errors",
        "Tracker": "model.tracker",
        "UnsuitableError": "base.errors",
        "compare": "study.comparison",
        "compile": "model.compiling",
        "evaluate": "study.accuracy.evaluation",
        "export_c": "export",
        "export_runtime": "export",
        "get_include": "export.runtime",
        "load": "model",
        "load_forest": "compiler.compiled_forest",
        "read": "survey.readers",
        "refresh": "methods.refresh",
        "simulate": "survey.simulation",
        "train": "methods",
        "write": "survey.writers",
    }
    __all__ = sorted([*_MODULES, "datasets"])

    @explain_missing_packages()
    def __getattr__(name):
        if name == "datasets":
            return import_module("fastloc.datasets")
        if name not in _MODULES:
            raise AttributeError(f"module 'fastloc' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"fastloc.{_MODULES[name]}"), name)
        return globals()[name]

    def __dir__():
        return __all__
