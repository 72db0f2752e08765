"""A multi-layer perceptron of sigmoid units, trained by Rprop and stopped early."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from fastloc.base.arrays import Array, Bools, Doubles, Floats, Indices, SparseRows
from fastloc.base.progress import with_progress
from fastloc.learn.network import LayerParameters, as_matrix, layers_of, softmax

_BLOCK_CELLS = 1 << 17  # rows go through in blocks whose widest layer fits in the cache
_FIRST_STEP, _SMALLEST_STEP, _LARGEST_STEP = 0.02, 1e-6, 1.0
_STEP_CHANGE = np.array([0.5, 1, 1.2], np.float32)  # if the gradient turned, just did, or held
_PATIENCE = 30  # epochs


@dataclass(frozen=True)
class Perceptron:
    """Sigmoid layers, then a linear one that gives values or class scores. Absent inputs are 0."""

    layers: list[LayerParameters]
    epochs: int

    def outputs(self, table: SparseRows) -> Floats:
        return _forward(self.layers, as_matrix(table))[-1]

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
    decay: float = 0.3,
    seed: int = 0,
) -> Perceptron:
    """Learn classes, (rows,) numbered from 0, or values, (rows, outputs).

    A trial without the `held_out` rows finds the epoch, up to `epochs`, after which their loss
    stops falling. The final run learns from all rows for that long.
    """
    classifying = targets.ndim == 1
    middle, spread = 0.0, 1.0
    if not classifying:
        middle = targets.mean(axis=0)
        spread = float(targets.std(axis=0).max()) or 1.0
        targets = ((targets - middle) / spread).astype(np.float32)
    widths = [table.width, *hidden, targets.max() + 1 if classifying else targets.shape[1]]
    table, scale, mean = _standardise(table)
    start = _first_guess(table, widths, seed)

    def blocks(chosen: Bools) -> list[_Block]:
        return _blocks(table, targets, chosen, max(widths[1:]))

    if held_out.any():
        trial = _descend(start, widths, mean, blocks(~held_out), decay)
        epochs = _best_epoch(islice(trial, epochs), blocks(held_out))
    final = _descend(start, widths, mean, blocks(np.ones(table.height, bool)), decay)
    for _ in with_progress(range(epochs), "Training the perceptron"):
        layers = next(final)

    layers[0].weights[:] *= scale
    layers[-1].weights[:] *= spread
    layers[-1].bias[:] = layers[-1].bias * spread + middle
    return Perceptron(layers, epochs)


def _first_guess(table: SparseRows, widths: Sequence[int], seed: int) -> Floats:
    """Random weights, but none from a feature that is never present: no data would correct it."""
    rng = np.random.default_rng(seed)
    parameters = np.zeros(sum((ins + 1) * outs for ins, outs in pairwise(widths)), np.float32)
    layers = layers_of(parameters, widths)
    for weights, _ in layers:
        weights[:] = rng.normal(scale=len(weights) ** -0.5, size=weights.shape)
    layers[0].weights[np.bincount(table.columns, minlength=table.width) == 0] = 0
    return parameters


def _descend(
    start: Floats, widths: Sequence[int], mean: Floats, blocks: list[_Block], decay: float
) -> Iterator[list[LayerParameters]]:
    """The layers after each epoch of Rprop: a weight's step grows until its gradient turns."""
    parameters, steps, last_signs = start.copy(), np.full_like(start, _FIRST_STEP), 0 * start
    layers = layers_of(parameters, widths)
    while True:
        signs = np.sign(_gradient(layers, mean, blocks, decay))
        agreement = signs * last_signs
        steps *= _STEP_CHANGE[agreement.astype(int) + 1]
        steps.clip(_SMALLEST_STEP, _LARGEST_STEP, out=steps)
        last_signs = signs * (agreement >= 0)
        parameters -= last_signs * steps
        yield _uncentred(layers, mean)


def _best_epoch(descent: Iterator[list[LayerParameters]], held_out: list[_Block]) -> int:
    best, least = 1, np.inf
    for epoch, layers in enumerate(descent, 1):
        loss = _loss(layers, held_out)
        if loss < least * 0.999:
            best, least = epoch, loss
        elif epoch - best >= _PATIENCE:
            break
    return best


def _standardise(table: SparseRows) -> tuple[SparseRows, float, Floats]:
    """The table scaled so that its most varied feature has unit spread, the scale, the means."""

    def means(values: Doubles) -> Doubles:
        return np.bincount(table.columns, values, table.width) / table.height

    values = table.values.astype(np.float64)
    mean = means(values)
    variance = float((means(values**2) - mean**2).max())
    scale = variance**-0.5 if variance > 1e-9 else 1.0
    return table._replace(values=table.values * scale), scale, (mean * scale).astype(np.float32)


def _blocks(table: SparseRows, targets: Array, chosen: Bools, widest: int) -> list[_Block]:
    rows, size = np.flatnonzero(chosen), max(_BLOCK_CELLS // widest, 256)
    parts = [rows[start : start + size] for start in range(0, len(rows), size)]
    matrices = [as_matrix(table.take(part)) for part in parts]
    return [_Block(m, m.T, targets[part]) for m, part in zip(matrices, parts, strict=True)]


def _uncentred(layers: list[LayerParameters], mean: Floats) -> list[LayerParameters]:
    """Rprop needs centred inputs. Moving their mean into the bias keeps the table sparse."""
    weights, bias = layers[0]
    return [LayerParameters(weights, bias - mean @ weights), *layers[1:]]


def _forward(layers: list[LayerParameters], inputs: Any) -> list[Floats]:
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


def _loss(layers: list[LayerParameters], blocks: list[_Block]) -> float:
    """The total distance from the values, or the total cross-entropy of the classes."""
    total = 0.0
    for inputs, _, targets in blocks:
        outputs = _forward(layers, inputs)[-1]
        if targets.ndim == 1:
            total -= np.log(softmax(outputs)[np.arange(len(targets)), targets]).sum()
        else:
            total += np.linalg.norm(outputs - targets, axis=1).sum()
    return total


def _gradient(
    layers: list[LayerParameters], mean: Floats, blocks: list[_Block], decay: float
) -> Floats:
    """Of half the squared error, or of the cross-entropy, plus the weight decay."""
    slopes = [LayerParameters(decay * weights, np.zeros_like(bias)) for weights, bias in layers]
    uncentred = _uncentred(layers, mean)
    for inputs, transposed, targets in blocks:
        *hidden, error = _forward(uncentred, inputs)
        if targets.ndim == 1:
            softmax(error)[np.arange(len(targets)), targets] -= 1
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
