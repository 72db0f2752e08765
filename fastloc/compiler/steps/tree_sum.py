"""The tree sum step, which evaluates boosted trees (runtime/steps/floc_tree_sum.h)."""

from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from fastloc.base.arrays import Array, Indices, starts_of
from fastloc.compiler.bins import MAX_THRESHOLDS
from fastloc.compiler.records import LINK, Record, StepKind, record
from fastloc.compiler.sum_bins import SumColumns
from fastloc.compiler.writer import Writer
from fastloc.survey.places import Places
from fastloc.trees.flat_sums import FlatSum, flatten
from fastloc.trees.links import Link, LinkKind
from fastloc.trees.nodes import LEAF
from fastloc.trees.sums import TreeSum

# As in runtime/sums/floc_sum_record.h.
SHALLOW_LEAVES, _SHALLOW_COLUMNS, _PAGED_COLUMNS = 256, 32_768, 4_096
_GROUP, _PAGE, _FLIP = 128, 128, 0x80

_MAX_FIRST_STEPS = 8


@dataclass(frozen=True)
class SumOfTrees:
    """Evaluate a tree sum on the features, and propose its prediction.

    Parameters
    ----------
    model : TreeSum
        The trees. To locate, a regressor's values must be coordinates in the survey's units.
    places : Places or None, default=None
        For a classifier, the place of each class.
    fill : float, default=nan
        The value of an absent feature.
    """

    model: TreeSum
    places: Places | None = None
    fill: float = np.nan

    def write(self, writer: Writer) -> None:
        model, flat = self.model, flatten(self.model)
        columns = SumColumns.of(flat, model.n_features)
        leaves, is_leaf = (np.diff(flat.starts) + 1) // 2, flat.nodes.feature == LEAF
        is_shallow = leaves.max() <= SHALLOW_LEAVES and columns.size <= _SHALLOW_COLUMNS
        leaf = _leaf_numbers(flat)
        values = np.empty_like(flat.values)
        values[np.repeat(starts_of(leaves)[:-1], leaves) + leaf[is_leaf]] = flat.values
        outputs = np.arange(0, len(model.base) + 1, values.shape[1])
        row_bytes = max(columns.size, leaves.max() if is_shallow else 1)
        if model.classes is None:
            writer.uses_coordinates()
        writer.step(
            StepKind.TREE_SUM,
            link=record(LINK, **_link_fields(model.link, model.classes)),
            **columns.write(writer, model, self.fill),
            first_trees=writer.array(flat.outputs.searchsorted(outputs), "<u4"),
            first_leaves=writer.array(starts_of(leaves), "<u4"),
            nodes=_write_nodes(writer, flat, columns, leaf, is_shallow),
            **(_write_splits(writer, flat, columns, leaf) if is_shallow else {}),
            values=writer.array(values.T, "<f8"),
            base=writer.array(model.base, "<f8"),
            places=writer.places(self.places),
            width=values.shape[1],
            is_shallow=is_shallow,
            first_steps=min(flat.depth.max(), _MAX_FIRST_STEPS),
            mean_depth=round(flat.depth[flat.starts[1:] - 1].mean()),
            row_bytes=row_bytes + -row_bytes % _PAGE,
        )


@dataclass(frozen=True)
class Probabilities:
    """After a standalone forest: how its votes or leaf values become probabilities."""

    link: Link
    classes: Array

    def write(self, writer: Writer) -> None:
        writer.step(StepKind.LINK, **_link_fields(self.link, self.classes))


def _link_fields(link: Link, classes: Array | None) -> dict[str, Any]:
    """The fields of a LINK record."""
    kind = get_args(LinkKind).index(link.kind)
    return link._asdict() | {"kind": kind, "classes": 0 if classes is None else len(classes)}


def _positions(flat: FlatSum) -> Indices:
    """Each node's index in its own tree."""
    return np.arange(flat.starts[-1]) - np.repeat(flat.starts[:-1], np.diff(flat.starts))


def _leaf_numbers(flat: FlatSum) -> Indices:
    """The root has 0. A left child has its parent's number, and split n's right child n + 1."""
    position, source = _positions(flat), np.arange(flat.starts[-1])
    source[position % 2 == 1] = np.flatnonzero(flat.nodes.feature != LEAF)
    for _ in range(int(flat.depth.max()).bit_length()):  # each round doubles the distance followed
        source = source[source]
    return position[source] // 2


def _write_nodes(
    writer: Writer, flat: FlatSum, columns: SumColumns, leaf: Indices, is_shallow: bool
) -> Record:
    """Write one word for each node, for walks."""
    is_leaf = flat.nodes.feature == LEAF
    jump = (flat.nodes.child - _positions(flat)) << 8 | (MAX_THRESHOLDS - columns.threshold_of_node)
    high_half = np.where(is_leaf, leaf, columns.column_of_node)
    words = high_half << (16 if is_shallow else 32) | np.where(is_leaf, 0, jump)
    return writer.array(words, "<u4" if is_shallow else "<u8")


def _write_splits(
    writer: Writer, flat: FlatSum, columns: SumColumns, leaf: Indices
) -> dict[str, Any]:
    """Interleave the splits of each group of trees, for lanes."""
    counts, column = np.diff(flat.starts) // 2, columns.column_of_node
    high = column >> (4 if columns.size <= _PAGED_COLUMNS else 7)
    splits = np.stack([column % _PAGE, high, columns.threshold_of_node ^ _FLIP, leaf], axis=1)
    table = np.zeros((len(counts), counts.max(), 4), np.uint8)
    table[:, :, 2] = MAX_THRESHOLDS ^ _FLIP
    table[np.arange(counts.max()) < counts[:, None]] = splits[flat.nodes.feature != LEAF]
    order = np.lexsort((-counts, np.arange(len(counts)) // _GROUP))  # the largest of each first
    groups = [
        table[trees, : counts[trees[0]]].transpose(1, 2, 0).ravel()
        for trees in np.split(order, range(_GROUP, len(order), _GROUP))
    ]
    return {
        "first_splits": writer.array(starts_of(np.array([len(x) for x in groups])), "<u4"),
        "splits": writer.array(np.pad(np.concatenate(groups), (0, _GROUP)), "u1"),
        "lanes": writer.array(order.argsort() % _GROUP, "u1"),
        "lane_sizes": writer.array(np.pad(counts[order], (0, -len(order) % _GROUP)), "u1"),
    }
