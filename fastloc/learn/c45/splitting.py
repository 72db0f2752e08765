"""Choose a node's split.

Let f(x) = x·log2(x). A split divides the node's weight W into L and R, and each class's weight T
into l and r. Then

    W · split information = f(W) − f(L) − f(R)
    W · gain              = W · split information + Σ [f(l) + f(r) − f(T)]

A class's term in the sum changes only when the threshold passes one of that class's cells. So each
cell adds its *change* to its bin, and a running sum over the bins gives Σ for every threshold.
"""

from typing import Any

import numpy as np

from fastloc.base.arrays import Array, Indices
from fastloc.base.jit import inlined_subkernel, subkernel
from fastloc.learn.c45.arithmetic import TOLERANCE, apply_xlogx, xlogx
from fastloc.learn.c45.binning import MIN_GAP, TAG_SHIFT, BinnedTable
from fastloc.learn.c45.state import BLOCK, NONE, GrowingTree, Node, TreeSettings, Workspace

MAX_MIN_SIDE = 25.0  # C4.5 caps the minimum weight of each side of a split at this
AVERAGE_SLACK = 1e-3


@inlined_subkernel
def choose_split(
    node: Node,
    n_classes: int,
    entries: Indices,
    kept: Array,
    table: BinnedTable,
    tree: GrowingTree,
    work: Workspace,
) -> int:
    """Set the node's split, if any is good enough. Its class weights must be in `work`.

    The bins that its children can occupy are written to `kept`, which may be the node's own list.
    Returns the number of those bins.
    """
    weight, class_term = work.class_sums[n_classes], 0.0
    for i in range(n_classes):
        label = work.classes[i]
        term = work.class_terms[label] = xlogx(work.class_weights[label] * tree.unit)
        class_term += term
    _fill_bins(entries, table.cells, tree, work)
    n_candidates, n_boundaries, n_kept = _find_candidates(
        node, weight, class_term, kept, table, tree, work
    )
    apply_xlogx(work.terms, 2 * n_boundaries)
    candidates = work.candidates[:n_candidates]
    winner = _best_candidate(candidates, node.weight, table.attributes, tree.settings, work)
    if winner != NONE:
        node.attribute = candidates[winner].attribute
        attribute = table.attributes[node.attribute]
        if attribute.nominal:
            node.branches, node.nominal = attribute.end_bin - attribute.first_bin, 1
        else:
            boundary = work.boundaries[candidates[winner].boundary]
            last_left = _threshold_bin(table.bin_values, boundary.below, boundary.above)
            node.branches, node.threshold = 2, last_left - attribute.first_bin
    return n_kept


@subkernel
def _fill_bins(entries: Indices, cells: Array, tree: GrowingTree, work: Workspace) -> None:
    """Add each cell's weight and change to its bin. The loops are branchless, for speed."""
    found, sums, terms = work.block_cells, work.block_sums, work.terms
    total = run_start = weighed = added = 0
    open_run = last_run = NONE
    last_term = 0.0
    for start in range(0, len(entries), BLOCK):
        block = entries[start : start + BLOCK]
        count, current = 0, block[0] >> TAG_SHIFT
        for i in range(len(block)):
            count += block[i] >> TAG_SHIFT != current
            current = block[i] >> TAG_SHIFT
            total += tree.weights[np.uint32(block[i])]
            found[np.uint64(count)], sums[np.uint64(count)] = current, total
        count += 1
        for i in range(count):
            cell = cells[found[i]]
            run_start = weighed if cell.run != open_run else run_start
            open_run, weighed = cell.run, sums[i]
            passed = weighed - run_start
            terms[np.uint64(2 * i)] = passed * tree.unit
            terms[np.uint64(2 * i + 1)] = (work.class_weights[cell.label] - passed) * tree.unit
        apply_xlogx(terms, 2 * count)
        for i in range(count):
            cell = cells[found[i]]
            term = terms[np.uint64(2 * i)] + terms[np.uint64(2 * i + 1)]
            term -= work.class_terms[cell.label]
            change = term - last_term * (cell.run == last_run)
            work.bins[cell.bin].change += change * cell.direction
            work.bins[cell.bin].weight += sums[i] - added
            last_run, last_term, added = cell.run, term, sums[i]


@subkernel
def _min_side_weight(node: Node, n_classes: int, min_weight: float) -> float:
    """Return the weight that both sides of a numeric split must exceed; inf if rows are few."""
    by_class_size = 0.1 * node.weight / n_classes
    least = (
        min_weight if by_class_size - min_weight < TOLERANCE else min(by_class_size, MAX_MIN_SIDE)
    )
    return np.inf if 2 * least - (node.end_row - node.first_row) > TOLERANCE else least - TOLERANCE


