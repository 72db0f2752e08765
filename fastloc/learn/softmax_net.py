"""A ReLU network that learns class probabilities from sparse rows, trained by AdamW."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, hstack
from threadpoolctl import threadpool_limits

from fastloc.base.arrays import Floats, Indices, SparseRows
from fastloc.base.progress import with_progress
from fastloc.learn.network import (
    RELU,
    InputMatrix,
    LayerParameters,
    backpropagate,
    initial_parameters,
    layers_of,
    softmax,
)

INPUT_LENGTH = 4.0  # the Euclidean norm of a row for which the constants below are tuned

_BATCH_SIZE = 192
_LEARNING_RATE, _WARM_UP_STEPS = 0.012, 30
_WEIGHT_DECAY = 0.1
_BETA_1, _BETA_2 = 0.9, 0.99


class _MiniBatch(NamedTuple):
    inputs: InputMatrix
    target_cells: Indices  # into the flattened (n_samples, n_classes) table
    target_probabilities: Floats

    @classmethod
    def of(cls, table: SparseRows, targets: csr_array, start: int) -> Self:
        end = min(start + _BATCH_SIZE, table.height)
        own = targets[start:end].tocoo()
        cells = own.row.astype(np.int64) * targets.shape[1] + own.col
        return cls(InputMatrix.of(table.take(np.arange(start, end))), cells, own.data)

    def loss_gradient(self, scores: Floats, splits: Indices) -> Floats:
        """Return the gradient of the heads' cross-entropies. It overwrites `scores`."""
        for head in np.hsplit(scores, splits):
            softmax(head)
        scores.ravel()[self.target_cells] -= self.target_probabilities
        return scores


def fit_softmax_net(
    table: SparseRows,
    heads: Sequence[csr_array],
    hidden: Sequence[int],
    epochs: int,
    random: np.random.Generator,
) -> list[LayerParameters]:
    """Train a network on soft labels.

    Parameters
    ----------
    table : SparseRows of shape (n_samples, n_features)
        The training samples, already shuffled. An absent cell is 0. Scale the rows so that their
        norm is about `INPUT_LENGTH`.
    heads : sequence of sparse array of shape (n_samples, n_classes)
        The class probabilities for each of the net's softmax heads. Each row sums to 1.
    hidden : sequence of int
        The width of each ReLU layer.
    epochs : int
        The number of passes over the samples.
    random : numpy.random.Generator
        Draws the initial weights and the order of the batches.

    Returns
    -------
    list of LayerParameters
        The ReLU layers, then a linear layer that gives the class scores of all heads, in order.
    """
    targets = hstack(heads, format="csr")
    splits = np.cumsum([head.shape[1] for head in heads[:-1]], dtype=np.int64)
    widths = [table.width, *hidden, targets.shape[1]]
    parameters = initial_parameters(table, widths, random, first_scale=0.1)
    gradient = np.empty_like(parameters)
    layers, layer_gradients = layers_of(parameters, widths), layers_of(gradient, widths)

    starts = range(0, table.height, _BATCH_SIZE)
    batches = [_MiniBatch.of(table, targets, start) for start in starts]
    order = [batches[at] for _ in range(epochs) for at in random.permutation(len(batches))]
    optimiser = _AdamW(parameters, len(order))
    with threadpool_limits(1):  # faster at this size, and the same sums on any number of cores
        for batch in with_progress(order, "Training the net"):
            loss_gradient = partial(batch.loss_gradient, splits=splits)
            backpropagate(layers, batch.inputs, RELU, loss_gradient, layer_gradients)
            optimiser.step(gradient)
    return layers


class _AdamW:
    """AdamW. The learning rate warms up, stays level for a third of the steps, then falls to 0."""

    def __init__(self, parameters: Floats, steps: int) -> None:
        self._parameters, self._steps, self._done = parameters, steps, 0
        # Decaying sums of the gradient and its square. `step` scales them to Adam's moments.
        self._sums, self._squares = np.zeros_like(parameters), np.zeros_like(parameters)

    def step(self, gradient: Floats) -> None:
        """Update the parameters. This overwrites `gradient`."""
        remaining = 1 - self._done / self._steps
        self._done += 1
        rate = _LEARNING_RATE * min(self._done / _WARM_UP_STEPS, 1, 1.5 * remaining)
        gradient += 1e-12  # or the sums of unused weights would decay into slow subnormal numbers
        self._sums *= _BETA_1
        self._sums += gradient
        self._squares *= _BETA_2
        self._squares += np.square(gradient, out=gradient)
        update = np.sqrt(self._squares, out=gradient)
        update += 1e-5
        np.divide(self._sums, update, out=update)
        bias_correction = (1 - _BETA_2**self._done) / (1 - _BETA_2)
        update *= rate * (1 - _BETA_1) * bias_correction**0.5
        self._parameters *= 1 - rate * _WEIGHT_DECAY
        self._parameters -= update
