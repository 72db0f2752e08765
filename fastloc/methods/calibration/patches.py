"""Divide a survey into patches, and summarise each for the novelty score."""

import heapq

import numpy as np
from scipy.sparse import csr_array

from fastloc.base.arrays import Array, Doubles, Indices, SparseRows
from fastloc.compiler.image import assemble
from fastloc.compiler.records import PATCH, PATCH_NODE
from fastloc.compiler.steps.novelty import MAX_PATCHES, SLOT_BYTES, Axis, Novelty, PatchTree, signal
from fastloc.methods.calibration import settings
from fastloc.methods.preparation.augmentation import pool
from fastloc.methods.preparation.cells import Cells
from fastloc.methods.preparation.traits import level_range, typical_aps
from fastloc.survey.places import group_rows
from fastloc.survey.survey import Survey

_FLOOR_METRES = 1e6  # so that floors are split first
_MIN_SLOT_BITS = 4
_RECORD_BYTES = 2 * PATCH_NODE.itemsize + PATCH.itemsize  # for each patch


def fit_novelty(survey: Survey, max_bytes: float) -> Novelty:
    """Store the mean levels of as many patches as fit in `max_bytes`."""
    tree, patch, bits = _lay_out(survey, max_bytes)

    # Each place counts equally, however many scans it has.
    place = survey.place_index
    of_scan, size = patch[place], patch.max() + 1
    shares = 1 / (np.bincount(place)[place] * np.bincount(patch)[of_scan])
    means, heard = pool(csr_array((shares, (of_scan, np.arange(len(survey))))), survey.readings)
    if survey.position is not None:
        metres = survey.frame.to_metres(survey.position)
        centres: Array = np.column_stack([np.bincount(of_scan, shares * axis) for axis in metres.T])
        places = survey.places.take(np.unique(patch, return_index=True)[1])
        means, heard = pool(Cells(places, centres, of_scan).smoother(settings.REACH), means, heard)

    # An AP that is often missed is near the limit of hearing, whatever its level when heard.
    floor = round(level_range(survey.readings)[0]) - settings.FLOOR_MARGIN_DB
    above = np.maximum(means.values - floor - settings.FLOOR_MARGIN_DB, 0)
    levels = means._replace(values=settings.FLOOR_MARGIN_DB + above * heard**settings.FADE)
    usual = np.bincount(levels.rows, heard * signal(levels.values.round()), size)
    least, common = usual / settings.FORGIVEN_LOSS, heard >= settings.MIN_DETECTION_RATE
    peaks = np.zeros(len(survey.aps))
    np.maximum.at(peaks, survey.readings.columns, survey.readings.values.astype(float) - floor)
    weights = means._replace(values=common * heard * (settings.FLOOR_MARGIN_DB + above) ** 2)
    is_placed = np.bincount(of_scan, survey.has_position) > 0  # a zone is too wide for a mean peak
    min_peaks = _min_peaks(weights, peaks) * is_placed
    levels = levels.keep(common)
    return Novelty(tree, levels, least, peaks, min_peaks, bits, floor, settings.NOVELTY_WEIGHTS)


def _min_peaks(weights: SparseRows, peaks: Doubles) -> Doubles:
    """Each patch's mean peak. A patch that is unusually near to APs gets the median instead."""
    totals, sums = (
        np.bincount(weights.rows, weights.values * each, weights.height)
        for each in (1, peaks[weights.columns])
    )
    means = sums / np.maximum(totals, 1)
    lowest: Doubles = np.minimum(means, np.median(means))
    return lowest


def novelty_bytes(survey: Survey, max_model_bytes: float) -> int:
    """Return how much of a model's size budget its novelty step will take."""
    share = settings.BUDGET_SHARE * (max_model_bytes - len(assemble([], survey, {})))
    _, patch, bits = _lay_out(survey, float(np.clip(share, 0, settings.NOVELTY_BYTES)))
    return len(survey.aps) + int(patch.max() + 1) * _patch_bytes(bits)


