"""Putting a map's references in order, so that neighbours are alike. Only speed depends on it."""

import numpy as np

from fastloc.base.arrays import Floats, Indices, SparseRows

_SKETCH_WIDTH = 64
_POWER_ITERATIONS = 3


def similar_together(rows: SparseRows, group: int) -> Indices:
    """Halve the rows along their principal axis, again and again, down to groups of this size."""
    sketch, order = _sketch(rows), np.arange(rows.height)
    starts = np.array([0])
    while (sizes := np.diff(starts, append=rows.height)).max() > group:
        along = _along_principal_axes(sketch[order], starts, sizes)
        # Scaled into (-1, 1), so that one sort orders every part and mixes none.
        along /= np.repeat(np.maximum.reduceat(np.abs(along), starts), sizes) + 1e-30
        order = order[np.argsort(along + 4.0 * np.repeat(starts, sizes), kind="stable")]
        halves = starts + -(-sizes // (2 * group)) * group
        starts = np.union1d(starts, halves[sizes > group])
    return order


def _sketch(rows: SparseRows) -> Floats:
    """A few random projections, which keep distances well enough and make every row dense."""
    from scipy.sparse import csr_array

    strengths = np.sqrt(rows.values - rows.values.min(initial=0))
    matrix = csr_array((strengths, rows.columns, rows.starts), (rows.height, rows.width))
    directions = np.random.default_rng(0).standard_normal((rows.width, _SKETCH_WIDTH), np.float32)
    sketch: Floats = matrix @ directions
    return sketch


def _along_principal_axes(points: Floats, starts: Indices, sizes: Indices) -> Floats:
    """Each point's coordinate along the axis of greatest spread in its own part."""
    from scipy.sparse import csr_array

    def sum_parts(weights: Floats) -> Floats:
        layout = np.arange(len(points)), np.append(starts, len(points))
        sums: Floats = csr_array((weights, *layout)) @ points
        return sums

    points -= np.repeat(sum_parts(np.repeat(1 / sizes, sizes).astype(np.float32)), sizes, axis=0)
    axes = points[starts]  # an end of the last sort, so far from the middle
    for _ in range(_POWER_ITERATIONS):
        axes = sum_parts(np.einsum("ij,ij->i", points, np.repeat(axes, sizes, axis=0)))
        axes /= np.abs(axes).max(axis=1, keepdims=True) + 1e-30
    along: Floats = np.einsum("ij,ij->i", points, np.repeat(axes, sizes, axis=0))
    return along
