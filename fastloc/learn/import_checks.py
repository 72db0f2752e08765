"""Refuse to compile trees whose predictions could change.

Only known features are accepted, so a new feature of a later scikit-learn is refused.
"""

import copy
import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Any, NoReturn

import numpy as np
from sklearn.tree._tree import Tree as SklearnTree

from fastloc.base.arrays import Array, Floats
from fastloc.base.errors import InputError
from fastloc.trees.nodes import LEAF, Ensemble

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
}
_KNOWN_STATE = {"max_depth", "node_count", "nodes", "values"}
_KNOWN_NODE_FIELDS = {
    *("left_child", "right_child", "feature", "threshold", "missing_go_to_left"),
    *("impurity", "n_node_samples", "weighted_n_node_samples", "split_kind", "left_cat_bitset"),
}
_OWN_PREDICTION = ("predict", "ensemble_", "_member_predictions", "_check_rows")
_N_TEST_ROWS = 64


def check_own(estimator: Any) -> None:
    """Refuse a subclass of a fastloc learner that overrides how it predicts."""
    for name in _OWN_PREDICTION:
        owner = next((each for each in type(estimator).__mro__ if name in vars(each)), None)
        if owner and (name in vars(estimator) or not owner.__module__.startswith("fastloc.")):
            _refuse(estimator, f"its own {name}")


def check_features(estimator: Any, part: Any) -> None:
    """Refuse unknown features in `part`, which is the estimator itself or one of its trees."""
    if getattr(part, "is_categorical_", None) is not None:
        raise InputError(
            f"{type(estimator).__name__} with categorical features cannot be compiled; "
            "encode them as numbers, and fit without categorical_features"
        )
    for feature in _unknown_attributes(part):
        _refuse(estimator, feature)
    if hasattr(part, "tree_"):
        for feature in _unknown_structure(part.tree_):
            _refuse(estimator, feature)


def check_predictions(estimator: Any, trees: Ensemble, predict: Callable[[Array], Array]) -> None:
    """Compare with scikit-learn on a few rows, in case a known field has a new meaning."""
    original, rows = copy.copy(estimator), _rows_at_thresholds(trees)
    vars(original).pop("feature_names_in_", None)
    vars(original).update(n_jobs=1, verbose=0)
    expected, predictions = original.predict(rows), predict(rows)
    if trees.values is not None and trees.classes is None:
        agrees = np.allclose(predictions, expected, atol=1e-9 * np.abs(trees.values).max())
    elif not (
        agrees := np.array_equal(predictions, expected)
    ):  # rounding may break a tie either way
        probabilities = np.sort(original.predict_proba(rows[predictions != expected]), axis=1)
        agrees = probabilities.shape[1] > 1 and np.allclose(
            probabilities[:, -1], probabilities[:, -2], rtol=1e-12
        )
    if not agrees:
        _refuse(estimator, "predictions that differ from those of its trees")


def _unknown_attributes(part: Any) -> Iterator[str]:
    """Find unknown fitted state, settings and replaced methods. Ignore users' own notes."""
    defaults = _defaults(part.__class__)
    for name, value in vars(part).items():
        if name in _KNOWN_ATTRIBUTES or value is None:
            continue
        if name in defaults:
            if repr(value) != defaults[name]:
                yield f"the setting {name}"
        elif name.startswith("_") or name.endswith("_") or hasattr(type(part), name):
            yield f"the attribute {name}"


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
    if "split_kind" in nodes.dtype.names and nodes["split_kind"][nodes["left_child"] >= 0].any():
        yield "splits that are not by a threshold"


def _rows_at_thresholds(trees: Ensemble) -> Floats:
    """Make test rows whose values are at a threshold, or one float32 step from it."""
    random = np.random.default_rng(0)
    features = np.concatenate([tree.feature for tree in trees.trees])
    thresholds = np.concatenate([tree.threshold for tree in trees.trees])
    splits = np.flatnonzero((features != LEAF) & (abs(thresholds) < 1e38))
    rows = np.zeros((_N_TEST_ROWS, trees.n_features), np.float32)
    for row in rows if len(splits) else ():
        drawn = random.choice(splits, min(4 * len(row), len(splits)))
        row[features[drawn]] = thresholds[drawn]
    nudged: Floats = np.nextafter(
        rows, random.choice(np.array([-np.inf, np.inf], "f4"), rows.shape)
    )
    return np.where(random.random(rows.shape) < 0.5, rows, nudged)


def _refuse(estimator: Any, feature: str) -> NoReturn:
    raise InputError(
        f"{type(estimator).__name__} with {feature} cannot be compiled, as fastloc does not know "
        "how it predicts; fit plain trees, or upgrade fastloc"
    )
