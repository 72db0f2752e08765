"""Read LightGBM's text format, which its boosters and estimators also give."""

import json
import re
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fastloc.base.arrays import Array
from fastloc.base.errors import InputError
from fastloc.trees.importers.imported import FrameCategories, Imported, no_tree, refuse, set_bits
from fastloc.trees.links import Link, LinkKind
from fastloc.trees.nodes import LEAF
from fastloc.trees.sums import NO_RANGE, CategorySplit, LinkedTree, TreeSum

_ZERO = float(np.float32(1e-35))  # LightGBM reads every number from -_ZERO to _ZERO as 0

# The parts of a split's `decision_type`.
_IS_CATEGORICAL, _DEFAULT_LEFT, _ZERO_IS_MISSING, _NAN_IS_MISSING = 1, 2, 4, 8

_LINKS: dict[str, LinkKind] = {
    **dict.fromkeys(["regression", "regression_l1", "huber", "fair", "quantile"], "identity"),
    **dict.fromkeys(["mape", "lambdarank", "rank_xendcg", "custom"], "identity"),
    **dict.fromkeys(["poisson", "gamma", "tweedie"], "exp"),
    **dict.fromkeys(["binary", "multiclassova", "cross_entropy"], "sigmoid"),
    "multiclass": "softmax",
}
_CLASSIFIERS = ("binary", "multiclass", "multiclassova")


def from_object(source: Any) -> Imported:
    """Convert an estimator or a booster. After early stopping, both use the best iteration."""
    name = type(source).__name__
    if name == "Booster":
        return from_text(source.model_to_string())._replace(reference=_predictor(source))
    if name not in ("LGBMClassifier", "LGBMRegressor", "LGBMRanker"):
        raise InputError(f"LightGBM's {name} cannot be compiled; give an estimator or a Booster")
    if not source.__sklearn_is_fitted__():
        raise InputError(f"this {name} is not fitted; call fit first")
    if source.get_params().get("pred_early_stop"):
        refuse(name, "pred_early_stop")
    imported = from_text(source.booster_.model_to_string(), name)
    trees = imported.trees
    assert isinstance(trees, TreeSum)
    classes = source.classes_ if name == "LGBMClassifier" else None
    if classes is not None and trees.link.kind not in ("sigmoid", "softmax"):
        refuse(name, "an objective that gives no probabilities")
    if classes is not None and max(len(trees.base), 2) != len(classes):
        refuse(name, f"{len(classes)} classes for {len(trees.base)} scores")
    reference = _predictor(source.booster_)
    return imported._replace(trees=replace(trees, classes=classes), reference=reference)


