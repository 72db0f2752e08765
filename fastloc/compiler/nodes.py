"""Packing trees into the words that the runtime walks (runtime/floc_walk.h)."""

from typing import NamedTuple

import numpy as np

from fastloc.base.arrays import Array, Bools, Doubles, Indices, starts_of
from fastloc.base.errors import UnsuitableError
from fastloc.compiler.coder import Coder, Cuts
from fastloc.trees.nodes import LEAF, Ensemble, Tree

_LEAF_THRESHOLD = 255
_FIELD_BITS = 24  # of a narrow node, for column and child together; of a wide one, for the column


class PackedTrees(NamedTuple):
    coder: Coder
    nodes: Array  # uint32 where that is enough, otherwise uint64
    roots: Indices
    column_bits: int


def pack_trees(ensemble: Ensemble, number_of_answer: Indices) -> PackedTrees:
    """The words are a leaf for each answer, then pairs of siblings from the bottom up, then roots."""
    tree = Tree(*map(np.concatenate, zip(*ensemble.trees, strict=True)))
    sizes = np.array([len(each.feature) for each in ensemble.trees])
    roots = starts_of(sizes)[:-1]
    is_leaf = tree.feature == LEAF
    splits = np.flatnonzero(~is_leaf)[::-1]
    left = tree.child[splits] + np.repeat(roots, sizes)[splits]
    answers = int(number_of_answer.max()) + 1

    child = np.zeros(len(is_leaf), np.int64)
    child[is_leaf] = number_of_answer[tree.child[is_leaf]]
    pair_of_split, left_of_pair = _share_pairs(left, is_leaf, child, answers)
    first_pair = answers + answers % 2  # so that no pair straddles a cache line
    child[splits] = first_pair + 2 * pair_of_split
    count = first_pair + 2 * len(left_of_pair) + len(roots)

    thresholds = tree.threshold[splits]
    cuts, cut_of_split = _distinct_cuts(
        tree.feature[splits],
        tree.nan_goes_right[splits],
        _round_down_to_single(thresholds) if ensemble.single_precision else thresholds,
    )
    coder = Coder.of(cuts)
    column_bits = _column_bits(len(coder.columns), count)
    test = np.full(len(is_leaf), _LEAF_THRESHOLD)
    test[splits] = (coder.column_of_cut << 8 | coder.code_of_cut)[cut_of_split]

    words = child << (column_bits + 8) | test
    leaves = np.arange(first_pair) % answers << (column_bits + 8) | _LEAF_THRESHOLD
    pairs = np.stack([words[left_of_pair], words[left_of_pair + 1]], axis=1).ravel()
    nodes = np.concatenate([leaves, pairs, words[roots]])
    dtype = "<u8" if column_bits == _FIELD_BITS else "<u4"
    return PackedTrees(
        coder, nodes.astype(dtype), np.arange(count - len(roots), count), column_bits
    )


def _share_pairs(
    left: Indices, is_leaf: Bools, answer: Indices, answers: int
) -> tuple[Indices, Indices]:
    """Number the pairs of siblings, giving equal pairs of leaves one number, and list a left node
    for each. A third of all pairs are two leaves, and few of those differ."""
    twigs = is_leaf[left] & is_leaf[left + 1]
    kinds, kind_of_twig = np.unique(
        answer[left[twigs]] * answers + answer[left[twigs] + 1], return_inverse=True
    )
    pair = len(kinds) + np.cumsum(~twigs) - 1
    pair[twigs] = kind_of_twig
    left_of_pair = np.empty(len(kinds) + np.count_nonzero(~twigs), np.int64)
    left_of_pair[pair] = left
    return pair, left_of_pair


def _distinct_cuts(feature: Array, nan_goes_right: Bools, value: Doubles) -> tuple[Cuts, Indices]:
    values, rank = np.unique(value, return_inverse=True)
    keys = (2 * feature.astype(np.int64) + nan_goes_right) * len(values) + rank
    keys, cut_of_split = np.unique(keys, return_inverse=True)
    group, rank = np.divmod(keys, max(len(values), 1))
    return Cuts(group // 2, group % 2 == 1, values[rank]), cut_of_split


def _round_down_to_single(values: Doubles) -> Doubles:
    """No float32 lies between a value and its result, so comparisons with one are unchanged."""
    with np.errstate(over="ignore"):
        nearest = values.astype(np.float32)
    return np.where(nearest > values, np.nextafter(nearest, -np.inf), nearest).astype(np.float64)


def _column_bits(columns: int, nodes: int) -> int:
    needed = max(columns - 1, 0).bit_length()
    if needed > _FIELD_BITS:
        raise UnsuitableError(f"the trees test more than 2^{_FIELD_BITS} features; use fewer")
    return needed if needed + nodes.bit_length() <= _FIELD_BITS else _FIELD_BITS
