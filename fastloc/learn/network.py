"""Feed-forward networks: their parameters, the forward pass and backpropagation."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from fastloc.base.arrays import Array, Floats, SparseRows

_DENSE_FRACTION = 0.15  # with more cells than this present, a dense product is faster


class LayerParameters(NamedTuple):
    """The parameters of one dense layer, or their gradients."""

    weights: Floats  # (n_inputs, n_outputs)
    bias: Floats  # (n_outputs,)


class Nonlinearity(NamedTuple):
    """The activation function of a network's hidden layers."""

    apply: Callable[[Floats], object]  # in place
    derivative: Callable[[Floats], Array]  # as a function of the output


class InputMatrix(NamedTuple):
    """A batch of rows as a dense or sparse matrix, whichever is faster to multiply."""

    rows: Any  # (n_samples, n_features); an absent cell is 0
    transposed: Any  # kept because transposing a sparse matrix takes time

    @classmethod
    def of(cls, table: SparseRows) -> Self:
        """Convert sparse rows."""
        shape = (table.height, table.width)
        matrix = csr_array((table.values, table.columns, table.starts), shape)
        if len(table.values) > _DENSE_FRACTION * np.prod(shape):
            matrix = matrix.toarray()
        return cls(matrix, matrix.T)


def _sigmoid(values: Floats) -> None:
    """Apply the logistic function in place. Written with tanh, it cannot overflow."""
    values *= 0.5
    np.tanh(values, out=values)
    values += 1
    values *= 0.5


SIGMOID = Nonlinearity(_sigmoid, lambda output: output * (1 - output))
RELU = Nonlinearity(lambda values: np.maximum(values, 0, out=values), lambda output: output > 0)


def layers_of(parameters: Floats, widths: Sequence[int]) -> list[LayerParameters]:
    """Return the layers as views of one flat vector, so that one step can update them all."""
    shapes = [(ins + 1, outs) for ins, outs in pairwise(widths)]
    pieces = np.split(parameters, np.cumsum([rows * outs for rows, outs in shapes])[:-1])
    tables = [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)]
    return [LayerParameters(table[:-1], table[-1]) for table in tables]


def initial_parameters(
    table: SparseRows,
    widths: Sequence[int],
    random: np.random.Generator,
    first_scale: float | None = None,
) -> Floats:
    """Return a flat vector of random weights and zero biases.

    The standard deviation is 1/√n_inputs, or `first_scale` in the first layer if that is given.
    A feature that `table` never has gets zero weights, because training could not correct them.
    """
    parameters = np.zeros(sum((ins + 1) * outs for ins, outs in pairwise(widths)), np.float32)
    layers = layers_of(parameters, widths)
    for depth, (weights, _) in enumerate(layers):
        scale = first_scale if first_scale and depth == 0 else len(weights) ** -0.5
        weights[:] = random.normal(0, scale, weights.shape)
    layers[0].weights[np.bincount(table.columns, minlength=table.width) == 0] = 0
    return parameters


def forward(
    layers: Sequence[LayerParameters], inputs: InputMatrix, nonlinearity: Nonlinearity
) -> list[Floats]:
    """Return each layer's output, of shape (n_samples, n_outputs). The last layer is linear."""
    values, outputs = inputs.rows, []
    for weights, bias in layers:
        values = values @ weights
        values += bias
        outputs.append(values)
        if len(outputs) < len(layers):
            nonlinearity.apply(values)
    return outputs


def backpropagate(
    layers: Sequence[LayerParameters],
    inputs: InputMatrix,
    nonlinearity: Nonlinearity,
    loss_gradient: Callable[[Floats], Floats],
    out: Sequence[LayerParameters],
) -> None:
    """Write the gradient of a batch's total loss with respect to every parameter into `out`.

    `loss_gradient` maps the network's output, of shape (n_samples, n_outputs), to the gradient of
    the loss with respect to that output. It may work in place.
    """
    *hidden, output = forward(layers, inputs, nonlinearity)
    delta = loss_gradient(output)
    ones = np.ones(len(delta), np.float32)  # a product with ones is faster than sum(axis=0)
    for depth in reversed(range(len(layers))):
        out[depth].weights[:] = (hidden[depth - 1].T if depth else inputs.transposed) @ delta
        out[depth].bias[:] = ones @ delta
        if depth:
            delta = delta @ layers[depth].weights.T
            delta *= nonlinearity.derivative(hidden[depth - 1])


def softmax(scores: Floats) -> Floats:
    """Turn scores of shape (n_samples, n_classes) into probabilities, in place."""
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(np.maximum(scores, -30, out=scores), out=scores)  # subnormal numbers would be slow
    scores *= 1 / scores.sum(axis=1, keepdims=True)
    return scores
