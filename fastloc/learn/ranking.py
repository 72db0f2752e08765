"""Rank features by their information gain about the class."""

import numpy as np

from fastloc.base.arrays import Array, Doubles, Indices, SparseRows


def information_gain(table: SparseRows, classes: Indices) -> Doubles:
    """Return each feature's information gain in bits, of shape (n_features,).

    Each distinct value is one category, and "absent" is another. Only present cells are visited.
    """

    def tally(keys_of_cells: Array) -> tuple[Indices, Indices, Indices]:
        """Count the distinct (feature, key) pairs. Return their features, keys and counts."""
        keys, counts = np.unique(keys_of_cells * table.width + table.columns, return_counts=True)
        return keys % table.width, keys // table.width, counts

    def total_bits(keys_of_cells: Array) -> Array:
        features, _, counts = tally(keys_of_cells)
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
