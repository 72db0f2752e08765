"""Refuse to compile trees whose predictions could change.

Only known features are accepted, so a new feature of a later scikit-learn is refused.
"""

import inspect
from collections.abc import Iterator, Mapping
from functools import cache
from types import MethodType
from typing import Any

from sklearn.tree._tree import Tree as SklearnTree

from fastloc.base.errors import InputError
from fastloc.trees.importers.imported import refuse

# The attributes that the importer reads, and those that only control or describe training.
_KNOWN_ATTRIBUTES = {
    *("tree_", "estimators_", "estimator_weights_", "classes_", "n_classes_", "n_outputs_"),
    *("n_features_in_", "feature_names_in_", "estimator", "estimator_", "estimator_errors_"),
    *("criterion", "splitter", "max_depth", "max_features", "max_features_", "max_leaf_nodes"),
    *("min_samples_split", "min_samples_leaf", "min_weight_fraction_leaf", "min_impurity_decrease"),
    *("ccp_alpha", "class_weight", "monotonic_cst", "random_state", "categorical_features"),
    *("n_estimators", "bootstrap", "max_samples", "n_jobs", "verbose", "warm_start"),
    *("oob_score", "oob_score_", "oob_prediction_", "oob_decision_function_"),
    *("algorithm", "learning_rate", "loss"),
    *("_n_samples", "_n_samples_bootstrap", "_sample_weight", "_metadata_request"),
    *("is_categorical_", "_categorical_encoder", "_categorical_counts", "_preprocessor"),
    # Bagging
    *("estimators_features_", "bootstrap_features", "_max_samples", "_max_features", "_seeds"),
    # Gradient boosting
    *("init", "init_", "_loss", "n_trees_per_iteration_", "n_estimators_", "subsample", "alpha"),
    *("validation_fraction", "n_iter_no_change", "tol", "train_score_", "validation_score_"),
    *("oob_improvement_", "oob_scores_", "_rng", "_random_seed", "_feature_subsample_rng"),
    *("_predictors", "_baseline_prediction", "_bin_mapper", "_is_categorical_remapped"),
    *("max_iter", "max_bins", "l2_regularization", "interaction_cst", "quantile", "scoring"),
    *("early_stopping", "do_early_stopping_", "_use_validation_data", "_scorer"),
    *("_label_encoder", "_n_features", "_fitted_with_sw"),
}
_KNOWN_STATE = {"max_depth", "node_count", "nodes", "values"}
_KNOWN_NODE_FIELDS = {
    *("left_child", "right_child", "feature", "threshold", "missing_go_to_left"),
    *("impurity", "n_node_samples", "weighted_n_node_samples", "split_kind", "left_cat_bitset"),
}
BY_BITSET, BY_HASH = 1, 2  # the `split_kind` of a categorical split
_OWN_PREDICTION = ("predict", "ensemble_", "_member_predictions", "_check_rows")


def check_own(estimator: Any) -> None:
    """Refuse a subclass of a fastloc learner that overrides how it predicts."""
    for name in _OWN_PREDICTION:
        owner = next((each for each in type(estimator).__mro__ if name in vars(each)), None)
        if owner and (name in vars(estimator) or not owner.__module__.startswith("fastloc.")):
            refuse(type(estimator).__name__, f"its own {name}")


def check_fitted(estimator: Any) -> None:
    if not hasattr(estimator, "n_features_in_"):
        raise InputError(f"this {type(estimator).__name__} is not fitted; call fit first")


def check_features(estimator: Any, part: Any) -> None:
    """Refuse unknown features in `part`, which is the estimator itself or one of its trees."""
    has_encoder = any(
        getattr(each, "_preprocessor", None) is not None for each in (part, estimator)
    )
    if getattr(part, "is_categorical_", None) is not None and not has_encoder:
        refuse(type(estimator).__name__, "categorical features that have no encoder")
    for feature in _unknown_attributes(part):
        refuse(type(estimator).__name__, feature)
    if hasattr(part, "tree_"):
        for feature in _unknown_structure(part.tree_):
            refuse(type(estimator).__name__, feature)


def _unknown_attributes(part: Any) -> Iterator[str]:
    """Find unknown fitted state, settings and replaced methods. Ignore users' own notes."""
    defaults = _defaults(part.__class__)
    for name, value in vars(part).items():
        if name in _KNOWN_ATTRIBUTES or value is None:
            continue
        if inspect.ismethod(value) and value == _own_method(part, name):
            continue  # early stopping with a scorer replaces a method, then puts it back
        if name in defaults:
            if repr(value) != defaults[name]:
                yield f"the setting {name}"
        elif name.startswith("_") or name.endswith("_") or hasattr(type(part), name):
            yield f"the attribute {name}"


def _own_method(part: Any, name: str) -> MethodType | None:
    function = getattr(type(part), name, None)
    return MethodType(function, part) if callable(function) else None


@cache
def _defaults(kind: type) -> Mapping[str, str]:
    return {name: repr(each.default) for name, each in inspect.signature(kind).parameters.items()}


def _unknown_structure(tree: Any) -> Iterator[str]:
    if type(tree) is not SklearnTree:
        yield f"a tree of the type {type(tree).__name__}"
        return
    state = tree.__getstate__()
    nodes = state["nodes"]
    yield from (f"the tree state {key}" for key in state.keys() - _KNOWN_STATE)
    for field in set(nodes.dtype.names) - _KNOWN_NODE_FIELDS:
        if nodes[field].any():
            yield f"the node field {field}"
    if "split_kind" in nodes.dtype.names and nodes["split_kind"].max() > BY_HASH:
        yield "a new kind of split"
