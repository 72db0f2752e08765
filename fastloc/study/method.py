"""A method in a study: one of fastloc's, a user's object, a trained model or a file of fixes."""

import importlib
import json
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple, Self

from fastloc.base.errors import InputError
from fastloc.base.settings import parse_method
from fastloc.base.text import quoted
from fastloc.methods import METHODS, settings_of, train
from fastloc.model import Model, load
from fastloc.study.accuracy.outcomes import ModelLike
from fastloc.survey.survey import Survey
from fastloc.trees.importers import is_tree_estimator

# `module:object` or `file.py:object`, which settings may follow after another colon.
_IMPORTED = re.compile(r"([\w.]+|.+\.py):([\w.]+(?::.*)?)")
_FILE = re.compile(r"[^=]*\.(floc|csv|tsv|txt|parquet|xlsx)(\.gz)?", re.IGNORECASE)


class Method(NamedTuple):
    """A method in a study, with its settings."""

    name: str  # the name to show in reports
    kind: Any  # a built-in method's name, a user's object, a Model, a Path or Predictions
    settings: Mapping[str, Any] = {}  # of a built-in method
    compiled: bool = False  # an estimator that predicts through `fastloc.compile`

    @classmethod
    def of(cls, given: Any, name: str | None = None, folder: Path = Path()) -> Self:
        """Build from any form that `compare` takes. Modules and files are sought in `folder`."""
        if isinstance(given, cls):
            return given
        kind, settings = given if _is_pair(given) else (given, {})
        if isinstance(kind, str):
            kind, typed = _parse(kind, folder)
            settings = typed | dict(settings)
        changes = ",".join(f"{key}={value}" for key, value in settings.items())
        suffix = f":{changes}" if changes else ""
        if isinstance(kind, str):
            settings_of(kind)  # a misspelt name stops the study before it starts
            if taken := {"survey", "method"}.intersection(settings):
                raise InputError(f"{kind} has no setting {taken.pop()!r}; leave it out")
            return cls(name or kind + suffix, kind, settings)
        if callable(kind) and (isinstance(kind, type) or not hasattr(kind, "fit")):
            kind = _create(kind, settings)
        elif settings:
            raise InputError(f"{quoted(kind)} takes no settings here; give them to its class")
        if isinstance(kind, PathLike):
            return cls(name or Path(kind).name, Path(kind))
        if isinstance(kind, Model):
            return cls(name or f"trained {kind.method}", kind)
        if not (hasattr(kind, "fit") and (hasattr(kind, "locate") or _is_estimator(kind))):
            raise InputError(
                f"{quoted(given)} is not a method; give a name, an object with fit and locate, a "
                "scikit-learn estimator, a trained Model or a file of predictions"
            )
        return cls(name or type(kind).__name__ + suffix, kind)

    @property
    def is_built_in(self) -> bool:
        """Whether it is one of fastloc's own methods."""
        return isinstance(self.kind, str)

    @property
    def learns(self) -> bool:
        """Whether the study trains it. A trained model and a file of predictions are finished."""
        return self.is_built_in or hasattr(self.kind, "fit")

    @property
    def all_settings(self) -> dict[str, Any]:
        """Its settings, including the defaults, as values that can be written as JSON."""
        if self.is_built_in:
            settings = settings_of(self.kind) | dict(self.settings)
        elif isinstance(self.kind, Model):
            settings = self.kind.note.get("settings", {})
        elif hasattr(self.kind, "get_params"):
            settings = self.kind.get_params()
        else:
            attributes = getattr(self.kind, "__dict__", {}).items()
            settings = {name: value for name, value in attributes if not name.startswith("_")}
        return {name: _plain(value) for name, value in settings.items()}

    def for_site(self, site: str, seed: int) -> Self:
        """Open the method's file, if it has one. Its name may contain {site} and {seed}."""
        if not isinstance(self.kind, Path):
            return self
        from fastloc.study.external.predictions import Predictions

        path = Path(str(self.kind).replace("{site}", site).replace("{seed}", str(seed)))
        return self._replace(kind=load(path) if path.suffix == ".floc" else Predictions.read(path))

    def train(self, survey: Survey, seed: int) -> ModelLike:
        """Train this method on a survey."""
        if self.is_built_in:
            return train(survey, self.kind, **{"seed": seed, **self.settings})
        if isinstance(self.kind, Model):
            return self.kind
        if not self.learns:
            from fastloc.study.external.predictions import PredictedModel

            return PredictedModel(self.kind, survey)
        if hasattr(self.kind, "locate"):
            from fastloc.study.external.custom import CustomModel

            return CustomModel(self.kind, survey, seed)
        from fastloc.study.external.estimators import CompiledEstimatorModel, EstimatorModel

        return (CompiledEstimatorModel if self.compiled else EstimatorModel)(
            self.kind, survey, seed
        )


