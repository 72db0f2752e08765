"""A multi-layer perceptron of sigmoid units, trained by Rprop and stopped early."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from fastloc.base.arrays import Array, Bools, Doubles, Floats, Indices, SparseRows
from fastloc.base.progress import track

_BLOCK_CELLS = 1 << 17  # rows go through in blocks whose widest layer fits in the cache
_DENSE_SHARE = 0.15  # of cells present, above which a dense product is the faster
_FIRST_STEP, _SMALLEST_STEP, _LARGEST_STEP = 0.02, 1e-6, 1.0
_SPEED_UP, _SLOW_DOWN = 1.2, 0.5


class Layer(NamedTuple):
    weights: Floats  # (inputs, outputs)
    bias: Floats


@dataclass(frozen=True)
class Perceptron:
    """Sigmoid layers, then a linear one that gives values or class scores. Absent inputs are 0."""

    layers: list[Layer]
    epochs: int  # of training, up to the weights that were kept

    def outputs(self, table: SparseRows) -> Floats:
        return _forward(self.layers, _matrix(table))[-1]

    def predict(self, table: SparseRows) -> Indices:
        best: Indices = self.outputs(table).argmax(axis=1)
        return best


class _Block(NamedTuple):
    inputs: Any  # a dense or a sparse matrix
    transposed: Any
    targets: Array  # (rows,) classes or (rows, outputs) values


def fit_perceptron(
    table: SparseRows,
    targets: Array,
    held_out: Bools,
    *,
    hidden: Sequence[int] = (20,),
    epochs: int = 500,
    patience: int = 30,
    decay: float = 0.3,
    seed: int = 0,
) -> Perceptron:
    """Learn classes, (rows,) numbered from 0, or values, (rows, outputs).

    The `held_out` rows are not learned from. Training ends once their loss has not fallen for
    `patience` epochs, and the best weights are kept. With none held out, the others judge.
    """
    classifying = targets.ndim == 1
    middle, spread = 0.0, 1.0
    if not classifying:
        middle = targets.mean(axis=0)
        spread = float(targets.std(axis=0).max()) or 1.0
        targets = ((targets - middle) / spread).astype(np.float32)
    widths = [table.width, *hidden, targets.max() + 1 if classifying else targets.shape[1]]
    table, scale, mean = _standardise(table)
    training = _blocks(table, targets, ~held_out, max(widths[1:]))
    judging = _blocks(table, targets, held_out, max(widths[1:])) or training

    rng = np.random.default_rng(seed)
    parameters = np.zeros(sum((ins + 1) * outs for ins, outs in pairwise(widths)), np.float32)
    layers = _layers(parameters, widths)
    for weights, _ in layers:
        weights[:] = rng.normal(scale=len(weights) ** -0.5, size=weights.shape)
    rprop = _Rprop(parameters)
    best, best_loss, best_epoch = parameters.copy(), np.inf, 0
    for epoch in track(range(1, epochs + 1), "Training the perceptron"):
        rprop.step(_gradient(layers, mean, training, decay))
        loss = _loss(_uncentred(layers, mean), judging)
        if loss < best_loss * 0.999:
            best, best_loss, best_epoch = parameters.copy(), loss, epoch
        elif epoch - best_epoch >= patience:
            break

    layers = _uncentred(_layers(best, widths), mean)
    layers[0].weights[:] *= scale
    layers[-1].weights[:] *= spread
    layers[-1].bias[:] = layers[-1].bias * spread + middle
    return Perceptron(layers, best_epoch)


class _Rprop:
    """Riedmiller's rule: a step per weight, which grows until the gradient changes sign."""

    def __init__(self, parameters: Floats) -> None:
        self.parameters = parameters
        self.steps = np.full_like(parameters, _FIRST_STEP)
        self.signs = np.zeros_like(parameters)

    def step(self, gradient: Floats) -> None:
        signs = np.sign(gradient)
        agreement = signs * self.signs
        self.steps *= np.array([_SLOW_DOWN, 1, _SPEED_UP], np.float32)[agreement.astype(int) + 1]
        self.steps.clip(_SMALLEST_STEP, _LARGEST_STEP, out=self.steps)
        self.signs = signs * (agreement >= 0)
        self.parameters -= self.signs * self.steps