def from_text(text: str, name: str = "LightGBM") -> Imported:
    """Convert the content of a model file."""
    body, footer = text.split("\nend of trees\n")
    header, *blocks = map(_fields, body.split("\nTree="))
    if header["version"] not in ("v2", "v3", "v4"):
        refuse(name, f"the file format {header['version']}")
    if any(block.get("is_linear", "0") != "0" for block in blocks):
        refuse(name, "linear_tree")
    n_scores, n_features = int(header["num_tree_per_iteration"]), int(header["max_feature_idx"]) + 1
    objective, *options = header.get("objective", "custom").split()
    link = _link(name, objective, options)
    if "average_output" in header:  # a random forest
        link = link._replace(divisor=link.divisor * max(len(blocks) // n_scores, 1))

    decisions = [_numbers(block, "decision_type", np.int64) for block in blocks]
    used = {int(kind) for kind in np.unique(np.concatenate([[0], *decisions])) if kind % 2 == 0}
    zero_is_missing = any(kind & _ZERO_IS_MISSING for kind in used)
    if zero_is_missing and any(kind & _NAN_IS_MISSING for kind in used):
        refuse(name, "zero_as_missing in only some of its trees")

    trees = [_tree(block, decisions[at], at % n_scores) for at, block in enumerate(blocks)]
    classes = np.arange(max(n_scores, 2)) if objective in _CLASSIFIERS else None
    missing = (-_ZERO, _ZERO) if zero_is_missing else NO_RANGE
    model = TreeSum(trees or [no_tree()], np.zeros(n_scores), n_features, link, classes, missing)
    names = header["feature_names"].split(" ")
    if len(names) != n_features:
        raise ValueError("the names do not match the features")
    is_named = names != [f"Column_{at}" for at in range(n_features)]
    return Imported(model, name, names if is_named else None, _frame_categories(footer))


def _predictor(booster: Any) -> Any:
    return partial(booster.predict, num_threads=1)


def _fields(block: str) -> dict[str, str]:
    return dict(line.partition("=")[::2] for line in block.split("\n"))


def _numbers(block: dict[str, str], field: str, dtype: type) -> Array:
    return np.array(block.get(field, "").split(), dtype)


def _link(name: str, objective: str, options: list[str]) -> Link:
    settings = dict(option.partition(":")[::2] for option in options)
    if objective not in _LINKS or settings.keys() - {"sqrt", "sigmoid", "num_class"}:
        refuse(name, f"the objective {' '.join([objective, *options])}")
    is_squared = "sqrt" in settings and _LINKS[objective] == "identity"
    kind = "signed-square" if is_squared else _LINKS[objective]
    return Link(kind, divisor=1 / float(settings.get("sigmoid", 1)))


def _tree(block: dict[str, str], decision: Array, output: int) -> LinkedTree:
    """The splits come first, then the leaves. In the file, the child ~n is leaf n."""
    values, threshold = _numbers(block, "leaf_value", float), _numbers(block, "threshold", float)
    feature = _numbers(block, "split_feature", np.int64)
    children = np.stack([_numbers(block, f"{side}_child", np.int64) for side in ("left", "right")])
    n_splits = len(values) - 1
    if {len(feature), len(threshold), len(decision), children.shape[1]} != {n_splits}:
        raise ValueError("a tree's arrays differ in length")

    is_categorical = decision & _IS_CATEGORICAL > 0
    category_splits = {}
    if is_categorical.any():
        starts, words = (_numbers(block, f"cat_{x}", np.int64) for x in ("boundaries", "threshold"))
        for node in np.flatnonzero(is_categorical).tolist():
            at = int(threshold[node])
            category_splits[node] = _category_split(set_bits(words[starts[at] : starts[at + 1]]))

    # Without a rule for missing values, NaN counts as 0.
    has_rule = decision & (_ZERO_IS_MISSING | _NAN_IS_MISSING) > 0
    nan_goes_right = np.where(has_rule, decision & _DEFAULT_LEFT == 0, threshold < 0)
    beside_zero = np.where(threshold < 0, np.nextafter(-_ZERO, -1), _ZERO)
    threshold = np.where(abs(threshold) <= _ZERO, beside_zero, threshold)
    left, right = np.where(children < 0, n_splits + ~children, children)

    def with_leaves(at_splits: Array, at_leaves: Any = 0) -> Array:
        return np.concatenate([at_splits, np.full(len(values), at_leaves, at_splits.dtype)])

    return LinkedTree(
        with_leaves(feature, LEAF),
        with_leaves(threshold),
        with_leaves(left),
        with_leaves(right),
        with_leaves(nan_goes_right | is_categorical),
        np.concatenate([np.zeros(n_splits), values])[:, None],
        output,
        category_splits,
    )


def _category_split(categories: Array) -> CategorySplit:
    """These categories go left. LightGBM rounds a value towards zero to get its category."""
    low = np.where(categories == 0, np.nextafter(-1, 0), categories)
    return CategorySplit(low, np.nextafter(categories + 1.0, 0), go_right=False)


def _frame_categories(footer: str) -> FrameCategories:
    stored = re.search(r"^pandas_categorical:(.*)", footer, re.MULTILINE)
    labels = (json.loads(stored[1]) if stored else None) or []
    # The file does not name the coded columns. Usually they are its categorical features.
    listed = re.search(r"^\[categorical_feature: ([\d,]+)\]", footer, re.MULTILINE)
    columns = sorted(map(int, listed[1].split(","))) if listed else []
    return FrameCategories(labels, columns if labels and len(columns) == len(labels) else None)
