"""Packing trees into the words that the runtime walks (runtime/floc_nodes.h)."""

from typing import NamedTuple

import numpy as np

from fastloc.base.arrays import Array, Bools, Doubles, Indices, starts_of
from fastloc.base.errors import UnsuitableError
from fastloc.compiler.bins import MOST_CUTS, BinMapper, Thresholds
from fastloc.trees.nodes import LEAF, Ensemble, Tree

_NARROW_BITS = 24  # for a column and a child together, in a 32-bit node
_WIDE_CHILD_BITS, _WIDE_COLUMN_BITS = 32, 24


class PackedTrees(NamedTuple):
    coder: BinMapper
    nodes: Array  # uint32 where that is enough, otherwise uint64
    roots: Indices
    child_bits: int


def pack_trees(ensemble: Ensemble, number_of_answer: Indices) -> PackedTrees:
    """First a leaf for each answer, then pairs of siblings from the bottom up, then the roots."""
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
    coder = BinMapper.of(cuts)
    child_bits = _child_bits(len(coder.columns), count)
    tests = coder.column_of_cut << (child_bits + 8) | (MOST_CUTS - coder.code_of_cut)
    words = child << 8
    words[splits] |= tests[cut_of_split]

    pairs = np.stack([words[left_of_pair], words[left_of_pair + 1]], axis=1).ravel()
    nodes = np.concatenate([np.arange(first_pair) % answers << 8, pairs, words[roots]])
    nodes = nodes.astype("<u8" if child_bits == _WIDE_CHILD_BITS else "<u4")
    return PackedTrees(coder, nodes, np.arange(count - len(roots), count), child_bits)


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


def _distinct_cuts(
    feature: Array, nan_goes_right: Bools, value: Doubles
) -> tuple[Thresholds, Indices]:
    values, rank = np.unique(value, return_inverse=True)
    keys = (2 * feature.astype(np.int64) + nan_goes_right) * len(values) + rank
    keys, cut_of_split = np.unique(keys, return_inverse=True)
    group, rank = np.divmod(keys, max(len(values), 1))
    return Thresholds(group // 2, group % 2 == 1, values[rank]), cut_of_split


def _round_down_to_single(values: Doubles) -> Doubles:
    """No float32 lies between a value and its result, so comparisons with one are unchanged."""
    with np.errstate(over="ignore"):
        nearest = values.astype(np.float32)
    return np.where(nearest > values, np.nextafter(nearest, -np.inf), nearest).astype(np.float64)


def _child_bits(columns: int, nodes: int) -> int:
    column_bits = max(columns - 1, 1).bit_length()
    if column_bits > _WIDE_COLUMN_BITS:
        raise UnsuitableError(f"the trees test over 2^{_WIDE_COLUMN_BITS} features; use fewer")
    is_narrow = column_bits + nodes.bit_length() <= _NARROW_BITS
    return nodes.bit_length() if is_narrow else _WIDE_CHILD_BITS
