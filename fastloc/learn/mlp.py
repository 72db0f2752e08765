"""A multi-layer perceptron of sigmoid units, trained by Rprop with early stopping."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from fastloc.base.arrays import Array, Bools, Doubles, Floats, Indices, SparseRows
from fastloc.base.progress import with_progress
from fastloc.learn.network import (
    SIGMOID,
    InputMatrix,
    LayerParameters,
    backpropagate,
    forward,
    initial_parameters,
    layers_of,
    softmax,
)

_CHUNK_CELLS = 1 << 17  # rows are processed in chunks whose widest layer fits in the cache
_FIRST_STEP, _SMALLEST_STEP, _LARGEST_STEP = 0.02, 1e-6, 1.0
# Rprop's step factors: the gradient changed sign, it changed sign last time, it kept its sign.
_STEP_FACTORS = np.array([0.5, 1, 1.2], np.float32)
_PATIENCE = 30  # epochs without improvement before early stopping


@dataclass(frozen=True)
class Perceptron:
    """Sigmoid layers, then a linear layer that gives values or class scores."""

    layers: list[LayerParameters]
    epochs: int

    def outputs(self, table: SparseRows) -> Floats:
        """Return the values or class scores, of shape (n_samples, n_outputs)."""
        return forward(self.layers, InputMatrix.of(table), SIGMOID)[-1]

    def predict(self, table: SparseRows) -> Indices:
        """Return the class with the highest score for each row."""
        best: Indices = self.outputs(table).argmax(axis=1)
        return best


class _Chunk(NamedTuple):
    inputs: InputMatrix
    targets: Array  # classes of shape (n_samples,), or values of shape (n_samples, n_outputs)

    def loss(self, layers: list[LayerParameters]) -> float:
        """Return the total cross-entropy of the classes, or the total distance from the values."""
        outputs, targets = forward(layers, self.inputs, SIGMOID)[-1], self.targets
        if targets.ndim == 1:
            return -float(np.log(softmax(outputs)[np.arange(len(targets)), targets]).sum())
        return float(np.linalg.norm(outputs - targets, axis=1).sum())

    def loss_gradient(self, outputs: Floats) -> Floats:
        """Return the gradient of the cross-entropy, or of half the squared error, in place."""
        if self.targets.ndim == 1:
            softmax(outputs)[np.arange(len(outputs)), self.targets] -= 1
        else:
            outputs -= self.targets
        return outputs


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
    """Train a perceptron for classification or regression.

    A first run leaves out the `held_out` rows, and finds the epoch after which their loss stops
    falling. The final run trains on all rows for that many epochs.

    Parameters
    ----------
    table : SparseRows of shape (n_samples, n_features)
        The training samples. An absent cell is 0.
    targets : ndarray of shape (n_samples,) or (n_samples, n_outputs)
        Classes numbered from 0, or values.
    held_out : ndarray of bool of shape (n_samples,)
        The validation rows. With none, there is no early stopping.
    hidden : sequence of int, default (20,)
        The width of each sigmoid layer.
    epochs : int, default 500
        The maximum number of epochs.
    decay : float, default 0.3
        The L2 penalty on the weights.
    seed : int, default 0
        Seeds the initial weights.

    Returns
    -------
    Perceptron
        It takes unscaled rows, and gives values in the units of `targets`.
    """
    classifying = targets.ndim == 1
    target_mean, target_std = 0.0, 1.0
    if not classifying:
        target_mean = targets.mean(axis=0)
        target_std = float(targets.std(axis=0).max()) or 1.0
        targets = ((targets - target_mean) / target_std).astype(np.float32)
    widths = [table.width, *hidden, targets.max() + 1 if classifying else targets.shape[1]]
    table, scale, mean = _standardise(table)
    start = initial_parameters(table, widths, np.random.default_rng(seed))

    def chunks(chosen: Bools) -> list[_Chunk]:
        return _chunks(table, targets, chosen, max(widths[1:]))

    if held_out.any():
        first_run = _rprop(start, widths, mean, chunks(~held_out), decay)
        epochs = _best_epoch(islice(first_run, epochs), chunks(held_out))
    final_run = _rprop(start, widths, mean, chunks(np.ones(table.height, bool)), decay)
    for _ in with_progress(range(epochs), "Training the perceptron"):
        layers = next(final_run)

    layers[0].weights[:] *= scale
    layers[-1].weights[:] *= target_std
    layers[-1].bias[:] = layers[-1].bias * target_std + target_mean
    return Perceptron(layers, epochs)


def _rprop(
    start: Floats, widths: Sequence[int], mean: Floats, chunks: list[_Chunk], decay: float
) -> Iterator[list[LayerParameters]]:
    """Yield the layers after each epoch. A weight's step grows until its gradient changes sign."""
    parameters, steps, last_signs = start.copy(), np.full_like(start, _FIRST_STEP), 0 * start
    layers = layers_of(parameters, widths)
    while True:
        signs = np.sign(_gradient(layers, mean, chunks, decay))
        agreement = signs * last_signs
        steps *= _STEP_FACTORS[agreement.astype(int) + 1]
        steps.clip(_SMALLEST_STEP, _LARGEST_STEP, out=steps)
        last_signs = signs * (agreement >= 0)
        parameters -= last_signs * steps
        yield _uncentred(layers, mean)


