"""`CompiledForest`, which runs a tree ensemble on any tabular data."""

from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fastloc.base.arrays import Array, Doubles
from fastloc.base.errors import InputError, ModelError
from fastloc.base.files import PathLike, write_atomically
from fastloc.base.threads import run_in_ranges
from fastloc.compiler.image import Metadata, assemble, read_image
from fastloc.compiler.row_checks import RowChecks
from fastloc.compiler.steps.forest import Forest
from fastloc.compiler.steps.tree_sum import SHALLOW_LEAVES, Probabilities, SumOfTrees
from fastloc.compiler.writer import Step
from fastloc.survey.places import Places
from fastloc.trees.importers.imported import FrameCategories, Imported
from fastloc.trees.nodes import Ensemble
from fastloc.trees.sums import TreeSum, sum_of
from fastloc_ext import native

_MAX_SUMMED_OUTPUTS = 8  # a sum stores every output at every leaf, so more would take much memory


class CompiledForest(native.NativeForest, RowChecks):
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
            if "categories" in self.note:
                self._categories = FrameCategories(*self.note["categories"])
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
        run_in_ranges(partial(self._predict_range, table, False, out), len(table), threads)
        return out if self.classes is None else self.classes.take(out)

    def predict_proba(self, X: ArrayLike, threads: int = 1) -> Doubles:
        """Predict the probability of each class for many rows.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_features)
            The rows, as for `predict`.
        threads : int, default=1
            The number of threads. The GIL is released.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            The probabilities, in the order of `classes`.

        Raises
        ------
        InputError
            If the trees are a regressor.
        """
        if not self._has_probabilities:
            self._refuse_probabilities()
        table = self._as_table(X)
        out = np.empty((len(table), self.n_outputs))
        run_in_ranges(partial(self._predict_range, table, True, out), len(table), threads)
        return out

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


def compile_forest(imported: Imported, cpu_path: str | None = None) -> CompiledForest:
    """Write imported trees into an image, for the engine that suits their shape."""
    trees = imported.trees
    note: dict[str, Any] = {
        "method": imported.name,
        "features": imported.feature_names,
        "classes": trees.classes,
        "dtype": None if trees.classes is None else trees.classes.dtype.str,
    }
    if imported.categories is not None:
        note["categories"] = imported.categories
    steps: list[Step] = [engine_for(trees)]
    if isinstance(steps[0], Forest) and trees.classes is not None:
        steps.append(Probabilities(trees.link, trees.classes))
    return CompiledForest(assemble(steps, None, note), cpu_path=cpu_path)


def engine_for(
    trees: Ensemble | TreeSum, places: Places | None = None, fill: float = np.nan
) -> Forest | SumOfTrees:
    """Boosted trees are a sum. A forest of shallow trees with few outputs is faster as one too."""
    if isinstance(trees, Ensemble):
        is_shallow = max(len(tree.feature) for tree in trees.trees) < 2 * SHALLOW_LEAVES
        is_narrow = trees.values is not None and trees.values.shape[1] <= _MAX_SUMMED_OUTPUTS
        if not (is_shallow and is_narrow and trees.combine != "median"):
            return Forest(trees, places, fill)
        trees = sum_of(trees)
    return SumOfTrees(trees, places, fill)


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
