"""`fastloc.compile`: a tree ensemble on any table, run by the forest engine."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from fastloc.base.arrays import Array, real_numbers
from fastloc.base.errors import InputError, ModelError
from fastloc.base.files import PathLike, write_atomically
from fastloc.base.packages import explain_missing_packages
from fastloc.base.threads import run_in_ranges
from fastloc.compiler.image import Metadata, assemble, read_image
from fastloc.compiler.steps.forest import Forest
from fastloc.trees.nodes import Ensemble
from fastloc_ext import native


class _TableModel:
    """What both back ends share: checking rows."""

    n_features: int
    feature_names: Sequence[str] | None

    def _as_table(self, rows: Any, ndim: int = 2) -> Array:
        """Contiguous float32 or float64, with named columns in the training order."""
        names = getattr(rows, "columns" if ndim == 2 else "index", None)
        if self.feature_names is not None and names is not None and not callable(names):
            if sorted(map(str, names)) != sorted(self.feature_names):
                raise InputError(f"the columns must be {', '.join(self.feature_names)}")
            rows = rows[list(self.feature_names)]
        try:
            table = real_numbers(rows)
        except (TypeError, ValueError, OverflowError) as error:
            raise InputError(f"rows must be a dense table of real numbers ({error})") from error
        if table.ndim != ndim or table.shape[-1] != self.n_features:
            wanted = "one row" if ndim == 1 else "rows"
            raise InputError(
                f"got shape {table.shape}; give {wanted} of {self.n_features} features"
            )
        return table

    def _as_row(self, row: Any) -> Array:
        return self._as_table(row, ndim=1)


class CompiledForest(native.Predictor, _TableModel):
    """Trees in an image. Threads can share one."""

    _input_error, _model_error = InputError, ModelError

    def __init__(self, image: bytes, *, cpu_path: str | None = None, name: str = "the model"):
        self.note = Metadata(image, name).note
        try:
            self.feature_names = self.note["features"]
            classes = self.note["classes"]
            self.classes = None if classes is None else np.array(classes, self.note["dtype"])
            if self.classes is not None and self.classes.shape != (self.n_outputs,):
                raise ValueError("the classes do not match the trees")
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise ModelError(f"{name} has a damaged note; compile it again") from error
        self._set_classes(classes or ())

    def predict(self, X: ArrayLike, threads: int = 1) -> Array:
        """A class or a value for each row, or a row of values from a regressor of several."""
        table = self._as_table(X)
        if self.classes is not None:
            out: Array = np.empty(len(table), np.uint32)
        else:
            out = np.empty((len(table), self.n_outputs) if self.n_outputs != 1 else len(table))
        run_in_ranges(partial(self._predict_range, table, out), len(table), threads)
        return out if self.classes is None else self.classes.take(out)

    def save(self, path: PathLike) -> None:
        write_atomically(path, self.to_bytes())

    @cached_property
    def _class_array(self) -> Array:
        """The classes without Python objects, which Numba cannot hold."""
        return np.array(self.note["classes"])

    @cached_property
    def _numba_type_(self) -> Any:
        from fastloc.compiler.handles import type_of_forest

        return type_of_forest(self)


class NumbaForest(_TableModel):
    """The same calls, through the plain Numba kernel."""

    def __init__(self, ensemble: Ensemble, feature_names: Sequence[str] | None) -> None:
        self.ensemble, self.feature_names = ensemble, feature_names
        self.n_features, self.classes = ensemble.n_features, ensemble.classes

    def predict(self, X: ArrayLike, threads: int = 1) -> Array:
        from fastloc.trees.kernel import predict

        table = self._as_table(X)
        parts = {0: predict(self.ensemble, table[:0])}

        def work(start: int, stop: int) -> None:
            parts[start] = predict(self.ensemble, table[start:stop])

        run_in_ranges(work, len(table), threads)
        out = np.concatenate([parts[start] for start in sorted(parts)])
        return out[:, 0] if out.shape[1:] == (1,) else out

    def predict_one(self, row: ArrayLike) -> Any:
        return self.predict(self._as_row(row)[None])[0]


@overload
def compile(trees: Any, backend: Literal["numba"]) -> NumbaForest: ...
@overload
def compile(trees: Any, backend: str = "native") -> CompiledForest: ...
@explain_missing_packages()
def compile(trees: Any, backend: str = "native") -> CompiledForest | NumbaForest:
    """Compile one of fastloc's or scikit-learn's fitted trees or tree ensembles.

    The back end is "native" (the fastest CPU path), "numba", or a path by name: "avx512", "avx2"
    or "portable". Trees with any feature that fastloc does not know are refused.
    """
    from fastloc.learn.import_checks import check_predictions
    from fastloc.learn.imported import ensemble_of

    ensemble = trees if isinstance(trees, Ensemble) else ensemble_of(trees)
    forest = _build(trees, ensemble, backend)
    if type(trees).__module__.startswith("sklearn."):
        check_predictions(trees, ensemble, forest.predict)
    return forest


def _build(trees: Any, ensemble: Ensemble, backend: str) -> CompiledForest | NumbaForest:
    named = getattr(trees, "feature_names_in_", None)
    names = None if named is None else list(named)
    if backend == "numba":
        return NumbaForest(ensemble, names)
    classes = ensemble.classes
    note = {
        "method": type(trees).__name__,
        "features": names,
        "classes": classes,
        "dtype": None if classes is None else classes.dtype.str,
    }
    image = assemble([Forest(ensemble)], None, note)
    return CompiledForest(image, cpu_path=None if backend == "native" else backend)


def load_forest(path: PathLike) -> CompiledForest:
    """Open a file that `CompiledForest.save` wrote."""
    return CompiledForest(read_image(path), name=str(path))
