"""The novelty step: how unlike the survey a scan is (runtime/steps/floc_novelty.h)."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from fastloc.base.arrays import Array, Doubles, SparseRows
from fastloc.compiler.records import PATCH, PATCH_NODE, StepKind
from fastloc.compiler.writer import Writer

MAX_LEVEL = 100
MAX_PATCHES = 1 << 15
SLOT_BYTES = 2
_LEVEL_BITS = 7


class Axis(IntEnum):
    """What a node of a `PatchTree` compares."""

    X = 0
    Y = 1
    Z = 2
    FLOOR = 3
    LEAF = 4  # plus the number of its patch


class PatchTree(NamedTuple):
    """A k-d tree for each building, and a leaf for each zone that has no coordinates.

    Attributes
    ----------
    nodes : ndarray of PATCH_NODE
        Coordinates are in the survey's units, from `origin`. The values of leaves are not used.
        A fix with neither label starts at the first node.
    origin : ndarray of shape (2,) or (3,)
        It differs from the model's if the tree covers only part of the survey.
    depth : int
        The most splits between a root and a leaf.
    buildings, zones : mapping
        The node at which a fix with each label starts.
    """

    nodes: Array
    origin: Doubles
    depth: int
    buildings: Mapping[str | int, int]
    zones: Mapping[str | int, int]


def signal(levels: Array) -> Array:
    """The weight of each level, which is in whole dB above the floor."""
    signals: Array = levels**3 // 16
    return signals


@dataclass(frozen=True)
class Novelty:
    """Compare the scan with the patch of the fix. It comes between `Decide` and `Calibration`.

    Parameters
    ----------
    tree : PatchTree
        Finds the patch.
    levels : SparseRows of shape (n_patches, n_aps)
        Each patch's levels, in dB above `floor_dbm`.
    min_signals : ndarray of shape (n_patches,)
        The least summed `signal` that a scan may share with each patch at no cost.
    peaks : ndarray of shape (n_aps,)
        Each AP's highest level in the survey, in dB above `floor_dbm`.
    min_peaks : ndarray of shape (n_patches,)
        The lowest mean peak that a scan's APs may have in each patch at no cost. The mean is
        weighted by the squares of the scan's levels.
    slot_bits : int
        A patch stores 2 ** slot_bits levels. Of the APs that share a slot, the strongest stays.
    floor_dbm : int
        The level that counts as nothing.
    weights : tuple of float
        The weights of the squared sine of the angle between the two signals, of their Sørensen
        distance, of the doublings by which the shared signal falls short of the least, and of the
        share by which the mean peak falls short of the lowest.
    """

    tree: PatchTree
    levels: SparseRows
    min_signals: Doubles
    peaks: Doubles
    min_peaks: Doubles
    slot_bits: int
    floor_dbm: int
    weights: tuple[float, float, float, float]

    def write(self, writer: Writer) -> None:
        nodes = self.tree.nodes.copy()
        origins = zip(self.tree.origin, writer.frame.origin, strict=False)
        for axis, (own, models) in enumerate(origins):
            nodes["value"][nodes["axis"] == axis] += own - models
        patches = np.rec.fromarrays([self.min_signals, self.min_peaks], PATCH)
        peaks = np.pad(self.peaks.round().clip(0, MAX_LEVEL), (0, -len(self.peaks) % 4))
        roots = np.zeros((len(writer.labels), 2), np.uint16)
        for kind, starts in enumerate((self.tree.buildings, self.tree.zones)):
            for label in starts.keys() & writer.labels.keys():
                roots[writer.labels[label], kind] = starts[label]
        writer.step(
            StepKind.NOVELTY,
            nodes=writer.array(nodes, PATCH_NODE),
            patches=writer.array(patches, PATCH),
            roots=writer.array(roots if roots.any() else [], "<u2"),
            slots=writer.array(self._slots(), "<u2"),
            peaks=writer.array(peaks, "u1"),
            depth=self.tree.depth,
            slot_bits=self.slot_bits,
            floor_dbm=self.floor_dbm,
            angle_weight=self.weights[0],
            distance_weight=self.weights[1],
            absence_weight=self.weights[2],
            remoteness_weight=self.weights[3],
        )

    def _slots(self) -> Array:
        levels = self.levels.values.round().clip(0, MAX_LEVEL).astype(np.int64)
        tags, slot = np.divmod(self.levels.columns.astype(np.int64), 1 << self.slot_bits)
        ranked = np.zeros((self.levels.height, 1 << self.slot_bits), np.int64)
        np.maximum.at(ranked, (self.levels.rows, slot), levels << 32 | tags)
        slots: Array = (ranked << _LEVEL_BITS | ranked >> 32) & 0xFFFF
        return slots
