"""Convert scikit-learn's decision trees, forests, bagging and AdaBoost, and fastloc's learners."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import ensemble, tree

from fastloc.base.arrays import Array, Doubles
from fastloc.base.errors import InputError
from fastloc.trees.importers.imported import Imported, refuse
from fastloc.trees.importers.sklearn_checks import check_features, check_fitted, check_own
from fastloc.trees.importers.sklearn_parts import (
    categories_of,
    describe,
    linked_tree,
    node_order,
    tree_of,
)
from fastloc.trees.nodes import LEAF, Combine, Ensemble, Tree, index_probabilities
from fastloc.trees.sums import TreeSum, sum_of

_TREES = (
    tree.DecisionTreeClassifier,
    tree.DecisionTreeRegressor,
    tree.ExtraTreeClassifier,
    tree.ExtraTreeRegressor,
)
_FORESTS = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
    ensemble.BaggingClassifier,
    ensemble.BaggingRegressor,
)
_BOOSTERS = (ensemble.AdaBoostClassifier, ensemble.AdaBoostRegressor)
ESTIMATORS = *_TREES, *_FORESTS, *_BOOSTERS


def from_estimator(estimator: Any) -> Imported:
    """Convert a fitted estimator, or refuse it."""
    if isinstance(getattr(estimator, "ensemble_", None), Ensemble):
        check_own(estimator)
        return describe(estimator, estimator._with_probabilities())._replace(reference=None)
    members = _members(estimator)
    forest = _ensemble(estimator, members)
    if any(getattr(member, "is_categorical_", None) is not None for member in members):
        return describe(estimator, _with_categories(estimator, members, forest))
    return describe(estimator, forest)


def _ensemble(estimator: Any, members: Sequence[Any]) -> Ensemble:
    is_boosted = type(estimator) in _BOOSTERS
    weights = np.ones(len(members))
    if is_boosted and len(members) > 1:  # a single tree decides even if its weight is 0
        weights = np.asarray(estimator.estimator_weights_[: len(members)], float)
    classes, softmax_divisor = getattr(estimator, "classes_", None), None

    combine: Combine
    if classes is None:
        leaf_indices, values = _stacked([_leaf_values(member)[:, :, 0] for member in members])
        combine = "median" if is_boosted else "mean"
    elif is_boosted:
        winners = [each.classes_[_leaf_values(each)[:, 0].argmax(axis=1)] for each in members]
        leaf_indices, values = [np.searchsorted(classes, won) for won in winners], None
        combine = "vote"
        softmax_divisor = weights.sum() * max(len(classes) - 1, 1) ** 2 / len(classes)  # SAMME
    else:
        tables = (_class_probabilities(estimator, member) for member in members)
        leaf_indices, values = index_probabilities(tables, len(classes))
        combine = "vote" if values is None else "probability"

    trees = tuple(map(_nodes, members, leaf_indices, _columns(estimator, members)))
    n_features = estimator.n_features_in_
    return Ensemble(trees, weights, n_features, combine, classes, values, True, softmax_divisor)


def _with_categories(estimator: Any, members: Sequence[Any], forest: Ensemble) -> TreeSum:
    """Only a tree sum can test categories, so write the forest as one."""
    if forest.combine == "median":
        refuse(type(estimator).__name__, "categorical features")
    plain, trees = sum_of(forest), []
    for member, summed, columns in zip(
        members, plain.trees, _columns(estimator, members), strict=True
    ):
        # A forest encodes the categories for all its trees. Otherwise each tree does.
        categories = categories_of(member if member._preprocessor else estimator)
        values = np.empty_like(summed.values)
        values[node_order(member.tree_, member.tree_.children_left >= 0)] = summed.values
        trees.append(linked_tree(member.tree_, values, categories, columns))
    return replace(plain, trees=trees)


def _columns(estimator: Any, members: Sequence[Any]) -> Sequence[Array]:
    """The columns that each tree sees. Bagging gives each tree its own."""
    every_column = [np.arange(estimator.n_features_in_)] * len(members)
    return getattr(estimator, "estimators_features_", every_column)


def _members(estimator: Any) -> Sequence[Any]:
    name = type(estimator).__name__
    is_ours = type(estimator).__module__.startswith("fastloc.")
    if type(estimator) not in ESTIMATORS and not is_ours:
        raise InputError(
            f"{name} cannot be compiled; give trees from XGBoost, LightGBM or scikit-learn, "
            "or fastloc's C4.5"
        )
    check_fitted(estimator)
    members: Sequence[Any] = getattr(estimator, "estimators_", [estimator])
    for member in members:
        if is_ours or type(member) not in _TREES:
            raise InputError(f"{name} of {type(member).__name__} cannot be compiled; use trees")
    for part in (estimator, *members):
        check_features(estimator, part)
    if hasattr(estimator, "classes_") and members[0].n_outputs_ > 1:
        raise InputError(f"{name} with several outputs cannot be compiled; fit one for each")
    return members


def _leaf_values(member: Any) -> Doubles:
    """Return the leaf values, of shape (n_leaves, n_outputs, n_classes)."""
    values: Doubles = member.tree_.value[member.tree_.children_left < 0]
    return values


def _stacked(rows: Sequence[Doubles]) -> tuple[list[Array], Doubles]:
    """Stack all trees' leaf values. Return each tree's row indices, and the stacked table."""
    ends = np.cumsum([len(each) for each in rows])
    return np.split(np.arange(ends[-1]), ends[:-1]), np.concatenate(rows)


def _class_probabilities(estimator: Any, member: Any) -> Doubles:
    """Return (n_leaves, n_classes). A bagged tree may have seen only some of the classes."""
    own = _leaf_values(member)[:, 0]
    if own.shape[1] == len(estimator.classes_):
        return own
    probabilities = np.zeros((len(own), len(estimator.classes_)))
    probabilities[:, member.classes_.astype(np.int64)] = own
    return probabilities


def _nodes(member: Any, leaf_indices: Array, columns: Array) -> Tree:
    """Convert a whole tree. `leaf_indices` has each leaf's class, or its row of leaf values."""
    nodes = member.tree_
    splits, by_node = nodes.children_left >= 0, np.zeros(nodes.node_count, np.int64)
    by_node[~splits] = leaf_indices
    whole = tree_of(nodes, splits, by_node, nodes.missing_go_to_left == 0)
    return whole._replace(
        feature=np.append(columns, LEAF).astype(np.int32)[whole.feature],
        # scikit-learn 1.6 can split at NaN, which sends every number right.
        threshold=np.where(np.isnan(whole.threshold), -np.inf, whole.threshold),
    )