def _standardise(table: SparseRows) -> tuple[SparseRows, float, Floats]:
    """The table scaled so that its most varied feature has unit spread, the scale, the means."""

    def means(values: Doubles) -> Doubles:
        return np.bincount(table.columns, values, table.width) / table.height

    values = table.values.astype(np.float64)
    mean = means(values)
    variance = float((means(values**2) - mean**2).max())
    scale = variance**-0.5 if variance > 1e-9 else 1.0
    return table._replace(values=table.values * scale), scale, (mean * scale).astype(np.float32)


def _matrix(table: SparseRows) -> Any:
    shape = (table.height, table.width)
    matrix = csr_array((table.values, table.columns, table.starts), shape)
    return matrix.toarray() if len(table.values) > _DENSE_SHARE * np.prod(shape) else matrix


def _blocks(table: SparseRows, targets: Array, chosen: Bools, widest: int) -> list[_Block]:
    rows, size = np.flatnonzero(chosen), max(_BLOCK_CELLS // widest, 256)
    parts = [rows[start : start + size] for start in range(0, len(rows), size)]
    matrices = [_matrix(table.take(part)) for part in parts]
    return [_Block(m, m.T, targets[part]) for m, part in zip(matrices, parts, strict=True)]


def _layers(parameters: Floats, widths: Sequence[int]) -> list[Layer]:
    """Views of one flat vector, so that Rprop updates every layer at once."""
    shapes = [(ins + 1, outs) for ins, outs in pairwise(widths)]
    pieces = np.split(parameters, np.cumsum([rows * outs for rows, outs in shapes])[:-1])
    tables = [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)]
    return [Layer(table[:-1], table[-1]) for table in tables]


def _uncentred(layers: list[Layer], mean: Floats) -> list[Layer]:
    """Rprop needs centred inputs. Moving their mean into the bias keeps the table sparse."""
    weights, bias = layers[0]
    return [Layer(weights, bias - mean @ weights), *layers[1:]]


def _forward(layers: list[Layer], inputs: Any) -> list[Floats]:
    """The output of every layer."""
    outputs = []
    for weights, bias in layers:
        inputs = inputs @ weights
        inputs += bias
        outputs.append(inputs)
        if len(outputs) < len(layers):  # the sigmoid, in a form that cannot overflow
            inputs *= 0.5
            np.tanh(inputs, out=inputs)
            inputs += 1
            inputs *= 0.5
    return outputs


def _softmax(scores: Floats) -> Floats:
    """In place. The floor keeps subnormal numbers, which are slow, out of the products."""
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(np.maximum(scores, -30, out=scores), out=scores)
    scores *= 1 / scores.sum(axis=1, keepdims=True)
    return scores


def _loss(layers: list[Layer], blocks: list[_Block]) -> float:
    """The total distance from the values, or the total cross-entropy of the classes."""
    total = 0.0
    for inputs, _, targets in blocks:
        outputs = _forward(layers, inputs)[-1]
        if targets.ndim == 1:
            total -= np.log(_softmax(outputs)[np.arange(len(targets)), targets]).sum()
        else:
            total += np.linalg.norm(outputs - targets, axis=1).sum()
    return total


def _gradient(layers: list[Layer], mean: Floats, blocks: list[_Block], decay: float) -> Floats:
    """Of half the squared error, or of the cross-entropy, plus the weight decay."""
    slopes = [Layer(decay * weights, np.zeros_like(bias)) for weights, bias in layers]
    uncentred = _uncentred(layers, mean)
    for inputs, transposed, targets in blocks:
        *hidden, error = _forward(uncentred, inputs)
        if targets.ndim == 1:
            _softmax(error)[np.arange(len(targets)), targets] -= 1
        else:
            error -= targets
        ones = np.ones(len(targets), np.float32)
        for depth in reversed(range(len(layers))):
            slopes[depth].weights[:] += (hidden[depth - 1].T if depth else transposed) @ error
            slopes[depth].bias[:] += ones @ error
            if depth:
                error = error @ layers[depth].weights.T
                error *= hidden[depth - 1] * (1 - hidden[depth - 1])
    slopes[0].weights[:] -= np.outer(mean, slopes[0].bias)
    return np.concatenate([part.ravel() for layer in slopes for part in layer])
