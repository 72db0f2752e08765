"""The int8 net of the shortlist step (runtime/shortlist/floc_byte_net.h)."""

from dataclasses import dataclass

import numpy as np

from fastloc.base.arrays import Array, Doubles, Indices
from fastloc.compiler.records import BYTE_NET, GROUP, HEAD, MAX_BYTE, TILE, Record, record
from fastloc.compiler.writer import Writer, pad_to_tiles

RANGE_NATS = 14 * np.log(2)  # in the runtime's softmax, a range ends at this excess cost

_FIXED_POINT = 1 << 16
_MAX_BIAS, _PADDING_BIAS = 1 << 20, (1 << 22) - 1  # a region's sort key has 23 bits for its cost


@dataclass(frozen=True)
class ByteNet:
    """A net with one ReLU layer. It lists the likely regions, and scores their cells.

    Parameters
    ----------
    weights : ndarray of shape (n_aps, n_units)
        The hidden layer's weights. `n_units` is a multiple of 16, up to 128.
    biases : ndarray of shape (1 or 9, n_units)
        Its biases: one row, or a row for each heading sector and a last one for no heading.
    largest : ndarray of shape (n_units,)
        Each unit's output is limited to this.
    region_head : ndarray of shape (n_units + 1, n_regions)
        The weights of each region's logit, and then its bias.
    cell_head : ndarray of shape (n_units + 1, n_cells), or None
        The same for the cells. With None, the net only lists regions.
    """

    weights: Array
    biases: Array
    largest: Array
    region_head: Array
    cell_head: Array | None

    def to_record(self, writer: Writer, aps: Indices, margin: float, sharpness: float) -> Record:
        """Quantise and write the net. `Shortlist` describes the arguments."""
        weights = np.pad(self.weights[aps], [(0, -len(aps) % GROUP), (0, 0)])
        weight_steps = np.maximum(np.abs(weights).max(axis=0), 1e-6) / MAX_BYTE
        largest_sums = np.maximum(self.largest / weight_steps, MAX_BYTE)
        scales = np.ceil(MAX_BYTE * _FIXED_POINT / largest_sums)
        unit_steps = weight_steps * _FIXED_POINT / scales
        half_a_step = unit_steps / 2  # the runtime rounds down
        cells = record(HEAD, range=1)
        if self.cell_head is not None:
            cells = _head(writer, self.cell_head, unit_steps, RANGE_NATS / sharpness)
        return record(
            BYTE_NET,
            weights=writer.array(_by_groups(np.rint(weights / weight_steps)), "i1"),
            biases=writer.array(np.rint((self.biases + half_a_step) / weight_steps), "<i4"),
            scales=writer.array(scales, "<u4"),
            regions=_head(writer, self.region_head, unit_steps, margin),
            cells=cells,
        )


def _head(writer: Writer, parameters: Array, unit_steps: Doubles, nats: float) -> Record:
    """Write a head whose costs are its negated logits, all with the same step."""
    weights, biases = -parameters[:-1] * unit_steps[:, None], -parameters[-1]
    step = max(np.abs(weights).max() / MAX_BYTE, np.abs(biases).max() / _MAX_BIAS, 1e-6)
    rows = _by_groups(pad_to_tiles(np.rint(weights / step)))
    tiles = rows.reshape(len(rows), -1, TILE, GROUP).swapaxes(0, 1)
    biases = np.append(np.rint(biases / step), [_PADDING_BIAS] * (-len(biases) % TILE))
    return record(
        HEAD,
        weights=writer.array(tiles, "i1"),
        biases=writer.array(biases, "<i4"),
        range=int(np.clip(nats / step, 1, _MAX_BIAS)),
    )


def _by_groups(weights: Array) -> Array:
    """Reorder (n_inputs, n_outputs) to (n_inputs / 4, n_outputs, 4)."""
    return weights.reshape(-1, GROUP, weights.shape[1]).swapaxes(1, 2)
