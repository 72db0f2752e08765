"""Choosing a node's split.

With f(x) = x·log2(x), a cut that parts the weight W into L and R, and each class's weight T into
l and r, has

    W · split information = f(W) − f(L) − f(R)
    W · gain              = W · split information + Σ [f(l) + f(r) − f(T)]

A class's term changes only where the cut passes one of its cells. So each cell adds that *change*
to its bin, and a running sum over the bins gives the Σ of every cut.
"""

import numpy as np

from fastloc.base.arrays import Array, Indices
from fastloc.base.jit import subkernel
from fastloc.learn.c45.primitives import TOLERANCE, apply_xlogx, xlogx
from fastloc.learn.c45.state import BLOCK, NONE, Node, Sapling, Scratch
from fastloc.learn.c45.table import CELL_SHIFT, Table

LEAST_GAP = 1e-5  # no cut parts values that are closer
LARGEST_MINIMUM = 25.0  # the most weight that a side of a cut is ever asked to have
AVERAGE_SLACK = 1e-3


@subkernel
def fill_bins(entries: Indices, cells: Array, tree: Sapling, scratch: Scratch) -> None:
    """Add each cell's weight and change to its bin. The loops have no branch to mispredict."""
    found, sums, terms = scratch.block_cells, scratch.block_sums, scratch.terms
    total = run_start = weighed = added = 0
    open_run = last_run = NONE
    last_term = 0.0
    for start in range(0, len(entries), BLOCK):
        block = entries[start : start + BLOCK]
        count, current = 0, block[0] >> CELL_SHIFT
        for i in range(len(block)):
            count += block[i] >> CELL_SHIFT != current
            current = block[i] >> CELL_SHIFT
            total += tree.weights[np.uint32(block[i])]
            found[np.uint64(count)], sums[np.uint64(count)] = current, total
        count += 1
        for i in range(count):
            cell = cells[found[i]]
            run_start = weighed if cell.run != open_run else run_start
            open_run, weighed = cell.run, sums[i]
            passed = weighed - run_start
            terms[np.uint64(2 * i)] = passed * tree.unit
            terms[np.uint64(2 * i + 1)] = (scratch.class_weights[cell.label] - passed) * tree.unit
        apply_xlogx(terms, 2 * count)
        for i in range(count):
            cell = cells[found[i]]
            term = terms[np.uint64(2 * i)] + terms[np.uint64(2 * i + 1)]
            term -= scratch.class_terms[cell.label]
            change = term - last_term * (cell.run == last_run)
            scratch.bins[cell.bin].change += change * cell.direction
            scratch.bins[cell.bin].weight += sums[i] - added
            last_run, last_term, added = cell.run, term, sums[i]


@subkernel
def least_side(node: Node, n_classes: int, min_weight: float) -> float:
    """The weight that each side of a numeric cut needs; infinite if the rows are too few."""
    share = 0.1 * node.weight / n_classes
    least = min_weight if share - min_weight < TOLERANCE else min(share, LARGEST_MINIMUM)
    return np.inf if 2 * least - (node.end_row - node.first_row) > TOLERANCE else float(least)


