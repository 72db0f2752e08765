"""The tree format that the learners produce and the compiler reads."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from fastloc.base.arrays import Array, Bools, Doubles, Ints
from fastloc.trees.links import Link

LEAF = -1

Combine = Literal["vote", "probability", "mean", "median"]


class Tree(NamedTuple):
    """A binary tree as parallel arrays. Node 0 is the root, and children come after their parent.

    A row goes to node `child` if `row[feature] <= threshold`, and otherwise to `child + 1`. A split
    with more branches is written as nested binary splits.

    Attributes
    ----------
    feature : ndarray of shape (n_nodes,)
        The feature that a split tests, or LEAF.
    threshold : ndarray of shape (n_nodes,)
        The threshold of a split.
    child : ndarray of shape (n_nodes,)
        At a split, its left child. At a leaf, the index of its leaf value: a class, or a row of
        the ensemble's `values`.
    nan_goes_right : ndarray of shape (n_nodes,)
        Where a split sends NaN. fastloc's own learners always send it left.
    """

    feature: Ints
    threshold: Doubles
    child: Ints
    nan_goes_right: Bools


@dataclass(frozen=True)
class Ensemble:
    """Trees, and the rule that combines their leaf values.

    Parameters
    ----------
    trees : tuple of Tree
        The trees.
    weights : ndarray of shape (n_trees,)
        The weight of each tree, for "vote" and "median".
    n_features : int
        The number of columns in a row.
    combine : {"vote", "probability", "mean", "median"}, default="vote"
        "vote" predicts the class with most weight, and "probability" the class with the highest
        mean probability. A tie goes to the lowest class. "mean" averages the leaf values, and
        "median" takes their weighted median, for one output only.
    classes : ndarray of shape (n_classes,), optional
        The class labels, for "vote" and "probability".
    values : ndarray of shape (n_leaf_values, n_classes) or (n_leaf_values, n_outputs), optional
        The leaf values. "vote" has none, since its leaves hold classes.
    single_precision : bool, default=False
        Round each row to float32 before comparing, as scikit-learn does.
    softmax_divisor : float, optional
        For "vote": the probabilities are the softmax of the classes' weights divided by this. By
        default they are the classes' shares of the total weight.
    """

    trees: tuple[Tree, ...]
    weights: Doubles
    n_features: int
    combine: Combine = "vote"
    classes: Array | None = None
    values: Doubles | None = None
    single_precision: bool = False
    softmax_divisor: float | None = None

    @property
    def link(self) -> Link:
        """Turns the sum of the votes or of the leaf values into probabilities or means."""
        if self.softmax_divisor is not None:
            return Link("softmax", self.softmax_divisor)
        total = self.weights.sum() if self.combine == "vote" else len(self.trees)
        return Link(divisor=float(total))

    @property
    def n_nodes(self) -> int:
        return sum(len(tree.feature) for tree in self.trees)


def index_probabilities(
    tables: Iterable[Doubles], n_classes: int
) -> tuple[list[Array], Doubles | None]:
    """Gather each tree's (n_leaves, n_classes) probabilities into one table.

    Returns each tree's row indices, and the table. A pure leaf's index is its class. If all leaves
    are pure, the table is None: the trees vote.
    """
    leaf_indices, mixed_rows, count = [], [], n_classes
    for probabilities in tables:
        indices, is_mixed = probabilities.argmax(axis=1), probabilities.max(axis=1) != 1
        indices[is_mixed] = count + np.arange(is_mixed.sum())
        count += is_mixed.sum()
        leaf_indices.append(indices)
        mixed_rows.append(probabilities[is_mixed])
    if count == n_classes:
        return leaf_indices, None
    return leaf_indices, np.concatenate([np.eye(n_classes), *mixed_rows])
