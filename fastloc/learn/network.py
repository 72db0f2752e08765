"""What the nets share: their layers, their input and their class probabilities."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from fastloc.base.arrays import Floats, SparseRows

_DENSE_SHARE = 0.15  # of cells present, above which a dense product is the faster


class LayerParameters(NamedTuple):
    weights: Floats  # (inputs, outputs)
    bias: Floats


def as_matrix(table: SparseRows) -> Any:
    shape = (table.height, table.width)
    matrix = csr_array((table.values, table.columns, table.starts), shape)
    return matrix.toarray() if len(table.values) > _DENSE_SHARE * np.prod(shape) else matrix


def layers_of(parameters: Floats, widths: Sequence[int]) -> list[LayerParameters]:
    """Views of one flat vector, so that one step updates every layer."""
    shapes = [(ins + 1, outs) for ins, outs in pairwise(widths)]
    pieces = np.split(parameters, np.cumsum([rows * outs for rows, outs in shapes])[:-1])
    tables = [piece.reshape(shape) for piece, shape in zip(pieces, shapes, strict=True)]
    return [LayerParameters(table[:-1], table[-1]) for table in tables]


def softmax(scores: Floats) -> Floats:
    """In place. The floor keeps subnormal numbers, which are slow, out of the products."""
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(np.maximum(scores, -30, out=scores), out=scores)
    scores *= 1 / scores.sum(axis=1, keepdims=True)
    return scores
