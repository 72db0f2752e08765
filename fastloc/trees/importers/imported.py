"""What an importer returns, and a last check that it predicts as the original does."""

from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

import numpy as np

from fastloc.base.arrays import Array, Doubles
from fastloc.base.errors import InputError
from fastloc.trees.nodes import LEAF, Ensemble
from fastloc.trees.sums import LinkedTree, TreeSum

_N_TEST_ROWS = 64


class FrameCategories(NamedTuple):
    """How the labels in a data frame become the codes that the trees test.

    Attributes
    ----------
    labels : list of list
        For each coded column, its labels. A label's code is its position.
    columns : list of int or None
        The coded columns. None means those that have the dtype "category", in order.
    """

    labels: list[list[Any]]
    columns: list[int] | None


class Imported(NamedTuple):
    """A converted model.

    Attributes
    ----------
    trees : Ensemble or TreeSum
        The trees.
    name : str
        The original's type, for messages.
    feature_names : list of str, optional
        The column names, if it was fitted on a data frame.
    categories : FrameCategories, optional
        How it reads a data frame's categories.
    reference : callable, optional
        Gives the original's probabilities or values for an array of rows.
    """

    trees: Ensemble | TreeSum
    name: str
    feature_names: list[str] | None = None
    categories: FrameCategories | None = None
    reference: Callable[[Array], Array] | None = None


def refuse(name: str, feature: str) -> NoReturn:
    raise InputError(
        f"{name} with {feature} cannot be compiled, as fastloc does not know "
        "how it predicts; fit plain trees, or upgrade fastloc"
    )


def no_tree() -> LinkedTree:
    """A tree that adds nothing, for a model that has none."""
    nowhere = np.zeros(1, np.int64)
    return LinkedTree(nowhere + LEAF, np.zeros(1), nowhere, nowhere, nowhere > 0, np.zeros((1, 1)))


def set_bits(words: Any) -> Array:
    """The positions of the set bits in an array of 32-bit words."""
    return np.flatnonzero(np.unpackbits(np.array(words, "<u4").view("u1"), bitorder="little"))


def check_predictions(imported: Imported, predict: Callable[[Array], Array]) -> None:
    """Compare with the original on a few rows, in case a known field has a new meaning."""
    if imported.reference is None:
        return
    trees = imported.trees
    rows = _rows_at_thresholds(trees)
    expected = imported.reference(rows).reshape(len(rows), -1)
    predictions = predict(rows).reshape(len(rows), -1)[:, -expected.shape[1] :]
    if isinstance(trees, TreeSum):  # XGBoost adds in float32
        largest = np.abs(np.concatenate([tree.values for tree in trees.trees])).max()
        relative, absolute = 1e-3, 1e-4 * (largest + np.abs(trees.base).max())
    else:
        relative, absolute = 1e-9, 1e-9 * (1 if trees.values is None else abs(trees.values).max())
    if not np.allclose(predictions, expected, relative, absolute):
        refuse(imported.name, "predictions that differ from those of its trees")


def _rows_at_thresholds(trees: Ensemble | TreeSum) -> Doubles:
    """Make test rows whose values are categories, or are on a threshold or just beside it."""
    random = np.random.default_rng(0)
    features = np.concatenate([tree.feature for tree in trees.trees])
    values = np.concatenate([tree.threshold for tree in trees.trees])
    splits = np.flatnonzero((features != LEAF) & (abs(values) < 1e38))
    rows = np.zeros((_N_TEST_ROWS, trees.n_features))
    if len(splits):
        drawn = random.choice(splits, (len(rows), min(2 * trees.n_features, len(splits))))
        np.put_along_axis(rows, features[drawn], values[drawn], axis=1)
    rows *= random.choice([1, 1, 1 - 2e-7, 1 + 2e-7], rows.shape)
    for tree in trees.trees[:_N_TEST_ROWS] if isinstance(trees, TreeSum) else ():
        for node, split in tree.category_splits.items():
            if len(split.high):
                rows[random.integers(len(rows)), tree.feature[node]] = random.choice(split.high)
    return rows
