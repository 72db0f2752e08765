"""How much each feature tells about the class."""

import numpy as np

from fastloc.base.arrays import Array, Doubles, Indices, SparseRows


def information_gain(table: SparseRows, classes: Indices) -> Doubles:
    """The bits of the class's entropy that knowing each feature's value removes.

    Each distinct value is a category, and so is absence. Only present cells are visited.
    """

    def tally(codes: Array) -> tuple[Indices, Indices, Indices]:
        """The feature, code and count of each distinct pair of a cell's feature and code."""
        keys, counts = np.unique(codes * table.width + table.columns, return_counts=True)
        return keys % table.width, keys // table.width, counts

    def total_bits(codes: Array) -> Array:
        features, _, counts = tally(codes)
        return np.bincount(features, _n_log_n(counts), table.width)

    class_sizes, class_of_cell = np.bincount(classes), classes[table.rows]
    values = np.unique(table.values, return_inverse=True)[1]
    present = total_bits(values * len(class_sizes) + class_of_cell) - total_bits(values)

    features, touched, counts = tally(class_of_cell)
    shrinkage = _n_log_n(class_sizes[touched] - counts) - _n_log_n(class_sizes[touched])
    n_absent = table.height - np.bincount(table.columns, minlength=table.width)
    absent = np.bincount(features, shrinkage, table.width) - _n_log_n(n_absent)

    gain: Doubles = (present + absent + _n_log_n(table.height)) / max(table.height, 1)
    return gain.round(12).clip(min=0)


def _n_log_n(counts: Array | int) -> Doubles:
    bits: Doubles = counts * np.log2(np.maximum(counts, 1))
    return bits
