"""Read XGBoost's JSON format, which its boosters and estimators also give."""

import json
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from fastloc.base.arrays import Array, Doubles
from fastloc.base.errors import InputError
from fastloc.trees.importers.imported import FrameCategories, Imported, no_tree, refuse
from fastloc.trees.links import Link, LinkKind
from fastloc.trees.nodes import LEAF
from fastloc.trees.sums import (
    NO_RANGE,
    CategorySplit,
    LinkedTree,
    Range,
    TreeSum,
    for_single_precision,
)

Json = dict[str, Any]

_ESTIMATORS = ("XGBClassifier", "XGBRegressor", "XGBRanker", "XGBRFClassifier", "XGBRFRegressor")
_LINKS: dict[str, LinkKind] = {
    **dict.fromkeys(["reg:squarederror", "reg:squaredlogerror", "reg:linear"], "identity"),
    **dict.fromkeys(["reg:absoluteerror", "reg:pseudohubererror", "reg:quantileerror"], "identity"),
    **dict.fromkeys(["rank:pairwise", "rank:ndcg", "rank:map", "binary:logitraw"], "identity"),
    **dict.fromkeys(["count:poisson", "reg:gamma", "reg:tweedie"], "exp"),
    **dict.fromkeys(["survival:cox", "survival:aft"], "exp"),
    **dict.fromkeys(["binary:logistic", "reg:logistic"], "sigmoid"),
    **dict.fromkeys(["multi:softprob", "multi:softmax"], "softmax"),
    "binary:hinge": "step",
}
_MODEL_FIELDS = {
    "cats",
    "gbtree_model_param",
    "iteration_indptr",
    "tree_info",
    "trees",
    "weight_drop",
}
_CLASSIFIERS = ("binary:logistic", "binary:hinge", "multi:softprob", "multi:softmax")
# XGBoost predicts class 1 if its output is over 0.5. Up to 9e-8, a float32 sigmoid gives 0.5.
_CUTOFFS = {"identity": 0.5, "sigmoid": 9e-8}


def from_object(source: Any) -> Imported:
    """Convert an estimator or a booster."""
    name = type(source).__name__
    if name == "Booster":
        imported = _convert(learner := _learner(source), "XGBoost", role=None)
        if learner["objective"]["name"] == "multi:softmax":  # it gives only labels to compare
            return imported
        return imported._replace(reference=partial(source.inplace_predict, validate_features=False))
    if name not in _ESTIMATORS:
        raise InputError(f"XGBoost's {name} cannot be compiled; give an estimator or a Booster")
    if not source.__sklearn_is_fitted__():
        raise InputError(f"this {name} is not fitted; call fit first")
    role = "classifier" if name.endswith("Classifier") else "regressor"
    imported = _convert(_learner(source.get_booster()), name, role, source.missing)
    predict = source.predict_proba if role == "classifier" else source.predict
    return imported._replace(reference=partial(predict, validate_features=False))


def from_json(text: str | bytearray) -> Imported:
    """Convert a model file. It predicts as the estimator or the booster that saved it did."""
    learner = json.loads(text)["learner"]
    role = None
    if "scikit_learn" in learner["attributes"]:
        role = json.loads(learner["attributes"]["scikit_learn"]).get("_estimator_type", "regressor")
    return _convert(learner, "XGBoost", role)


def from_ubjson(content: bytes) -> Imported:
    """Convert a model file in the binary form of JSON, which XGBoost itself decodes."""
    import xgboost

    return from_json(xgboost.Booster(model_file=bytearray(content)).save_raw("json"))


def _learner(booster: Any) -> Json:
    learner: Json = json.loads(booster.save_raw("json"))["learner"]
    return learner


