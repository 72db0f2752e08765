"""The net step (runtime/floc_net.h)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from fastloc.base.arrays import Array
from fastloc.compiler.records import StepKind
from fastloc.compiler.steps.top_k import TopK
from fastloc.compiler.writer import Member, Span, Writer, in_tiles

Activation = Literal["linear", "relu", "sigmoid"]


@dataclass(frozen=True)
class DenseLayer:
    """`activation(inputs @ weights + biases)`, with 0 for an absent input.

    With `int8`, each output's weights are rounded to 255 even steps, a quarter of the size.
    """

    weights: Array  # (inputs, outputs)
    biases: Array
    activation: Activation = "linear"
    int8: bool = False

    def record(self, writer: Writer) -> Member:
        weights = in_tiles(self.weights)
        if self.int8:
            scales = np.maximum(np.abs(weights).max(axis=0), 1e-30) / 127
            stored = writer.array(np.rint(weights / scales), "i1"), writer.array(scales, "<f4")
        else:
            stored = writer.array(weights, "<f4"), Span()
        biases = writer.array(in_tiles(self.biases), "<f4")
        return stored, biases, len(weights), get_args(Activation).index(self.activation)


@dataclass(frozen=True)
class ClassifierNet:
    """The last layer is linear and gives each class a score, whose negative is its cost."""

    layers: Sequence[DenseLayer]
    top_k: TopK

    def write(self, writer: Writer) -> None:
        *hidden, last = self.layers
        layers = [*hidden, replace(last, weights=-last.weights, biases=-last.biases)]
        records = writer.records([layer.record(writer) for layer in layers])
        writer.step(StepKind.NET, self.top_k.record(writer, len(last.biases)), records, Span())


@dataclass(frozen=True)
class CoordinateNet:
    """After at least one hidden layer, the last is linear and gives a position in the survey's
    own units, so its weights and biases should be float64."""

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
            TopK(None, weight=self.weight).record(writer, 1),
            writer.records([layer.record(writer) for layer in hidden]),
            writer.array(np.append(in_tiles(weights), biases), "<f4"),
        )
