"""Trees as the trainers make them and the compiler takes them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from fastloc.base.arrays import Array, Bools, Doubles, Ints

LEAF = -1


class Tree(NamedTuple):
    """Parallel arrays, a node each. The root is node 0, and children come after their parent.

    A row goes to node `child` when `row[feature] <= threshold`, and otherwise to `child + 1`.
    At a leaf, `feature` is LEAF and `child` is the answer: a class, or a row of the ensemble's
    values. A split of many branches is written as nested splits of two.
    """

    feature: Ints
    threshold: Doubles
    child: Ints
    nan_goes_right: Bools  # all false in our own trees, which rank NaN below every value


@dataclass(frozen=True)
class Ensemble:
    """Trees, and how their answers combine.

    vote:    each tree adds its weight to the class that it answers; ties go to the lowest class
    share:   each tree adds a row of `values`, a share per class; the largest mean wins
    mean:    the mean of the rows of `values`
    median:  the weighted median of `values`, which has one column
    """

    trees: tuple[Tree, ...]
    weights: Doubles  # (trees,)
    n_features: int
    combine: Literal["vote", "probability", "mean", "median"] = "vote"
    classes: Array | None = None  # the label of each class, for vote and share
    values: Doubles | None = None  # (answers, classes or outputs), for all but vote
    single_precision: bool = False  # rows are rounded to float32 first, as in scikit-learn

    @property
    def n_nodes(self) -> int:
        return sum(len(tree.feature) for tree in self.trees)