def _convert(learner: Json, name: str, role: str | None, missing: float | None = None) -> Imported:
    """`role` is an estimator's type, or None for a booster, which ignores early stopping."""
    booster, sizes = learner["gradient_booster"], learner["learner_model_param"]
    objective = learner["objective"]["name"]
    if booster["name"] not in ("gbtree", "dart"):
        refuse(name, f"the booster {booster['name']}")
    if objective not in _LINKS:
        refuse(name, f"the objective {objective}")
    link = Link(_LINKS[objective], cutoff=_CUTOFFS.get(_LINKS[objective], 0.0))
    n_targets, n_classes = int(sizes.get("num_target", 1)), int(sizes["num_class"])
    n_scores = max(n_targets, n_classes)
    is_classifier = role == "classifier" if role else objective in _CLASSIFIERS and n_targets == 1
    if is_classifier and n_targets > 1:
        raise InputError(f"{name} with several outputs cannot be compiled; fit one for each")

    model = booster.get("gbtree", booster)["model"]
    if unknown := model.keys() - _MODEL_FIELDS:
        refuse(name, f"the field {min(unknown)}")
    count = len(model["trees"])
    if role and "best_iteration" in learner["attributes"]:
        rounds = int(learner["attributes"]["best_iteration"]) + 1
        if "iteration_indptr" in model:
            count = model["iteration_indptr"][rounds]
        else:  # before XGBoost 2
            count = rounds * n_scores * int(model["gbtree_model_param"]["num_parallel_tree"])
    as_missing = _rounding_to(missing)
    # XGBoost 3.4 moved DART's weights into the model.
    weights = _singles((booster | model).get("weight_drop") or np.ones(count))
    trees = [
        _tree(model["trees"][at], model["tree_info"][at], weights[at], as_missing)
        for at in range(count)
    ]
    if any(not 0 <= tree.output <= n_scores - tree.values.shape[1] for tree in trees):
        raise ValueError("a tree adds to a score that does not exist")

    classes = np.arange(max(n_scores, 2)) if is_classifier else None
    base = _base(sizes["base_score"], link.kind) + np.zeros(n_scores)
    n_features = int(sizes["num_feature"])
    trees_sum = TreeSum(trees or [no_tree()], base, n_features, link, classes, as_missing)
    names = learner.get("feature_names") or None
    return Imported(trees_sum, name, names, _frame_categories(model))


def _singles(numbers: Any) -> Doubles:
    """XGBoost's numbers are float32, and the file has their shortest decimal form."""
    return np.array(numbers, np.float32).astype(np.float64)


def _below(numbers: Any) -> Doubles:
    """The largest doubles that are below these numbers after rounding to float32."""
    with np.errstate(over="ignore"):
        return for_single_precision(np.nextafter(np.array(numbers, np.float32), -np.inf))


def _rounding_to(marker: float | None) -> Range:
    """The doubles that equal this marker in float32."""
    if marker is None or np.isnan(marker):
        return NO_RANGE
    low = marker if marker == -np.inf else np.nextafter(_below(marker), np.inf)
    return float(low), float(for_single_precision(_singles(marker)))


def _base(stored: str, kind: LinkKind) -> Doubles:
    """The file has the first prediction, with the link applied, and not the first score."""
    first = _singles(stored.strip("[]").split(","))
    if kind == "sigmoid":
        return np.log(first / (1 - first))
    return np.log(first) if kind == "exp" else first


def _tree(tree: Json, output: int, weight: float, missing: Range) -> LinkedTree:
    left, right = np.array([tree["left_children"], tree["right_children"]], np.int64)
    is_leaf, conditions = left == -1, _singles(tree["split_conditions"])
    width = int(tree["tree_param"]["size_leaf_vector"])
    values: Array = conditions[:, None]
    if width > 1 and "leaf_weights" in tree:
        values = _singles(tree["leaf_weights"]).reshape(-1, width)[np.where(is_leaf, right, 0)]
    elif width > 1:  # before XGBoost 3.2
        values = _singles(tree["base_weights"]).reshape(-1, width)
    if {len(values), len(conditions), len(tree["default_left"])} != {len(left)}:
        raise ValueError("a tree's arrays differ in length")

    category_splits = {}
    fields = (tree.get(f"categories_{field}", ()) for field in ("nodes", "segments", "sizes"))
    for node, start, size in zip(*fields, strict=True):
        if not is_leaf[node]:  # these go right; a value is rounded down to get its category
            categories = np.sort(tree["categories"][start : start + size])
            low, high = np.nextafter(_below(categories), np.inf), _below(categories + 1)
            category_splits[node] = CategorySplit(low, high, True, missing)
    return LinkedTree(
        np.where(is_leaf, LEAF, np.array(tree["split_indices"], np.int64)),
        _below(conditions),  # XGBoost goes left if the value is less than the condition
        left,
        right,
        ~np.array(tree["default_left"], bool),
        np.where(is_leaf[:, None], values * weight, 0),
        output,
        category_splits,
    )


def _frame_categories(model: Json) -> FrameCategories:
    """From version 3.1, XGBoost stores the labels of a data frame's categories."""
    stored = {
        column: entry
        for column, entry in enumerate(model.get("cats", {}).get("enc", ()))
        if entry["values"]
    }
    labels = []
    for entry in stored.values():
        if "offsets" not in entry:
            labels.append(entry["values"])
        elif 0 <= min(entry["values"]) <= max(entry["values"]) < 128:
            text = bytes(entry["values"]).decode()
            labels.append([text[start:end] for start, end in pairwise(entry["offsets"])])
        else:  # XGBoost cuts labels that are not ASCII in the wrong places
            return FrameCategories([], None)
    return FrameCategories(labels, list(stored) or None)