def methods_of(given: Any) -> list[Method]:
    """Build one method, a list of them or a dict of them by name. Each gets a distinct name."""
    if isinstance(given, Mapping):
        return [Method.of(method, str(name)) for name, method in given.items()]
    single = _is_pair(given) or isinstance(given, str) or hasattr(given, "fit")
    methods, seen = [], Counter[str]()
    for method in map(Method.of, [given] if single or not isinstance(given, Iterable) else given):
        seen[method.name] += 1
        repeat = f" ({seen[method.name]})" if seen[method.name] > 1 else ""
        methods.append(method._replace(name=method.name + repeat))
    return methods


def with_compiled_trees(methods: Iterable[Method]) -> Iterator[Method]:
    """Follow each tree estimator with its compiled form."""
    for method in methods:
        yield method
        if _is_estimator(method.kind) and is_tree_estimator(method.kind):
            yield method._replace(name=f"{method.name} (compiled)", compiled=True)


def _is_pair(given: Any) -> bool:
    return isinstance(given, tuple) and len(given) == 2 and isinstance(given[1], Mapping)


def _is_estimator(kind: Any) -> bool:
    return hasattr(kind, "get_params") and hasattr(kind, "predict")


def _parse(text: str, folder: Path) -> tuple[Any, dict[str, Any]]:
    """Turn text into a built-in method's name, a path or an imported object, and its settings."""
    if text.partition(":")[0].strip() not in METHODS:
        if _FILE.fullmatch(text):
            return folder / Path(text).expanduser(), {}
        if found := _IMPORTED.fullmatch(text):
            name, settings = parse_method(found[2])
            return _import(found[1], name, folder), settings
    return parse_method(text)


def _import(source: str, name: str, folder: Path) -> Any:
    """Import from a file, from a module in `folder` or from an installed package."""
    file, module = folder / source, source
    if file.suffix == ".py":
        folder, module = file.parent, file.stem
    if str(folder.resolve()) not in sys.path:  # it stays there, for worker processes
        sys.path.insert(0, str(folder.resolve()))
    importlib.invalidate_caches()
    try:
        found = resolve_name(f"{module}:{name}")
    except Exception as error:  # importing runs the user's code
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"cannot import {name} from {source}; {cause}") from error
    if (
        file.suffix == ".py"
        and Path(sys.modules[module].__file__ or "").resolve() != file.resolve()
    ):
        raise InputError(f"{file}: another module is also called {module}; rename this file")
    return found


def _create(factory: Any, settings: Mapping[str, Any]) -> Any:
    try:
        return factory(**settings)
    except Exception as error:  # the user's code may raise anything
        name = getattr(factory, "__name__", quoted(factory))
        raise InputError(f"cannot create {name}; {type(error).__name__}: {error}") from error


def _plain(value: Any) -> Any:
    try:
        return json.loads(json.dumps(value, allow_nan=False, default=_described))
    except (TypeError, ValueError):
        return _described(value)


def _described(value: Any) -> str:
    return re.sub(r" at 0x\w+", "", " ".join(repr(value).split()))[:200]
