"""Choose the recent scans to compare with a survey."""

from collections.abc import Sequence

import numpy as np

from fastloc.base.arrays import Bools, Doubles, Indices, starts_of
from fastloc.survey.areas import AreaMap, mismatch, strength
from fastloc.survey.survey import Survey

_MAX_MATCHED = 20_000
_BLOCK_SCANS = 2000
_MIN_QUOTA = 10  # scans of one area
_QUOTA_OVER_USUAL = 4


def related_rows(
    recent: Survey, aps: Sequence[str], count: int, wanted: Bools | bool = False
) -> tuple[Indices, int]:
    """Up to `count` random rows that are wanted or heard one of these APs, and how many do."""
    rows = np.flatnonzero((recent.with_aps(aps).readings.lengths > 0) | wanted)
    rows = np.random.default_rng(0).permutation(rows)
    first = np.argsort(~np.broadcast_to(wanted, len(recent))[rows], kind="stable")[:count]
    return rows[first], len(rows)


def spread_sample(
    recent: Survey, aps: Sequence[str], areas: AreaMap, count: int, wanted: Bools | bool = False
) -> tuple[Survey, Doubles]:
    """Up to `count` scans, with no area far above its share. `aps` names the map's columns.

    Most of a log may come from one desk, whose quirks would then pass for changes to the site.
    Also return the fraction of all recent scans that each chosen scan stands for.
    """
    wanted = np.broadcast_to(wanted, len(recent))
    rows, related = related_rows(recent, aps, _MAX_MATCHED, wanted)
    if not related:
        return recent[rows], np.zeros(0)
    area = _best_areas(recent[rows].with_aps(aps), areas)
    sizes, rank = np.bincount(area), np.empty(len(rows))
    by_area = np.argsort(area, kind="stable")
    rank[by_area] = np.arange(len(rows)) - starts_of(sizes)[area[by_area]]
    rank[wanted[rows]] = -1
    quota = max(_MIN_QUOTA, _QUOTA_OVER_USUAL * np.median(sizes[sizes > 0]))
    kept = np.argsort(rank, kind="stable")[: min(count, np.sum(rank < quota))]
    kept = kept[np.argsort(rows[kept])]
    weights = sizes[area[kept]] / np.bincount(area[kept])[area[kept]]
    return recent[rows[kept]], weights / weights.sum() * related / len(recent)


def _best_areas(scans: Survey, areas: AreaMap) -> Indices:
    readings = scans.readings
    signal = areas.strengths * (np.bincount(readings.columns, minlength=readings.width) > 0)
    blocks = np.array_split(np.arange(len(scans)), len(scans) // _BLOCK_SCANS + 1)
    strengths = (strength(readings.take(rows).to_dense(), areas.noise_floor) for rows in blocks)
    return np.concatenate([mismatch(block, signal).argmin(axis=1) for block in strengths])
