"""`fastloc.compile`: run a tree ensemble on any tabular data with the forest engine."""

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


class _RowChecks:
    """Input validation, shared by both back ends."""

    n_features: int
    feature_names: Sequence[str] | None

    def _as_table(self, rows: Any, ndim: int = 2) -> Array:
        """Convert to contiguous float32 or float64. Put named columns in the training order."""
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


class CompiledForest(native.NativeForest, _RowChecks):
    """A compiled tree ensemble. Get one from `fastloc.compile` or `fastloc.load_forest`.

    It is immutable, so threads can share it. It can be pickled, and passed to Numba functions.

    Parameters
    ----------
    image : bytes
        The result of `to_bytes`, or the content of a saved file.
    cpu_path : {"avx512", "avx2", "portable"}, optional
        The instruction set to use. The default is the fastest that this machine supports.
    name : str, default="the model"
        What error messages call the image.

    Attributes
    ----------
    n_features : int
        The number of columns in a row.
    feature_names : list of str or None
        The column names, if the trees were fitted on a data frame.
    classes : ndarray of shape (n_classes,) or None
        The class labels. None for a regressor.
    n_outputs : int
        The number of classes, or of regression targets.
    """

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
        """Predict many rows.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The rows. NaN is a missing value. A data frame's columns are matched by name, if the
            trees were fitted on one.
        threads : int, default=1
            The number of threads. The GIL is released.

        Returns
        -------
        ndarray of shape (n_rows,) or (n_rows, n_outputs)
            The class or the value of each row. Only a regressor of several targets gives 2-D.
        """
        table = self._as_table(X)
        if self.classes is not None:
            out: Array = np.empty(len(table), np.uint32)
        else:
            out = np.empty((len(table), self.n_outputs) if self.n_outputs != 1 else len(table))
        run_in_ranges(partial(self._predict_range, table, out), len(table), threads)
        return out if self.classes is None else self.classes.take(out)

    def save(self, path: PathLike) -> None:
        """Write the forest to a file, atomically. `fastloc.load_forest` opens it.

        Parameters
        ----------
        path : str or path-like
            The file to write or replace.
        """
        write_atomically(path, self.to_bytes())

    @cached_property
    def _class_array(self) -> Array:
        """The classes with a fixed-width dtype, since Numba cannot read object arrays."""
        return np.array(self.note["classes"])

    @cached_property
    def _numba_type_(self) -> Any:
        from fastloc.compiler.handles import type_of_forest

        return type_of_forest(self)


class NumbaForest(_RowChecks):
    """The result of `compile(trees, "numba")`. It predicts with the reference kernel."""

    def __init__(self, ensemble: Ensemble, feature_names: Sequence[str] | None) -> None:
        self.ensemble, self.feature_names = ensemble, feature_names
        self.n_features, self.classes = ensemble.n_features, ensemble.classes

    def predict(self, X: ArrayLike, threads: int = 1) -> Array:
        """Predict many rows, as `CompiledForest.predict` does."""
        from fastloc.trees.kernel import predict

        table = self._as_table(X)
        parts = {0: predict(self.ensemble, table[:0])}

        def work(start: int, stop: int) -> None:
            parts[start] = predict(self.ensemble, table[start:stop])

        run_in_ranges(work, len(table), threads)
        out = np.concatenate([parts[start] for start in sorted(parts)])
        return out[:, 0] if out.shape[1:] == (1,) else out

    def predict_one(self, row: ArrayLike) -> Any:
        """Predict one row, as `CompiledForest.predict_one` does."""
        return self.predict(self._as_row(row)[None])[0]


@overload
def compile(trees: Any, backend: Literal["numba"]) -> NumbaForest: ...
@overload
def compile(trees: Any, backend: str = "native") -> CompiledForest: ...
@explain_missing_packages()
def compile(trees: Any, backend: str = "native") -> CompiledForest | NumbaForest:
    """Compile a fitted tree or tree ensemble for fast prediction.

    The result predicts exactly as the original does, including NaN handling and float32 rounding.

    Parameters
    ----------
    trees : estimator
        A fitted `C45Classifier` or `BoostedC45Classifier`, or one of scikit-learn's decision trees,
        random forests, extra trees or AdaBoost over trees, as a classifier or a regressor.
    backend : {"native", "numba", "avx512", "avx2", "portable"}, default="native"
        "native" is the C runtime with the fastest instruction set that this machine supports. The
        last three choose the instruction set. "numba" is the slower reference kernel, whose
        result cannot be saved or exported.

    Returns
    -------
    CompiledForest or NumbaForest
        An object with `predict` and `predict_one`.

    Raises
    ------
    InputError
        If the estimator is not fitted, or uses anything that fastloc might predict differently.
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
    """Open a file that `CompiledForest.save` wrote.

    Parameters
    ----------
    path : str or path-like
        The file. It is validated in full.

    Returns
    -------
    CompiledForest
        The forest.

    Raises
    ------
    ModelError
        If the file cannot be read, is damaged, has a newer format, or is not a forest.
    """
    return CompiledForest(read_image(path), name=str(path))
