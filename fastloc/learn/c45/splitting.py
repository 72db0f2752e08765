"""Choosing a node's split.

With f(x) = x·log2(x), a cut that parts the weight W into L and R, and each class's weight T into
l and r, has

    W · split information = f(W) − f(L) − f(R)
    W · gain              = W · split information + Σ [f(l) + f(r) − f(T)]

A class's term changes only where the cut passes one of its cells. So each cell adds that *change*
to its bin, and a running sum over the bins gives the Σ of every cut.
"""

from typing import Any

import numpy as np

from fastloc.base.arrays import Array, Indices
from fastloc.base.jit import inlined_subkernel, subkernel
from fastloc.learn.c45.arithmetic import TOLERANCE, apply_xlogx, xlogx
from fastloc.learn.c45.binning import LEAST_GAP, TAG_SHIFT, BinnedTable
from fastloc.learn.c45.state import BLOCK, NONE, GrowingTree, Node, Workspace

LARGEST_MINIMUM = 25.0  # the most weight that a side of a cut is ever asked to have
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
    """Set a weighed node's test, if it earns one.

    The bins that its children may occupy go to `kept`, which may be the node's own list. Gives
    their count.
    """
    weight, class_term = work.class_sums[n_classes], 0.0
    for i in range(n_classes):
        label = work.classes[i]
        term = work.class_terms[label] = xlogx(work.class_weights[label] * tree.unit)
        class_term += term
    _fill_bins(entries, table.cells, tree, work)
    n_offers, n_cuts, n_kept = _make_offers(node, weight, class_term, kept, table, tree, work)
    apply_xlogx(work.terms, 2 * n_cuts)
    offers = work.offers[:n_offers]
    winner = _best_offer(offers, node.weight, table.attributes, work.cuts, work.terms)
    if winner != NONE:
        node.attribute = offers[winner].attribute
        attribute = table.attributes[node.attribute]
        if attribute.nominal:
            node.branches, node.nominal = attribute.end_bin - attribute.first_bin, 1
        else:
            cut = work.cuts[offers[winner].cut]
            last_left = _threshold_bin(table.bin_values, cut.below, cut.above)
            node.branches, node.cut = 2, last_left - attribute.first_bin
    return n_kept


@subkernel
def _fill_bins(entries: Indices, cells: Array, tree: GrowingTree, work: Workspace) -> None:
    """Add each cell's weight and change to its bin. The loops have no branch to mispredict."""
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
def _least_side(node: Node, n_classes: int, min_weight: float) -> float:
    """The weight that each side of a numeric cut must exceed; infinite if rows are too few."""
    share = 0.1 * node.weight / n_classes
    least = min_weight if share - min_weight < TOLERANCE else min(share, LARGEST_MINIMUM)
    return np.inf if 2 * least - (node.end_row - node.first_row) > TOLERANCE else least - TOLERANCE


@subkernel
def _make_offers(
    node: Node,
    weight: int,
    class_term: float,
    kept: Array,
    table: BinnedTable,
    tree: GrowingTree,
    work: Workspace,
) -> tuple[int, int, int]:
    """Empty the bins into an offer for each usable attribute, and its admissible cuts.

    Gives the counts of offers, cuts and kept bins.
    """
    listed, bins = work.bin_stack[node.first_bin : node.end_bin], work.bins
    least = _least_side(node, table.n_classes, tree.settings.min_weight)
    n_offers = n_cuts = n_kept = end = 0
    while end < len(listed):
        offer = work.offers[n_offers]
        offer.attribute = table.bin_attributes[listed[end]]
        offer.first_cut = offer.end_cut = n_cuts
        attribute = table.attributes[offer.attribute]
        start, filled, change, end_bin = n_kept, 0, 0.0, attribute.end_bin
        common_bin = attribute.common_bin
        while end < len(listed) and listed[np.uint64(end)] < end_bin:
            index = kept[np.uint64(n_kept)] = listed[np.uint64(end)]
            n_kept += (bins[index].weight > 0) | (index == common_bin)
            filled, change, end = filled + bins[index].weight, change + bins[index].change, end + 1
        if filled == 0:
            n_kept = start
        elif attribute.nominal:
            n_offers += _score_categories(offer, kept[start:n_kept], node.weight, tree, bins)
            offer.gain = offer.information + change - class_term
        else:
            if filled < weight:
                bins[common_bin].weight, bins[common_bin].change = weight - filled, -change
            own = kept[start:n_kept]
            n_cuts = _list_cuts(offer, own, weight, least, table, tree.unit, work)
            n_offers += n_cuts > offer.first_cut
    return n_offers, n_cuts, n_kept


