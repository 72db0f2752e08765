"""The check of a model without a map of areas: one of format 1, or one that fills its budget.

It knows only how often and how strongly each AP was heard over the whole site. Scans from one wing
say little about the APs in another, so levels are compared only if the fixes cover the site.
"""

from collections.abc import Callable, Sequence

import numpy as np

from fastloc.base.arrays import Doubles, Indices
from fastloc.model.fixes import Fixes
from fastloc.model.health.changes import MIN_CHANGE_DB, MIN_SCANS, new_aps
from fastloc.model.health.report import Health
from fastloc.model.health.sampling import related_rows
from fastloc.survey.areas import AreaMap, noise_floor_of, split_into_areas, strength
from fastloc.survey.places import Places
from fastloc.survey.survey import Survey

_MAX_SCANS = 100_000
_AREAS = 16
_WHOLE_SITE = 0.75
_SPREAD_OVER_AREAS_DB = 10.0


def check_by_profile(
    aps: Sequence[str],
    profile: tuple[Doubles, Doubles],
    places: Places,
    degrees: bool,
    recent: Survey,
    locate: Callable[[Survey], Fixes],
) -> Health:
    """`profile` has each AP's detection rate and level."""
    rows, related = related_rows(recent, aps, _MAX_SCANS)
    if not related:
        return Health(len(recent), 0.0)
    scans = recent[rows]
    (rate, level), names, readings = profile, np.array(aps, object), scans.with_aps(aps).readings
    area, coverage = _areas_of(locate(scans), _as_survey(places, degrees))
    heard = np.bincount(readings.columns, minlength=len(aps))
    visited = len(np.unique(area))
    sure_rate = rate - (1 - coverage)  # even if the areas that were not visited all hear it
    vanished = (sure_rate * len(scans) >= MIN_SCANS) & (heard <= sure_rate * len(scans) / 50)
    vanished &= sure_rate * visited >= min(2, visited / 8)

    shift, offset = np.zeros(len(aps)), None
    now = AreaMap.of(readings, area)
    compared = (heard[now.aps] >= MIN_SCANS) & ~np.isnan(level[now.aps])
    if coverage >= _WHOLE_SITE and compared.any():
        weights = now.rate[:, compared]  # each area counts once, however long a device stays in it
        means = np.nansum(weights * now.level[:, compared], axis=0) / weights.sum(axis=0)
        change = means - level[now.aps[compared]]
        offset = round(float(np.median(change)), 1)
        limit = np.maximum(MIN_CHANGE_DB, 3 * _SPREAD_OVER_AREAS_DB / np.sqrt(weights.sum(axis=0)))
        shift[now.aps[compared]] = np.where(abs(change - offset) > limit, change - offset, 0)
    signal, shifted = rate * strength(level, noise_floor_of(level[~np.isnan(level)])), shift != 0
    return Health(
        scans=len(recent),
        inside_share=related / len(recent),
        coverage=coverage,
        changed_share=float(signal[vanished | shifted].sum() / signal.sum()),
        vanished_aps=names[vanished].tolist(),
        new_aps=new_aps(aps, scans, min(MIN_SCANS, len(scans) // 10)),
        shifted_aps=dict(zip(names[shifted], shift[shifted].round(1).tolist(), strict=True)),
        offset_db=offset,
    )


def _as_survey(places: Places, degrees: bool) -> Survey:
    """A survey with an empty scan at each place."""
    return Survey(np.empty((places.size, 0)), degrees=degrees, **places._asdict())


def _areas_of(fixes: Fixes, places: Survey) -> tuple[Indices, float]:
    """Each fix's area, and the fraction of the places that are in an area with a fix."""
    located = Places(fixes.position, fixes.zone, fixes.floor, fixes.building)
    both = Survey.concatenate([places, _as_survey(located, places.degrees)])
    surveyed, area = np.split(split_into_areas(both, _AREAS), [len(places)])
    return area, float(np.isin(surveyed, area).mean())
