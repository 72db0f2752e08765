"""`fastloc.compile`: turn trees that were trained elsewhere into a compiled forest or a `Model`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, overload

from numpy.typing import ArrayLike

from fastloc.base.errors import InputError
from fastloc.base.packages import explain_missing_packages
from fastloc.compiler.compiled_forest import CompiledForest, compile_forest
from fastloc.model.locators import assemble_locator
from fastloc.model.model import Model
from fastloc.trees.importers import import_trees
from fastloc.trees.importers.imported import check_predictions

if TYPE_CHECKING:
    from fastloc.compiler.numba_forest import NumbaForest


@overload
def compile(trees: Any, backend: Literal["numba"]) -> "NumbaForest": ...
@overload
def compile(trees: Any, backend: str = "native") -> CompiledForest: ...
@overload
def compile(
    trees: Any,
    backend: str = "native",
    *,
    aps: Iterable[str],
    unheard: float,
    zones: ArrayLike | None = None,
    positions: ArrayLike | None = None,
    degrees: bool = False,
) -> Model: ...
@explain_missing_packages()
def compile(
    trees: Any,
    backend: str = "native",
    *,
    aps: Iterable[str] | None = None,
    unheard: float | None = None,
    zones: ArrayLike | None = None,
    positions: ArrayLike | None = None,
    degrees: bool = False,
) -> "CompiledForest | NumbaForest | Model":
    """Compile a fitted tree model for fast prediction. With `aps`, make it a positioning model.

    Every row reaches the same leaves as in the original, including missing values, categories and
    float32 rounding.

    Parameters
    ----------
    trees : estimator, booster, str or path-like
        An XGBoost or LightGBM estimator, booster or saved file. Or one of scikit-learn's decision
        trees, random forests, extra trees, bagging, AdaBoost or gradient boosting, or a
        `MultiOutputRegressor` of these. Or a `C45Classifier` or `BoostedC45Classifier`.
    backend : {"native", "numba", "avx512", "avx2", "portable"}, default="native"
        "native" is the C runtime with the fastest instruction set that this machine supports. The
        last three choose the instruction set. "numba" is the slower reference kernel, whose
        result cannot be saved or exported.
    aps : iterable of str, optional
        The AP whose level in dBm each feature holds. A regressor must then predict x, y and
        optionally z. A classifier predicts a zone, or a position if `positions` is given.
    unheard : float, optional
        Required with `aps`: the value that an unheard AP had in training, such as -100 or NaN.
    zones : array-like of shape (n_classes,), optional
        The zone of each class. The default is the class labels, unless `positions` is given.
    positions : array-like of shape (n_classes, 2) or (n_classes, 3), optional
        The coordinates of each class.
    degrees : bool, default=False
        Whether x is longitude and y is latitude.

    Returns
    -------
    CompiledForest, NumbaForest or Model
        An object with `predict` and `predict_proba` or, with `aps`, a model with `locate`.

    Raises
    ------
    InputError
        If the estimator is not fitted, or uses anything that fastloc might predict differently.
    """
    if aps is None and (degrees or any(x is not None for x in (unheard, zones, positions))):
        raise InputError("unheard, zones, positions and degrees need aps; give the AP names too")
    if aps is not None and backend == "numba":
        raise InputError("a positioning model needs a native back end; leave backend unset")
    imported = import_trees(trees)
    cpu_path = None if backend == "native" else backend
    forest: CompiledForest | NumbaForest
    if backend == "numba":
        from fastloc.compiler import numba_forest

        forest = numba_forest.NumbaForest(imported)
    else:
        forest = compile_forest(imported, cpu_path)
    check_predictions(imported, forest.predict if forest.classes is None else forest.predict_proba)
    if aps is None:
        return forest
    assert isinstance(forest, CompiledForest)
    image = assemble_locator(imported, forest, aps, unheard, zones, positions, degrees)
    return Model(image, cpu_path=cpu_path)
