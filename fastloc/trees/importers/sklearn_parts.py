"""What scikit-learn's tree estimators share: the `tree_` structure and the coding of categories."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np

from fastloc.base.arrays import Array, Bools, Doubles, Indices
from fastloc.trees.importers.imported import FrameCategories, Imported, set_bits
from fastloc.trees.importers.sklearn_checks import BY_BITSET
from fastloc.trees.nodes import LEAF, Ensemble, Tree
from fastloc.trees.sums import CategorySplit, LinkedTree, TreeSum, for_single_precision


def describe(estimator: Any, trees: Ensemble | TreeSum) -> Imported:
    """Add the estimator's names, its text categories and its own predictions to its trees."""
    names = getattr(estimator, "feature_names_in_", None)
    as_text = {
        column: labels.tolist()
        for column, labels in categories_of(estimator).items()
        if labels.dtype != np.float64
    }

    def reference(rows: Any) -> Any:
        original = copy.copy(estimator)
        vars(original).update(n_jobs=1, verbose=0)
        vars(original).pop("_raw_predict", None)  # a method that is still bound to the estimator
        if getattr(original, "_preprocessor", None) is not None:
            rows = _as_in_training(rows, names, as_text)
        else:
            vars(original).pop("feature_names_in_", None)
        return (original.predict if trees.classes is None else original.predict_proba)(rows)

    return Imported(
        trees,
        type(estimator).__name__,
        None if names is None else list(names),
        FrameCategories(list(as_text.values()), list(as_text)) if as_text else None,
        reference,
    )


def _as_in_training(rows: Doubles, names: Any, as_text: Mapping[int, list[Any]]) -> Any:
    """Turn codes into labels, and name the columns, as the estimator's own encoder expects."""
    columns: list[Any] = list(rows.T)
    for column, labels in as_text.items():
        by_code: dict[float, Any] = dict(enumerate(labels))
        columns[column] = [by_code.get(code, "\0") for code in columns[column]]
    if names is None:
        return np.array(columns, object if as_text else float).T

    import polars

    return polars.DataFrame(dict(zip(names, columns, strict=True)))


def categories_of(estimator: Any) -> dict[int, Array]:
    """The categories of each categorical column, by code: as doubles, if they are numbers."""
    if getattr(estimator, "_preprocessor", None) is None:
        return {}
    encoder = estimator._preprocessor.transformers_[0][1]
    categories = {}
    for column, known in zip(
        np.flatnonzero(estimator.is_categorical_).tolist(), encoder.categories_, strict=True
    ):
        labels = [label for label in known.tolist() if label == label]  # NaN has no code
        is_numeric = all(isinstance(label, int | float) for label in labels)
        categories[column] = np.array(labels, float if is_numeric else object)
    return categories


def category_split(categories: Array, left_codes: Array, nan_goes_right: bool) -> CategorySplit:
    """A value must equal a category exactly. Any other value goes where NaN goes."""
    codes = np.arange(len(categories), dtype=float)
    values = categories if categories.dtype == np.float64 else codes
    others = values[np.isin(codes, left_codes) == nan_goes_right]
    return CategorySplit(others, others, go_right=not nan_goes_right)


def node_order(nodes: Any, splits: Bools) -> Indices:
    """The root of a `tree_`, then the children of each of these splits."""
    return np.append(0, np.c_[nodes.children_left[splits], nodes.children_right[splits]])


def tree_of(
    nodes: Any, splits: Bools, leaf_indices: Array, nan_goes_right: Bools | bool = False
) -> Tree:
    """Convert a scikit-learn `tree_`, keeping only the nodes marked in `splits` as splits.

    A leaf holds `leaf_indices[node]`. Siblings are adjacent: the children of split number n
    become nodes 2n + 1 and 2n + 2.
    """
    order = node_order(nodes, splits)
    return Tree(
        np.where(splits, nodes.feature, LEAF)[order].astype(np.int32),
        nodes.threshold[order],
        np.where(splits, 2 * np.cumsum(splits) - 1, leaf_indices)[order].astype(np.int32),
        (splits & nan_goes_right)[order],
    )


def linked_tree(
    nodes: Any, values: Doubles, categories: Mapping[int, Array], columns: Array
) -> LinkedTree:
    """Convert a `tree_` that sees these columns of a row. `values` has a row for each node."""
    is_split, nan_goes_right = nodes.children_left >= 0, nodes.missing_go_to_left == 0
    category_splits = {}
    for at, node in enumerate(nodes.__getstate__()["nodes"] if categories else ()):
        if node["split_kind"] >= BY_BITSET:
            known, bitset = categories[node["feature"]], node["left_cat_bitset"]
            is_bitset = node["split_kind"] == BY_BITSET
            left_codes = set_bits(bitset) if is_bitset else _odd_hashes(bitset[0], len(known))
            category_splits[at] = category_split(known, left_codes, nan_goes_right[at])
    return LinkedTree(
        np.append(columns, LEAF)[np.where(is_split, nodes.feature, LEAF)],
        for_single_precision(nodes.threshold),
        nodes.children_left,
        nodes.children_right,
        nan_goes_right,
        values,
        category_splits=category_splits,
    )


def _odd_hashes(seed: np.uint32, n_codes: int) -> Array:
    """The codes that an extra tree sends left. The hash is Chris Wellons' lowbias32."""
    bits = np.arange(n_codes, dtype=np.uint32) ^ seed
    for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B), (16, 1)):
        bits = (bits ^ bits >> shift) * np.uint32(factor)
    return np.flatnonzero(bits & 1)
