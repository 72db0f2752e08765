"""Pack trees into the one-word nodes that the runtime walks (runtime/trees/floc_nodes.h)."""

from typing import NamedTuple

import numpy as np

from fastloc.base.arrays import Array, Bools, Doubles, Indices, starts_of
from fastloc.base.errors import UnsuitableError
from fastloc.compiler.bins import MAX_THRESHOLDS, BinMapper, Thresholds
from fastloc.trees.nodes import LEAF, Ensemble, Tree

_NARROW_BITS = 24  # for a column and a child together, in a 32-bit node
_WIDE_CHILD_BITS, _WIDE_COLUMN_BITS = 32, 24


class PackedTrees(NamedTuple):
    bin_mapper: BinMapper
    nodes: Array  # uint32 where that is enough, otherwise uint64
    roots: Indices
    child_bits: int


def pack_trees(ensemble: Ensemble, leaf_value_ids: Indices) -> PackedTrees:
    """Pack all trees into one array, in which every child comes before its parent.

    The array has one leaf for each leaf value, then the pairs of siblings, then the roots.
    `leaf_value_ids` maps the ensemble's leaf value indices to those of the image.
    """
    tree = Tree(*map(np.concatenate, zip(*ensemble.trees, strict=True)))
    sizes = np.array([len(each.feature) for each in ensemble.trees])
    roots = starts_of(sizes)[:-1]
    is_leaf = tree.feature == LEAF
    left_child: Indices = tree.child.astype(np.int64) + np.repeat(roots, sizes)
    splits = _depth_first(left_child, is_leaf, roots)[::-1]
    left = left_child[splits]
    n_values = int(leaf_value_ids.max()) + 1

    child = np.zeros(len(is_leaf), np.int64)
    child[is_leaf] = leaf_value_ids[tree.child[is_leaf]]
    pair_of_split, left_of_pair = _merge_equal_pairs(left, is_leaf, child, n_values)
    first_pair = n_values + n_values % 2  # so that no pair straddles a cache line
    child[splits] = first_pair + 2 * pair_of_split
    count = first_pair + 2 * len(left_of_pair) + len(roots)

    thresholds = tree.threshold[splits]
    distinct, threshold_of_split = distinct_thresholds(
        tree.feature[splits],
        tree.nan_goes_right[splits],
        _round_down_to_single(thresholds) if ensemble.single_precision else thresholds,
    )
    bin_mapper = BinMapper.of(distinct)
    child_bits = _child_bits(len(bin_mapper.columns), count)
    tests = bin_mapper.column_of_threshold << (child_bits + 8) | (
        MAX_THRESHOLDS - bin_mapper.bin_of_threshold
    )
    words = child << 8
    words[splits] |= tests[threshold_of_split]

    pairs = np.stack([words[left_of_pair], words[left_of_pair + 1]], axis=1).ravel()
    nodes = np.concatenate([np.arange(first_pair) % n_values << 8, pairs, words[roots]])
    nodes = nodes.astype("<u8" if child_bits == _WIDE_CHILD_BITS else "<u4")
    return PackedTrees(bin_mapper, nodes, np.arange(count - len(roots), count), child_bits)


def _depth_first(left_child: Indices, is_leaf: Bools, roots: Indices) -> Indices:
    """List the splits depth first, so that a walk's last steps share a few cache lines."""
    levels, level = [], roots
    while len(level := level[~is_leaf[level]]):
        levels.append((level, left := left_child[level]))
        level = np.append(left, left + 1)
    size, rank = np.zeros((2, len(is_leaf)), np.int64)
    for level, left in reversed(levels):
        size[level] = 1 + size[left] + size[left + 1]
    rank[roots] = starts_of(size[roots])[:-1]
    splits = np.empty(size[roots].sum(), np.int64)
    for level, left in levels:
        splits[rank[level]] = level
        rank[left] = rank[level] + 1
        rank[left + 1] = rank[left] + size[left]
    return splits


def _merge_equal_pairs(
    left: Indices, is_leaf: Bools, leaf_value: Indices, n_values: int
) -> tuple[Indices, Indices]:
    """Number the pairs of siblings. Equal pairs of leaves get one number, and so are stored once.

    A third of all pairs are two leaves, and few of those differ. Returns the pair of each split,
    and the left node of each pair.
    """
    both_leaves = is_leaf[left] & is_leaf[left + 1]
    kinds, kind_of_pair = np.unique(
        leaf_value[left[both_leaves]] * n_values + leaf_value[left[both_leaves] + 1],
        return_inverse=True,
    )
    pair = len(kinds) + np.cumsum(~both_leaves) - 1
    pair[both_leaves] = kind_of_pair
    left_of_pair = np.empty(len(kinds) + np.count_nonzero(~both_leaves), np.int64)
    left_of_pair[pair] = left
    return pair, left_of_pair


def distinct_thresholds(
    feature: Array, nan_goes_right: Bools, value: Doubles
) -> tuple[Thresholds, Indices]:
    values, rank = np.unique(value, return_inverse=True)
    keys = (2 * feature.astype(np.int64) + ~nan_goes_right) * len(values) + rank
    keys, threshold_of_split = np.unique(keys, return_inverse=True)
    group, rank = np.divmod(keys, max(len(values), 1))
    return Thresholds(group // 2, group % 2 == 0, values[rank]), threshold_of_split


def _round_down_to_single(values: Doubles) -> Doubles:
    """Round down to float32. This changes no comparison with a float32 input."""
    with np.errstate(over="ignore"):
        nearest = values.astype(np.float32)
    return np.where(nearest > values, np.nextafter(nearest, -np.inf), nearest).astype(np.float64)


def _child_bits(columns: int, nodes: int) -> int:
    column_bits = max(columns - 1, 1).bit_length()
    if column_bits > _WIDE_COLUMN_BITS:
        raise UnsuitableError(f"the trees test over 2^{_WIDE_COLUMN_BITS} features; use fewer")
    is_narrow = column_bits + nodes.bit_length() <= _NARROW_BITS
    return nodes.bit_length() if is_narrow else _WIDE_CHILD_BITS
