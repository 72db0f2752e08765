"""Convert scikit-learn's gradient boosting, both the exact and the histogram kind."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import dummy, ensemble

from fastloc.base.arrays import Doubles
from fastloc.trees.importers.imported import Imported, refuse, set_bits
from fastloc.trees.importers.sklearn_checks import check_features, check_fitted
from fastloc.trees.importers.sklearn_parts import (
    categories_of,
    category_split,
    describe,
    linked_tree,
)
from fastloc.trees.links import Link
from fastloc.trees.nodes import LEAF
from fastloc.trees.sums import LinkedTree, TreeSum

_EXACT = ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor
_HISTOGRAM = ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor
ESTIMATORS = *_EXACT, *_HISTOGRAM

_LINKS = {
    "IdentityLink": Link("identity"),
    "LogLink": Link("exp"),
    "LogitLink": Link("sigmoid"),
    "HalfLogitLink": Link("sigmoid", divisor=0.5),
    "MultinomialLogit": Link("softmax"),
}


def from_estimator(estimator: Any) -> Imported:
    """Convert a fitted estimator, or refuse it."""
    check_fitted(estimator)
    check_features(estimator, estimator)
    link_name = type(estimator._loss.link).__name__
    if link_name not in _LINKS:
        refuse(type(estimator).__name__, f"the link function {link_name}")
    link = _LINKS[link_name]
    if type(estimator) in _EXACT:
        trees, base = _exact_trees(estimator), _constant_start(estimator)
        link = link._replace(cutoff=-np.finfo(float).tiny.item())  # a score of 0 gives class 1
    else:
        trees, base = _histogram_trees(estimator), estimator._baseline_prediction.ravel()
    classes = getattr(estimator, "classes_", None)
    if classes is not None and len(classes) < 2:
        refuse(type(estimator).__name__, "only one class")
    return describe(estimator, TreeSum(list(trees), base, estimator.n_features_in_, link, classes))


def _constant_start(estimator: Any) -> Doubles:
    start = estimator.init_
    is_dummy = type(start) in (dummy.DummyClassifier, dummy.DummyRegressor)
    if start != "zero" and (not is_dummy or start.strategy == "stratified"):
        refuse(type(estimator).__name__, f"init={type(start).__name__}")
    scores: Doubles = estimator._raw_predict_init(np.zeros((1, estimator.n_features_in_), "f4"))[0]
    return scores


def _exact_trees(estimator: Any) -> Iterator[LinkedTree]:
    columns = np.arange(estimator.n_features_in_)
    for (_, output), member in np.ndenumerate(estimator.estimators_):
        check_features(estimator, member)
        values = estimator.learning_rate * member.tree_.value[:, 0]
        tree = linked_tree(member.tree_, values, categories_of(estimator), columns)
        yield tree._replace(output=output)


def _histogram_trees(estimator: Any) -> Iterator[LinkedTree]:
    categories = categories_of(estimator)
    # The trees see the categorical columns first.
    columns = np.array(sorted(range(estimator.n_features_in_), key=lambda at: at not in categories))
    for iteration in estimator._predictors:
        for output, predictor in enumerate(iteration):
            nodes = predictor.nodes
            feature = np.where(nodes["is_leaf"], LEAF, columns[nodes["feature_idx"]])
            nan_goes_right = nodes["missing_go_to_left"] == 0
            category_splits = {
                at: category_split(
                    categories[feature[at]],
                    set_bits(predictor.raw_left_cat_bitsets[nodes["bitset_idx"][at]]),
                    nan_goes_right[at],
                )
                for at in np.flatnonzero(nodes["is_categorical"] & (feature != LEAF)).tolist()
            }
            yield LinkedTree(
                feature,
                nodes["num_threshold"],
                nodes["left"].astype(np.int64),
                nodes["right"].astype(np.int64),
                nan_goes_right,
                nodes["value"][:, None],
                output,
                category_splits,
            )
