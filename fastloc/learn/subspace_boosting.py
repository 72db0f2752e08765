"""AdaBoost.M1 over unpruned C4.5 trees on a sparse table, with random features for each tree.

It differs from Weka's method, which `boosting` follows, in three ways that suit many classes and
many sparse features:

- Each tree sees a random subset of the features, so no single feature can mislead all.
- Where AdaBoost.M1 would stop, the weights start again from 1.
- A split needs a share of the best gain. The gain ratio alone prefers to split off the few rows
  that have a rare feature, which makes a tree one long chain.
"""

from collections.abc import Mapping

import numpy as np
from joblib import effective_n_jobs
from scipy.sparse import csr_array

from fastloc.base.arrays import Bools, Indices, SparseRows
from fastloc.base.progress import with_progress
from fastloc.learn.c45.state import TreeSettings
from fastloc.learn.c45.thread_pool import ThreadPool
from fastloc.learn.c45.trainer import TreeTrainer
from fastloc.trees.nodes import Ensemble

_ERROR_RANGE = 0.001, 0.45  # keeps every vote finite and positive


def boost_in_subspaces(
    table: SparseRows,
    classes: Indices,
    subspaces: Bools,
    categories: Mapping[int, int],
    *,
    min_leaf: int,
    min_gain_share: float,
) -> Ensemble:
    """Grow one tree for each subspace.

    Parameters
    ----------
    table : SparseRows of shape (n_samples, n_features)
        The training samples. Values must not be negative, and an absent one counts as 0.
    classes : ndarray of shape (n_samples,)
        Their classes, numbered from 0.
    subspaces : ndarray of bool of shape (n_trees, n_features)
        The features that each tree may test.
    categories : dict of int to int
        The number of categories of each categorical feature.
    min_leaf : int
        At least two branches of a split must have this much weight.
    min_gain_share : float
        The share of a node's best gain that a split needs, from 0 to 1. 0 is C4.5's own rule.

    Returns
    -------
    Ensemble
        The trees and their votes.
    """
    X = csr_array((table.values, table.columns, table.starts), (table.height, table.width)).tocsc()
    X.eliminate_zeros()
    settings = TreeSettings(float(min_leaf), prune=False, min_gain_share=float(min_gain_share))
    trees, votes, weights = [], [], np.ones(table.height)
    with ThreadPool(effective_n_jobs(-1)) as pool:
        trainer = TreeTrainer(X, classes, np.arange(table.height), categories, settings, pool)
        for features in with_progress(subspaces, "Boosting"):
            trained, predictions = trainer.train(weights, features)
            wrong = predictions != classes
            error = np.average(wrong, weights=weights)
            odds = 1 / np.clip(error, *_ERROR_RANGE) - 1
            trees.append(trained.tree)
            votes.append(np.log(odds))
            weights = weights * np.where(wrong, odds, 1) if 0 < error < 0.5 else np.ones(len(wrong))
            weights /= weights.mean()
    return Ensemble(
        tuple(trees), np.array(votes), table.width, classes=np.arange(classes.max() + 1)
    )