@subkernel
def make_offers(
    node: Node,
    weight: int,
    class_term: float,
    kept: Array,
    table: Table,
    tree: Sapling,
    scratch: Scratch,
) -> tuple[int, int, int]:
    """Empty the bins into an offer for each usable attribute, and its admissible cuts.

    The bins that the children may occupy go to `kept`, which may be the node's own list.
    Gives the counts of offers, cuts and kept bins.
    """
    listed = scratch.bin_stack[node.first_bin : node.end_bin]
    bins, terms, unit = scratch.bins, scratch.terms, tree.unit
    least = least_side(node, table.n_classes, tree.settings.min_weight) - TOLERANCE
    n_offers = n_cuts = n_kept = end = 0
    while end < len(listed):
        offer = scratch.offers[n_offers]
        offer.attribute, offer.first_cut = table.bin_attributes[listed[end]], n_cuts
        attribute = table.attributes[offer.attribute]
        start, filled, change = end, 0, 0.0
        while end < len(listed) and listed[np.uint64(end)] < attribute.end_bin:
            filled += bins[listed[np.uint64(end)]].weight
            change += bins[listed[np.uint64(end)]].change
            end += 1
        if filled == 0:
            continue
        own = listed[start:end]
        if attribute.nominal:
            information, heavy = xlogx(node.weight), 0
            for i in range(len(own)):
                slot = bins[own[i]]
                information -= xlogx(slot.weight * unit)
                heavy += tree.settings.min_weight - slot.weight * unit < TOLERANCE
                kept[n_kept] = own[i]
                n_kept += slot.weight > 0
                slot.weight, slot.change = 0, 0.0
            offer.gain, offer.ratio = information + change - class_term, information
            offer.end_cut = n_cuts
            n_offers += heavy >= 2
            continue
        if filled < weight:
            common = bins[attribute.common_bin]
            common.weight, common.change = weight - filled, -change
        left, change, previous = 0, 0.0, own[0]
        for i in range(len(own)):
            index = own[i]
            slot, cut = bins[index], scratch.cuts[np.uint64(n_cuts)]
            occupied = slot.weight > 0
            cut.below, cut.above, cut.change = previous, index, change
            terms[np.uint64(2 * n_cuts)] = left * unit
            terms[np.uint64(2 * n_cuts + 1)] = (weight - left) * unit
            apart = table.bin_values[previous] + LEAST_GAP < table.bin_values[index]
            n_cuts += occupied & apart & (min(left, weight - left) * unit > least)
            kept[np.uint64(n_kept)] = index
            n_kept += occupied
            previous = index if occupied else previous
            left += slot.weight
            change += slot.change
            slot.weight, slot.change = 0, 0.0
        offer.end_cut = n_cuts
        n_offers += n_cuts > offer.first_cut
    return n_offers, n_cuts, n_kept


@subkernel
def best_offer(offers: Array, weight: float, attributes: Array, cuts: Array, terms: Array) -> int:
    """The best gain ratio among the offers of at least average gain, or NONE."""
    whole = xlogx(weight)
    total, averaged = 0.0, 0
    for offer in offers:
        n_cuts = offer.end_cut - offer.first_cut
        gain, information = offer.gain, offer.ratio
        if n_cuts:
            gain, best = 0.0, offer.first_cut
            for i in range(offer.first_cut, offer.end_cut):
                rival = (
                    whole - terms[np.uint64(2 * i)] - terms[np.uint64(2 * i + 1)] + cuts[i].change
                )
                better = rival - gain > TOLERANCE * weight
                gain, best = rival if better else gain, i if better else best
            offer.cut, information = best, whole - terms[2 * best] - terms[2 * best + 1]
            gain -= xlogx(float(n_cuts)) / n_cuts  # the cost of naming the cut
            if gain < TOLERANCE * weight:
                offer.gain = -np.inf
                continue
        offer.gain = gain / weight if abs(gain) >= TOLERANCE else 0.0
        offer.ratio = offer.gain * weight / information if information >= TOLERANCE else 0.0
        if attributes[offer.attribute].averaged:
            total += offer.gain
            averaged += 1
    winner, ratio = NONE, 0.0
    for i in range(len(offers) if averaged else 0):
        if (
            offers[i].gain >= total / averaged - AVERAGE_SLACK
            and offers[i].ratio - ratio > TOLERANCE
        ):
            winner, ratio = i, offers[i].ratio
    return winner


@subkernel
def threshold_bin(values: Array, below: int, above: int) -> int:
    """The last bin of the whole table that does not exceed the midpoint of these two."""
    middle = (values[below] + values[above]) / 2
    low, high = np.int64(below), np.int64(above)
    while high - low > 1 and middle < values[above]:
        probe = (low + high) >> 1
        low, high = (probe, high) if values[probe] <= middle else (low, probe)
    return int(low)