def _lay_out(survey: Survey, max_bytes: float) -> tuple[PatchTree, Indices, int]:
    """Return the tree, the patch of each place, and the bits of a slot's number."""
    max_bytes = max(max_bytes - len(survey.aps), 0)  # each AP's peak takes a byte
    slots = min(len(survey.aps), settings.SLOTS_PER_HEARD_AP * typical_aps(survey))
    bits = int(np.clip(np.ceil(np.log2(slots)), 1, 16))
    fewest = min(settings.MIN_PATCHES, max_bytes / _patch_bytes(min(bits, _MIN_SLOT_BITS)))
    tree, patch = _divide(survey, int(np.clip(max_bytes / _patch_bytes(bits), fewest, MAX_PATCHES)))
    while bits > 1 and _patch_bytes(bits) * (patch.max() + 1) > max_bytes:
        bits -= 1
    return tree, patch, bits


def _patch_bytes(slot_bits: int) -> int:
    return (SLOT_BYTES << slot_bits) + _RECORD_BYTES


def _divide(survey: Survey, max_patches: int) -> tuple[PatchTree, Indices]:
    """Keep halving the widest patch. Return the tree, and the patch of each place."""
    places, (points, scale) = survey.places, _points(survey)
    missing = np.full(places.size, None)
    unplaced = np.isnan(points[:, Axis.X])
    zone = missing if places.zone is None else np.where(unplaced, places.zone, missing)
    by_zone = np.not_equal(zone, missing)
    building = missing if places.building is None else np.where(by_zone, missing, places.building)
    # The places without a label come first, since their fixes start at the first node.
    root = group_rows(by_zone | np.not_equal(building, missing), building, zone, size=places.size)
    root = np.minimum(root, MAX_PATCHES - 1)
    buildings, zones = (
        {label: at for label, at in zip(labels, root.tolist(), strict=True) if label is not None}
        for labels in (building, zone)
    )

    members = np.split(np.argsort(root, kind="stable"), np.cumsum(np.bincount(root))[:-1])
    depths = [0] * len(members)
    splits: dict[int, tuple[float, int, int]] = {}
    widest: list[tuple[float, int, int, float]] = []

    def offer(node: int) -> None:
        own = points[members[node]]
        low, high = np.fmin.reduce(own), np.fmax.reduce(own)
        sides = np.nan_to_num((high - low) * scale)
        if sides[axis := int(sides.argmax())] > settings.PATCH_METRES:
            heapq.heappush(widest, (-sides[axis], node, axis, (low[axis] + high[axis]) / 2))

    for node in range(len(members)):
        offer(node)
    while widest and len(members) - len(splits) < max_patches:
        _, node, axis, middle = heapq.heappop(widest)
        is_above = points[members[node], axis] > middle
        splits[node] = middle, axis, len(members)
        members += [members[node][~is_above], members[node][is_above]]
        depths += [depths[node] + 1] * 2
        offer(len(members) - 2)
        offer(len(members) - 1)

    patch, leaves = np.empty(places.size, np.int64), sorted({*range(len(members))} - splits.keys())
    for number, node in enumerate(leaves):
        patch[members[node]], splits[node] = number, (0.0, Axis.LEAF + number, node)
    nodes = np.array([splits[node] for node in range(len(members))], PATCH_NODE)
    return PatchTree(nodes, survey.frame.origin, max(depths), buildings, zones), patch


def _points(survey: Survey) -> tuple[Doubles, Doubles]:
    """Return each place's value on each `Axis` or NaN, and the metres in a unit of each."""
    places, frame = survey.places, survey.frame
    points, scale = np.full((places.size, Axis.LEAF), np.nan), np.full(Axis.LEAF, _FLOOR_METRES)
    if places.position is not None:
        axes = places.position.shape[1]
        points[:, :axes], scale[:axes] = places.position - frame.origin, frame.metres_per_unit
    if places.floor is not None:
        points[:, Axis.FLOOR] = places.floor
    return points, scale
