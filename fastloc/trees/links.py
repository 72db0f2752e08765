"""Link functions, which turn the trees' summed scores into values or probabilities."""

from typing import Literal, NamedTuple

import numpy as np

from fastloc.base.arrays import Array, Doubles, Indices

LinkKind = Literal["identity", "exp", "signed-square", "sigmoid", "softmax", "step"]


class Link(NamedTuple):
    """The function `kind` of `score / divisor`.

    A classifier with one score has two classes. The function gives the probability of the second,
    and that class is predicted if the divided score is above `cutoff`.
    """

    kind: LinkKind = "identity"
    divisor: float = 1.0
    cutoff: float = 0.0

    def values(self, scores: Doubles) -> Doubles:
        """Apply the function to scores of shape (n_rows, n_scores)."""
        x = scores / self.divisor
        with np.errstate(over="ignore"):
            match self.kind:
                case "exp":
                    x = np.exp(x)
                case "signed-square":
                    x = x * np.abs(x)
                case "sigmoid":
                    x = 1 / (1 + np.exp(-x))
                case "softmax":
                    x = np.exp(x - x.max(axis=1, keepdims=True))
                    x /= x.sum(axis=1, keepdims=True)
                case "step":
                    x = (x > 0).astype(float)
        return x

    def probabilities(self, scores: Doubles, n_classes: int) -> Doubles:
        values = self.values(scores)
        return values if values.shape[1] == n_classes else np.hstack([1 - values, values])

    def winners(self, scores: Doubles, n_classes: int) -> Indices:
        x = scores / self.divisor
        winners: Array = x.argmax(axis=1) if x.shape[1] == n_classes else x[:, 0] > self.cutoff
        return winners.astype(np.int64)
