"""Order a map's references so that each tile holds similar ones. This affects only speed."""

import numpy as np

from fastloc.base.arrays import Floats, Indices, SparseRows

_SKETCH_WIDTH = 64
_POWER_ITERATIONS = 3


def order_by_similarity(rows: SparseRows, group: int) -> Indices:
    """Split the rows recursively along their principal axis, down to groups of this size."""
    sketch, order = _sketch(rows), np.arange(rows.height)
    starts = np.array([0])
    while (sizes := np.diff(starts, append=rows.height)).max() > group:
        along = _along_principal_axes(sketch[order], starts, sizes)
        # Scale into (-1, 1) and offset each part, so that one sort orders all parts separately.
        along /= np.repeat(np.maximum.reduceat(np.abs(along), starts), sizes) + 1e-30
        order = order[np.argsort(along + 4.0 * np.repeat(starts, sizes), kind="stable")]
        halves = starts + -(-sizes // (2 * group)) * group
        starts = np.union1d(starts, halves[sizes > group])
    return order


def _sketch(rows: SparseRows) -> Floats:
    """A random projection: short, dense rows with about the same distances."""
    from scipy.sparse import csr_array

    strengths = np.sqrt(rows.values - rows.values.min(initial=0))
    matrix = csr_array((strengths, rows.columns, rows.starts), (rows.height, rows.width))
    directions = np.random.default_rng(0).standard_normal((rows.width, _SKETCH_WIDTH), np.float32)
    sketch: Floats = matrix @ directions
    return sketch


def _along_principal_axes(points: Floats, starts: Indices, sizes: Indices) -> Floats:
    """Each point's coordinate along the principal axis of its part, by power iteration."""
    from scipy.sparse import csr_array

    def sum_parts(weights: Floats) -> Floats:
        layout = np.arange(len(points)), np.append(starts, len(points))
        sums: Floats = csr_array((weights, *layout)) @ points
        return sums

    points -= np.repeat(sum_parts(np.repeat(1 / sizes, sizes).astype(np.float32)), sizes, axis=0)
    axes = points[starts]  # a good start: the last sort put an extreme point first
    for _ in range(_POWER_ITERATIONS):
        axes = sum_parts(np.einsum("ij,ij->i", points, np.repeat(axes, sizes, axis=0)))
        axes /= np.abs(axes).max(axis=1, keepdims=True) + 1e-30
    along: Floats = np.einsum("ij,ij->i", points, np.repeat(axes, sizes, axis=0))
    return along
