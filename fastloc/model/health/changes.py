"""Compare unlabelled scans with a map of areas, to find what has changed since the survey."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastloc.base.arrays import Array, Bools, Doubles, Floats, Indices
from fastloc.survey.areas import AreaMap, level_of, mismatch, strength
from fastloc.survey.names import ap_key
from fastloc.survey.survey import Survey

MIN_SCANS = 10
MIN_CHANGE_DB = 6.0
MIN_OFFSET_DB = 3.0  # a smaller offset can come from the choice of places alone

_ROUNDS = 5
_SETTLED_DB = 0.3
_SCANS_PER_AREA = 5  # more scans of one area are no further evidence, since they are near copies
_MIN_AREAS = 3
_MIN_APS_FOR_OFFSET = 3  # fewer levels are explained by the two coordinates alone
_SHORTLIST = 8
_PEAK_OVERLAP = 0.15
_MOVED_MISFIT = 0.1
_MAX_MISMATCH = 0.5
_MIN_ENERGY = 0.02  # of its area's; a scan from next door hears only a few APs, faintly
_VANISHED_EVIDENCE = 2.5  # minus the log of the chance that every scan just missed the AP
_WEAK_PERCENT = 10


class Changes(NamedTuple):
    """Arrays by scan or by the map's AP."""

    area: Indices  # each scan's best match
    inside: Bools  # whether the scan is from the surveyed site
    offset: Floats  # how much higher the scan's device reads, in dB
    vanished: Bools
    moved: Bools  # its levels changed by different amounts in different areas
    shift: Floats  # the dB by which its levels changed everywhere, or 0


def new_aps(known: Sequence[str], scans: Survey, min_scans: int) -> list[str]:
    """The other APs that at least `min_scans` scans heard, the commonest first."""
    keys, counts = set(map(ap_key, known)), np.bincount(scans.readings.columns)
    common = np.argsort(-counts, kind="stable")[: np.sum(counts >= max(min_scans, 1))]
    return [scans.aps[ap] for ap in common if ap_key(scans.aps[ap]) not in keys]


def find_changes(
    areas: AreaMap, levels: Floats, device: Indices, known_area: Indices | None = None
) -> Changes:
    """Match the scans to areas by the APs that seem unchanged, judge the APs, and repeat.

    `levels` has a row for each scan, and the map's columns. `known_area` has the area of each
    labelled scan, and -1 for the others.
    """
    heard = ~np.isnan(levels)
    stable, offset = np.asarray(heard.any(axis=0)), np.zeros(len(levels), np.float32)
    usual_energy = _energy(areas.strengths)
    for _ in range(_ROUNDS):
        corrected = levels - offset[:, None]
        # Near the limit of hearing only the lucky readings are seen, so weak APs are not judged.
        weak = float(np.percentile(corrected[heard], _WEAK_PERCENT)) if heard.any() else 0.0
        area, distance = _match(areas, corrected, stable, weak)
        energy = _energy(strength(levels, areas.noise_floor) * stable)
        inside = _are_inside(np.where(energy < _MIN_ENERGY * usual_energy[area], 1, distance))
        if known_area is not None:
            area, inside = np.where(known_area < 0, area, known_area), inside | (known_area >= 0)

        expected = np.where(areas.rate > 0.5, areas.level, np.nan)[area]
        can_tell = inside & ((heard & stable).sum(axis=1) >= _MIN_APS_FOR_OFFSET)
        is_clear = (corrected + expected > 2 * weak) & can_tell[:, None] & stable
        step = _offsets(np.where(is_clear, corrected - expected, np.nan), device)
        offset += step

        audible = np.where(areas.level > weak, areas.rate, 0)
        vanished = _have_vanished(audible, area[inside], heard[inside])
        corrected = (levels - offset[:, None])[inside]
        moved, shift = _changed_levels(areas, area[inside], corrected, audible > 0.5)
        was_stable, stable = stable, heard.any(axis=0) & ~vanished & ~moved & (shift == 0)
        if np.array_equal(stable, was_stable) and (abs(step) < _SETTLED_DB).all():
            break
    return Changes(area, inside, offset, vanished, moved, shift)


def _match(areas: AreaMap, levels: Floats, aps: Bools, weak: float) -> tuple[Indices, Floats]:
    """Each scan's area by these APs, and its least mismatch.

    The mismatch only makes a shortlist. It favours loud areas, which would bias the offsets.
    """
    levels = levels.compress(aps, axis=1)
    distances = mismatch(strength(levels, areas.noise_floor), areas.strengths[:, aps])
    shortlist = np.argsort(distances, axis=1, kind="stable")[:, :_SHORTLIST]
    theirs = (areas.rate * np.fmax(areas.level - weak, 0))[:, aps]
    scan, ap = np.nonzero(levels > weak)
    ours, totals = levels[scan, ap] - weak, theirs.sum(axis=1)
    # The Manhattan distance, less the scan's own sum. Only the APs that it heard are visited.
    costs = [
        totals[area] - 2 * np.bincount(scan, np.minimum(ours, theirs[area[scan], ap]), len(area))
        for area in shortlist.T
    ]
    return shortlist[np.arange(len(levels)), np.argmin(costs, axis=0)], distances.min(axis=1)