@subkernel
def _find_candidates(
    node: Node,
    weight: int,
    class_term: float,
    kept: Array,
    table: BinnedTable,
    tree: GrowingTree,
    work: Workspace,
) -> tuple[int, int, int]:
    """Make a candidate split for each usable attribute, and reset the bins to zero.

    Returns the numbers of candidates, of boundaries and of kept bins.
    """
    listed, bins = work.bin_stack[node.first_bin : node.end_bin], work.bins
    least = _min_side_weight(node, table.n_classes, tree.settings.min_weight)
    n_candidates = n_boundaries = n_kept = end = 0
    while end < len(listed):
        candidate = work.candidates[n_candidates]
        candidate.attribute = table.bin_attributes[listed[end]]
        candidate.first_boundary = candidate.end_boundary = n_boundaries
        attribute = table.attributes[candidate.attribute]
        start, filled, change, end_bin = n_kept, 0, 0.0, attribute.end_bin
        common_bin = attribute.common_bin
        while end < len(listed) and listed[np.uint64(end)] < end_bin:
            index = kept[np.uint64(n_kept)] = listed[np.uint64(end)]
            n_kept += (bins[index].weight > 0) | (index == common_bin)
            filled, change, end = filled + bins[index].weight, change + bins[index].change, end + 1
        if filled == 0:
            n_kept = start
        elif attribute.nominal:
            n_candidates += _score_categories(
                candidate, kept[start:n_kept], node.weight, tree, bins
            )
            candidate.gain = candidate.information + change - class_term
        else:
            if filled < weight:
                bins[common_bin].weight, bins[common_bin].change = weight - filled, -change
            own = kept[start:n_kept]
            n_boundaries = _list_boundaries(candidate, own, weight, least, table, tree.unit, work)
            n_candidates += n_boundaries > candidate.first_boundary
    return n_candidates, n_boundaries, n_kept


@inlined_subkernel
def _score_categories(
    candidate: Any, own: Array, weight: float, tree: GrowingTree, bins: Array
) -> bool:
    """Set a nominal split's information. Return whether two branches have enough weight."""
    candidate.information, heavy = xlogx(weight), 0
    for i in range(len(own)):
        slot = bins[own[i]]
        candidate.information -= xlogx(slot.weight * tree.unit)
        heavy += tree.settings.min_weight - slot.weight * tree.unit < TOLERANCE
        slot.weight, slot.change = 0, 0.0
    return heavy >= 2


@inlined_subkernel
def _list_boundaries(
    candidate: Any,
    own: Array,
    weight: int,
    least: float,
    table: BinnedTable,
    unit: float,
    work: Workspace,
) -> int:
    """Append an attribute's allowed boundaries, and put both sides' weights in `work.terms`."""
    values, max_near_bins = table.bin_values, table.attributes[candidate.attribute].max_near_bins
    count, left, change, previous = np.int64(candidate.first_boundary), 0, 0.0, -(1 << 32)
    for i in range(len(own)):
        index = own[i]
        slot, boundary = work.bins[index], work.boundaries[np.uint64(count)]
        if slot.weight == 0:  # the most common value is listed even if no row here has it
            continue
        boundary.below, boundary.above, boundary.change = previous, index, change
        left_weight = work.terms[np.uint64(2 * count)] = left * unit
        right_weight = work.terms[np.uint64(2 * count + 1)] = (weight - left) * unit
        apart = index - previous > max_near_bins or values[previous] + MIN_GAP < values[index]
        count += apart & (left_weight > least) & (right_weight > least)
        left, change, previous = left + slot.weight, change + slot.change, index
        slot.weight, slot.change = 0, 0.0
    candidate.end_boundary = count
    return int(count)


@subkernel
def _best_candidate(
    candidates: Array, weight: float, attributes: Array, settings: TreeSettings, work: Workspace
) -> int:
    """Among the candidates with at least average gain, find the best gain ratio, or NONE."""
    total, n_averaged, highest = 0.0, 0, 0.0
    for candidate in candidates:
        if candidate.end_boundary > candidate.first_boundary:
            _score_boundaries(candidate, weight, work.boundaries, work.terms)
        candidate.gain *= abs(candidate.gain) >= TOLERANCE
        highest = max(highest, candidate.gain)
        if attributes[candidate.attribute].in_average_gain and candidate.gain > -np.inf:
            total, n_averaged = total + candidate.gain, n_averaged + 1
    if not n_averaged:
        return NONE
    winner, best, min_gain = NONE, 0.0, total / n_averaged - AVERAGE_SLACK * weight
    if settings.min_gain_share:
        min_gain = max(min_gain, settings.min_gain_share * highest)
    for i, candidate in enumerate(candidates):
        ratio = candidate.gain / candidate.information
        if (
            (candidate.gain >= min_gain)
            & (candidate.information >= TOLERANCE)
            & (ratio - best > TOLERANCE)
        ):
            winner, best = i, ratio
    return winner


@inlined_subkernel
def _score_boundaries(candidate: Any, weight: float, boundaries: Array, terms: Array) -> None:
    """Choose the boundary with the highest gain, and subtract C4.5's MDL penalty.

    If no gain remains, the candidate's gain is set to -inf.
    """
    whole, gain, best = xlogx(weight), 0.0, candidate.first_boundary
    for i in range(candidate.first_boundary, candidate.end_boundary):
        own_gain = (
            whole - terms[np.uint64(2 * i)] - terms[np.uint64(2 * i + 1)] + boundaries[i].change
        )
        if own_gain - gain > TOLERANCE * weight:
            gain, best = own_gain, i
    n_boundaries = float(candidate.end_boundary - candidate.first_boundary)
    gain -= xlogx(n_boundaries) / n_boundaries
    candidate.boundary, candidate.information = best, whole - terms[2 * best] - terms[2 * best + 1]
    candidate.gain = gain if gain >= TOLERANCE * weight else -np.inf


@subkernel
def _threshold_bin(values: Array, below: int, above: int) -> int:
    """Return the table's last bin whose value is at most the midpoint of these two bins."""
    middle = (values[below] + values[above]) / 2
    low, high = np.int64(below), np.int64(above)
    while high - low > 1 and middle < values[above]:
        probe = (low + high) >> 1
        low, high = (probe, high) if values[probe] <= middle else (low, probe)
    return int(low)