@inlined_subkernel
def _score_categories(
    offer: Any, own: Array, weight: float, tree: GrowingTree, bins: Array
) -> bool:
    """Set a nominal split's information, and tell whether two of its branches are heavy enough."""
    offer.information, heavy = xlogx(weight), 0
    for i in range(len(own)):
        slot = bins[own[i]]
        offer.information -= xlogx(slot.weight * tree.unit)
        heavy += tree.settings.min_weight - slot.weight * tree.unit < TOLERANCE
        slot.weight, slot.change = 0, 0.0
    return heavy >= 2


@inlined_subkernel
def _list_cuts(
    offer: Any,
    own: Array,
    weight: int,
    least: float,
    table: BinnedTable,
    unit: float,
    work: Workspace,
) -> int:
    """Append a numeric attribute's admissible cuts, with their sides' weights as `terms`."""
    values, crowding = table.bin_values, table.attributes[offer.attribute].crowding
    count, left, change, previous = np.int64(offer.first_cut), 0, 0.0, -(1 << 32)
    for i in range(len(own)):
        index = own[i]
        slot, cut = work.bins[index], work.cuts[np.uint64(count)]
        if slot.weight == 0:  # the commonest value is listed even where it is absent
            continue
        cut.below, cut.above, cut.change = previous, index, change
        left_weight = work.terms[np.uint64(2 * count)] = left * unit
        right_weight = work.terms[np.uint64(2 * count + 1)] = (weight - left) * unit
        apart = index - previous > crowding or values[previous] + LEAST_GAP < values[index]
        count += apart & (left_weight > least) & (right_weight > least)
        left, change, previous = left + slot.weight, change + slot.change, index
        slot.weight, slot.change = 0, 0.0
    offer.end_cut = count
    return int(count)


@subkernel
def _best_offer(offers: Array, weight: float, attributes: Array, cuts: Array, terms: Array) -> int:
    """The best gain ratio among the offers of at least average gain, or NONE."""
    total, averaged = 0.0, 0
    for offer in offers:
        if offer.end_cut > offer.first_cut:
            _score_cuts(offer, weight, cuts, terms)
        offer.gain *= abs(offer.gain) >= TOLERANCE
        if attributes[offer.attribute].averaged and offer.gain > -np.inf:
            total, averaged = total + offer.gain, averaged + 1
    if not averaged:
        return NONE
    winner, best, least_gain = NONE, 0.0, total / averaged - AVERAGE_SLACK * weight
    for i, offer in enumerate(offers):
        ratio = offer.gain / offer.information
        if (
            (offer.gain >= least_gain)
            & (offer.information >= TOLERANCE)
            & (ratio - best > TOLERANCE)
        ):
            winner, best = i, ratio
    return winner


@inlined_subkernel
def _score_cuts(offer: Any, weight: float, cuts: Array, terms: Array) -> None:
    """Take the cut of most gain, less the bits that name it. If none is left, the gain is -inf."""
    whole, gain, best = xlogx(weight), 0.0, offer.first_cut
    for i in range(offer.first_cut, offer.end_cut):
        rival = whole - terms[np.uint64(2 * i)] - terms[np.uint64(2 * i + 1)] + cuts[i].change
        if rival - gain > TOLERANCE * weight:
            gain, best = rival, i
    n_cuts = float(offer.end_cut - offer.first_cut)
    gain -= xlogx(n_cuts) / n_cuts
    offer.cut, offer.information = best, whole - terms[2 * best] - terms[2 * best + 1]
    offer.gain = gain if gain >= TOLERANCE * weight else -np.inf


@subkernel
def _threshold_bin(values: Array, below: int, above: int) -> int:
    """The last bin of the whole table that does not exceed the midpoint of these two."""
    middle = (values[below] + values[above]) / 2
    low, high = np.int64(below), np.int64(above)
    while high - low > 1 and middle < values[above]:
        probe = (low + high) >> 1
        low, high = (probe, high) if values[probe] <= middle else (low, probe)
    return int(low)