def _energy(strengths: Floats) -> Floats:
    return np.asarray(np.square(strengths).sum(axis=1))


def _are_inside(distances: Array) -> Bools:
    """Which scans match the site about as well as is usual, given each one's least mismatch."""
    plausible = distances[distances < _MAX_MISMATCH]
    usual = np.median(plausible) if len(plausible) else 0
    inside: Bools = distances < min(_MAX_MISMATCH, 0.05 + 4 * usual)
    return inside


def _have_vanished(rate: Floats, area: Indices, heard: Bools) -> Bools:
    scans = np.bincount(area, minlength=len(rate))
    evidence = (scans / _SCANS_PER_AREA).clip(max=1) @ -np.log1p(-rate.clip(max=0.95))
    expected = scans @ rate
    vanished: Bools = (evidence >= _VANISHED_EVIDENCE) & (expected >= MIN_SCANS)
    vanished &= heard.sum(axis=0) <= expected / 50
    return vanished


def _offsets(residuals: Array, device: Indices) -> Doubles:
    """Each device's mean residual without the outer quarters, for each of its scans."""
    offsets = np.zeros(len(device))
    for number in np.unique(device):
        own = residuals[device == number]
        if len(own := np.sort(own[np.isfinite(own)])) >= MIN_SCANS:
            offsets[device == number] = own[len(own) // 4 : -len(own) // 4].mean()
    return offsets


def _changed_levels(
    areas: AreaMap, area: Indices, levels: Floats, was_usual: Bools
) -> tuple[Bools, Floats]:
    """An AP has changed if it fits the map far worse than others do.

    It has shifted if one number of dB repairs the fit, and otherwise it has moved.
    """
    visited, area, scans = np.unique(area, return_inverse=True, return_counts=True)
    averaging = ((area == np.arange(len(visited))[:, None]) / scans[:, None]).astype(np.float32)
    weights = (scans / _SCANS_PER_AREA).clip(max=1)
    before, was_usual = areas.strengths[visited], was_usual[visited]
    rate = averaging @ np.isfinite(levels)

    def misfit(shift: Floats | float) -> Doubles:
        now = averaging @ strength(levels - shift, areas.noise_floor)
        return np.asarray(weights @ (now - before) ** 2 / (weights @ (now**2 + before**2) + 1e-9))

    # An AP must be usual in several areas both before and now, or in many now.
    judged = weights @ (rate > 0.5) >= _MIN_AREAS * np.where(weights @ was_usual < _MIN_AREAS, 3, 1)
    shift = np.zeros(len(judged), np.float32)
    if not judged.any():
        return judged, shift
    means = averaging @ np.nan_to_num(levels) / np.where(was_usual & (rate > 0), rate, np.nan)
    compared = judged & np.isfinite(means).any(axis=0)
    shift[compared] = np.nanmedian((means - areas.level[visited])[:, compared], axis=0)

    unshifted, shifted = misfit(0), misfit(shift)
    typical = np.median(unshifted[judged])
    is_repaired = shifted < np.minimum(unshifted, _MOVED_MISFIT + 4 * typical) / 2
    is_shifted = is_repaired & (abs(shift) >= MIN_CHANGE_DB) & (unshifted > 2 * typical)
    moved = judged & ~is_shifted & (unshifted > _MOVED_MISFIT + 4 * typical)
    now = averaging @ strength(levels, areas.noise_floor)
    # Scans from another corner of an area can also fit badly, but leave the AP's peak as it was.
    peak_moved, peak_shift = _compare_peaks(before, now, weights)
    return moved & peak_moved, shift * (is_shifted & (peak_shift * shift > shift**2 / 2))


def _compare_peaks(before: Floats, now: Floats, weights: Doubles) -> tuple[Bools, Array]:
    """Whether each AP is loudest somewhere else, and by how many dB its peak has changed."""
    trust, ap = weights[:, None] ** 0.25, np.arange(now.shape[1])
    old, new = ((trust * strengths).argmax(axis=0) for strengths in (before, now))
    left_behind = now[old, ap] / before[old, ap].clip(min=1e-9)
    was_there = before[new, ap] / now[new, ap].clip(min=1e-9)
    peak_shift = level_of(now[new, ap], 0) - level_of(before[old, ap], 0)
    return left_behind * was_there < _PEAK_OVERLAP, peak_shift