def _gradient(
    layers: list[LayerParameters], mean: Floats, chunks: list[_Chunk], decay: float
) -> Floats:
    """Return the gradient of the total loss plus the L2 penalty, as a flat vector."""
    totals = [LayerParameters(decay * weights, np.zeros_like(bias)) for weights, bias in layers]
    parts = [LayerParameters(*map(np.empty_like, layer)) for layer in layers]
    uncentred = _uncentred(layers, mean)
    for chunk in chunks:
        backpropagate(uncentred, chunk.inputs, SIGMOID, chunk.loss_gradient, parts)
        for total, part in zip(totals, parts, strict=True):
            total.weights[:] += part.weights
            total.bias[:] += part.bias
    totals[0].weights[:] -= np.outer(mean, totals[0].bias)
    return np.concatenate([array.ravel() for layer in totals for array in layer])


def _best_epoch(run: Iterator[list[LayerParameters]], held_out: list[_Chunk]) -> int:
    best_epoch, best_loss = 1, np.inf
    for epoch, layers in enumerate(run, 1):
        loss = sum(chunk.loss(layers) for chunk in held_out)
        if loss < best_loss * 0.999:
            best_epoch, best_loss = epoch, loss
        elif epoch - best_epoch >= _PATIENCE:
            break
    return best_epoch


def _standardise(table: SparseRows) -> tuple[SparseRows, float, Floats]:
    """Scale the table so that its largest feature variance is 1.

    Returns the scaled table, the scale factor, and the mean of each scaled feature.
    """

    def means(values: Doubles) -> Doubles:
        return np.bincount(table.columns, values, table.width) / table.height

    values = table.values.astype(np.float64)
    mean = means(values)
    variance = float((means(values**2) - mean**2).max())
    scale = variance**-0.5 if variance > 1e-9 else 1.0
    return table._replace(values=table.values * scale), scale, (mean * scale).astype(np.float32)


def _chunks(table: SparseRows, targets: Array, chosen: Bools, widest: int) -> list[_Chunk]:
    rows, size = np.flatnonzero(chosen), max(_CHUNK_CELLS // widest, 256)
    parts = [rows[start : start + size] for start in range(0, len(rows), size)]
    return [_Chunk(InputMatrix.of(table.take(part)), targets[part]) for part in parts]


def _uncentred(layers: list[LayerParameters], mean: Floats) -> list[LayerParameters]:
    """Centre the inputs, as Rprop needs, by changing the first bias. The table stays sparse."""
    weights, bias = layers[0]
    return [LayerParameters(weights, bias - mean @ weights), *layers[1:]]
