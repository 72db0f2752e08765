"""Convert scikit-learn's trees to node arrays that give exactly the same predictions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn import ensemble, tree

from fastloc.base.arrays import Array, Doubles
from fastloc.base.errors import InputError
from fastloc.learn.cart import tree_of
from fastloc.learn.import_checks import check_features, check_own
from fastloc.trees.nodes import Ensemble, Tree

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
)
_BOOSTERS = (ensemble.AdaBoostClassifier, ensemble.AdaBoostRegressor)


def ensemble_of(estimator: Any) -> Ensemble:
    """Return the trees of a fitted fastloc or scikit-learn estimator."""
    if isinstance(own := getattr(estimator, "ensemble_", None), Ensemble):
        check_own(estimator)
        return own
    members = _members(estimator)
    is_boosted = type(estimator) in _BOOSTERS
    weights = np.ones(len(members))
    if is_boosted and len(members) > 1:  # a single tree decides even if its weight is 0
        weights = estimator.estimator_weights_[: len(members)]
    classes = getattr(estimator, "classes_", None)

    if classes is None:
        leaf_indices, values = _stacked([_leaf_values(member)[:, :, 0] for member in members])
    elif is_boosted or len(members) == 1:
        # A booster's members may have seen fewer classes than it has.
        own_classes = [
            np.searchsorted(classes, member.classes_) if is_boosted else np.arange(len(classes))
            for member in members
        ]
        winners = (_leaf_values(member)[:, 0].argmax(axis=1) for member in members)
        leaf_indices, values = (
            [own[won] for own, won in zip(own_classes, winners, strict=True)],
            None,
        )
    else:
        leaf_indices, values = _leaf_probabilities(members, len(classes))

    return Ensemble(
        tuple(map(_nodes, members, leaf_indices)),
        np.asarray(weights, float),
        estimator.n_features_in_,
        ("median" if is_boosted else "mean")
        if classes is None
        else ("vote" if values is None else "probability"),
        classes,
        values,
        single_precision=True,
    )


def _members(estimator: Any) -> Sequence[Any]:
    name = type(estimator).__name__
    is_ours = type(estimator).__module__.startswith("fastloc.")
    if type(estimator) not in (*_TREES, *_FORESTS, *_BOOSTERS) and not is_ours:
        raise InputError(
            f"{name} cannot be compiled; give C4.5 trees, or scikit-learn's decision trees, "
            "random forests, extra trees or AdaBoost"
        )
    if not hasattr(estimator, "n_features_in_"):
        raise InputError(f"this {name} is not fitted; call fit first")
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


def _leaf_probabilities(members: Sequence[Any], classes: int) -> tuple[list[Array], Doubles | None]:
    """Return each tree's row indices into a table of class probabilities, and that table.

    A pure leaf's index is its class. If all leaves are pure, the table is None: the trees vote.
    """
    leaf_indices, mixed_rows, count = [], [], classes
    for member in members:
        probabilities = _leaf_values(member)[:, 0]
        indices, is_mixed = probabilities.argmax(axis=1), probabilities.max(axis=1) != 1
        indices[is_mixed] = count + np.arange(is_mixed.sum())
        count += is_mixed.sum()
        leaf_indices.append(indices)
        mixed_rows.append(probabilities[is_mixed])
    return leaf_indices, np.concatenate([np.eye(classes), *mixed_rows]) if count > classes else None


def _nodes(member: Any, leaf_indices: Array) -> Tree:
    """Convert a whole tree. `leaf_indices` has each leaf's class, or its row of leaf values."""
    nodes = member.tree_
    splits, by_node = nodes.children_left >= 0, np.zeros(nodes.node_count, np.int64)
    by_node[~splits] = leaf_indices
    whole = tree_of(nodes, splits, by_node, nodes.missing_go_to_left == 0)
    # scikit-learn 1.6 can split at NaN, which sends every number right.
    return whole._replace(threshold=np.where(np.isnan(whole.threshold), -np.inf, whole.threshold))
