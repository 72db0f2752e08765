"""Read trained trees from other libraries. A library is imported only for its own models."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from fastloc.base.errors import InputError
from fastloc.trees.importers import lightgbm, xgboost
from fastloc.trees.importers.imported import Imported
from fastloc.trees.nodes import Ensemble
from fastloc.trees.sums import TreeSum, side_by_side, sum_of


def import_trees(source: Any) -> Imported:
    """Convert a fitted estimator, a booster or the path of a saved booster, or refuse it."""
    name, library = type(source).__name__, type(source).__module__.partition(".")[0]
    if isinstance(source, Ensemble | TreeSum):
        return Imported(source, name)
    if isinstance(source, str | os.PathLike):
        return _from_file(Path(source))
    if library == "xgboost":
        return xgboost.from_object(source)
    if library == "lightgbm":
        return lightgbm.from_object(source)
    if library == "sklearn" and name == "MultiOutputRegressor":
        return _from_regressors(source)

    from fastloc.trees.importers import sklearn_boosting, sklearn_forests

    if type(source) in sklearn_boosting.ESTIMATORS:
        return sklearn_boosting.from_estimator(source)
    return sklearn_forests.from_estimator(source)


def is_tree_estimator(estimator: Any) -> bool:
    """Whether this estimator, fitted or not, is of a type that `import_trees` takes."""
    from fastloc.trees.importers import sklearn_boosting, sklearn_forests

    kind = type(estimator)
    if kind.__module__.startswith(("xgboost.", "lightgbm.")):
        return getattr(estimator, "booster", None) != "gblinear"
    if kind.__module__.startswith("fastloc."):
        return "C45" in kind.__name__
    known = (*sklearn_boosting.ESTIMATORS, *sklearn_forests.ESTIMATORS)
    member = getattr(estimator, "estimator", None)
    is_known = kind in known or kind.__name__ == "MultiOutputRegressor"
    return is_known and (member is None or is_tree_estimator(member))


def _from_file(path: Path) -> Imported:
    try:
        with path.open("rb") as file:
            start = file.read(16).removeprefix(b"\xef\xbb\xbf").lstrip()
        if start.startswith(b"tree"):
            return lightgbm.from_text(path.read_text("utf-8-sig"))
        if start.startswith(b"{L"):
            return xgboost.from_ubjson(path.read_bytes())
        if start.startswith(b"{"):
            return xgboost.from_json(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror or error})") from error
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError) as error:
        raise InputError(
            f"{path} is damaged, or is not a saved model; write it again with save_model"
        ) from error
    raise InputError(
        f"{path} cannot be compiled; give a LightGBM text file, or an XGBoost .json or .ubj file, "
        "as save_model writes them"
    )


def _from_regressors(estimator: Any) -> Imported:
    """Convert a `MultiOutputRegressor`, which has one estimator for each target."""
    if not hasattr(estimator, "estimators_"):
        raise InputError("this MultiOutputRegressor is not fitted; call fit first")
    parts = [import_trees(each) for each in estimator.estimators_]
    refusal = InputError(f"MultiOutputRegressor of {parts[0].name} cannot be compiled")
    if any(isinstance(part.trees, Ensemble) and part.trees.combine == "median" for part in parts):
        raise refusal
    sums = [sum_of(p.trees) if isinstance(p.trees, Ensemble) else p.trees for p in parts]
    if len({(each.link, each.missing) for each in sums}) > 1 or sums[0].classes is not None:
        raise refusal
    references = [part.reference for part in parts if part.reference]

    def reference(rows: Any) -> Any:
        return np.stack([each(rows) for each in references], axis=1)

    return parts[0]._replace(trees=side_by_side(sums), reference=reference)
