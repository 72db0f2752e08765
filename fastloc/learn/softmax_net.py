"""A ReLU net that learns shares of classes from sparse rows, trained by AdamW."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from fastloc.base.arrays import Floats, Indices, SparseRows
from fastloc.base.progress import with_progress
from fastloc.learn.network import LayerParameters, as_matrix, layers_of, softmax

INPUT_LENGTH = 4.0

_BATCH = 192
_RATE, _WARM_UP_STEPS = 0.012, 30
_DECAY = 0.1
_MOMENTUM, _SQUARES_MOMENTUM = 0.9, 0.99


class _Batch(NamedTuple):
    inputs: Any  # a dense or a sparse matrix
    transposed: Any
    target_cells: Indices  # in a flat (rows, classes) table
    target_shares: Floats


def fit_softmax_net(
    table: SparseRows,
    shares: csr_array,
    hidden: Sequence[int],
    epochs: int,
    random: np.random.Generator,
) -> list[LayerParameters]:
    """ReLU layers, then a linear one of class scores. Absent inputs are 0.

    Each row of `shares` adds up to 1. Rows should come shuffled, and be about INPUT_LENGTH long.
    """
    widths = [table.width, *hidden, shares.shape[1]]
    weights = np.zeros(sum((ins + 1) * outs for ins, outs in pairwise(widths)), np.float32)
    slopes = np.empty_like(weights)
    layers, layer_slopes = layers_of(weights, widths), layers_of(slopes, widths)
    for depth, (matrix, _) in enumerate(layers):
        matrix[:] = random.normal(0, len(matrix) ** -0.5 if depth else 0.1, matrix.shape)
    layers[0].weights[np.bincount(table.columns, minlength=table.width) == 0] = 0

    batches = [_batch(table, shares, start) for start in range(0, table.height, _BATCH)]
    turns = np.concatenate([random.permutation(len(batches)) for _ in range(epochs)])
    optimiser = _AdamW(weights, len(turns))
    with threadpool_limits(1):  # faster at this size, and the same sums on any number of cores
        for turn in with_progress(turns, "Training the net"):
            _backpropagate(layers, batches[turn], layer_slopes)
            optimiser.step(slopes)
    return layers


def _batch(table: SparseRows, shares: csr_array, start: int) -> _Batch:
    end = min(start + _BATCH, table.height)
    inputs, targets = as_matrix(table.take(np.arange(start, end))), shares[start:end].tocoo()
    cells = targets.row.astype(np.int64) * shares.shape[1] + targets.col
    return _Batch(inputs, inputs.T, cells, targets.data)


def _backpropagate(
    layers: list[LayerParameters], batch: _Batch, slopes: list[LayerParameters]
) -> None:
    """Write the gradient of the batch's total cross-entropy."""
    outputs = [batch.inputs]
    for layer in layers:
        output = outputs[-1] @ layer.weights
        output += layer.bias
        outputs.append(output if layer is layers[-1] else np.maximum(output, 0, out=output))
    error = softmax(outputs.pop())
    error.ravel()[batch.target_cells] -= batch.target_shares
    ones = np.ones(len(error), np.float32)
    for depth in reversed(range(len(layers))):
        slopes[depth].weights[:] = (outputs[depth].T if depth else batch.transposed) @ error
        slopes[depth].bias[:] = ones @ error
        if depth:
            error = error @ layers[depth].weights.T
            error *= outputs[depth] > 0


class _AdamW:
    """Its rate warms up, holds for a third of the steps, and falls to zero."""

    def __init__(self, weights: Floats, steps: int) -> None:
        self._weights, self._steps, self._done = weights, steps, 0
        self._sums, self._squares = np.zeros_like(weights), np.zeros_like(weights)

    def step(self, slopes: Floats) -> None:
        """Overwrites `slopes`."""
        left = 1 - self._done / self._steps
        self._done += 1
        rate = _RATE * min(self._done / _WARM_UP_STEPS, 1, 1.5 * left)
        slopes += 1e-12  # keeps idle weights' sums from decaying into slow subnormal numbers
        self._sums *= _MOMENTUM
        self._sums += slopes
        self._squares *= _SQUARES_MOMENTUM
        self._squares += np.square(slopes, out=slopes)
        move = np.sqrt(self._squares, out=slopes)
        move += 1e-5
        np.divide(self._sums, move, out=move)
        squares_counted = (1 - _SQUARES_MOMENTUM**self._done) / (1 - _SQUARES_MOMENTUM)
        move *= rate * (1 - _MOMENTUM) * squares_counted**0.5
        self._weights *= 1 - rate * _DECAY
        self._weights -= move
