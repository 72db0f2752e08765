"""The net step, which evaluates a multilayer perceptron (runtime/steps/floc_net.h)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from fastloc.base.arrays import Array
from fastloc.compiler.records import DENSE_LAYER, EMPTY_SPAN, Record, StepKind, record
from fastloc.compiler.steps.top_k import TopK
from fastloc.compiler.writer import Writer, pad_to_tiles

Activation = Literal["linear", "relu", "sigmoid"]


@dataclass(frozen=True)
class DenseLayer:
    """A layer that computes `activation(inputs @ weights + biases)`. An absent input counts as 0.

    Parameters
    ----------
    weights : ndarray of shape (n_inputs, n_outputs)
        The weights.
    biases : ndarray of shape (n_outputs,)
        The biases.
    activation : {"linear", "relu", "sigmoid"}, default="linear"
        The activation function.
    int8 : bool, default=False
        Quantise the weights to 8 bits, with one scale for each output.
    """

    weights: Array
    biases: Array
    activation: Activation = "linear"
    int8: bool = False

    def to_record(self, writer: Writer) -> Record:
        weights = pad_to_tiles(self.weights)
        if self.int8:
            scales = np.maximum(np.abs(weights).max(axis=0), 1e-30) / 127
            weights = np.rint(weights / scales)
        return record(
            DENSE_LAYER,
            weights=writer.array(weights, "i1" if self.int8 else "<f4"),
            scales=writer.array(scales, "<f4") if self.int8 else EMPTY_SPAN,
            biases=writer.array(pad_to_tiles(self.biases), "<f4"),
            inputs=len(weights),
            activation=get_args(Activation).index(self.activation),
        )


@dataclass(frozen=True)
class ClassifierNet:
    """A net that scores each class. A class's cost is the negative of its score.

    Parameters
    ----------
    layers : sequence of DenseLayer
        Up to 16 layers. The last must be linear, with one output for each class.
    top_k : TopK
        How to turn the costs into candidates.
    """

    layers: Sequence[DenseLayer]
    top_k: TopK

    def write(self, writer: Writer) -> None:
        *hidden, last = self.layers
        negated = replace(last, weights=-last.weights, biases=-last.biases)
        writer.step(
            StepKind.NET,
            layers=_write_layers(writer, [*hidden, negated]),
            top_k=self.top_k.to_record(writer, len(last.biases)),
        )


@dataclass(frozen=True)
class CoordinateNet:
    """A net that regresses the position, and proposes it as one candidate.

    Parameters
    ----------
    layers : sequence of DenseLayer
        At least one hidden layer, then a linear layer that outputs the position in the survey's
        units. Give that layer in float64, since coordinates can be large.
    weight : float, default=1.0
        The weight of the candidate, relative to those of other engines.
    """

    layers: Sequence[DenseLayer]
    weight: float = 1.0

    def write(self, writer: Writer) -> None:
        *hidden, last = self.layers
        axes = writer.uses_coordinates()
        weights, biases = np.zeros((3, len(last.weights))), np.zeros(3)
        weights[:axes] = (last.weights * writer.frame.metres_per_unit).T
        biases[:axes] = writer.frame.to_metres(last.biases)
        writer.step(
            StepKind.NET,
            top_k=TopK(None, weight=self.weight).to_record(writer, 1),
            layers=_write_layers(writer, hidden),
            readout=writer.array(np.append(pad_to_tiles(weights), biases), "<f4"),
        )


def _write_layers(writer: Writer, layers: Sequence[DenseLayer]) -> Record:
    return writer.array([layer.to_record(writer) for layer in layers], DENSE_LAYER)
