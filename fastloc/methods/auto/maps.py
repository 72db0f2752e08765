"""Two radio maps that err in different ways: smoothed Gaussians, and the nearest scans."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from fastloc.base.arrays import Doubles, Floats, SparseRows
from fastloc.compiler.records import TILE
from fastloc.compiler.steps import SECTORS, DistanceMap, Features, GaussianMap, Route, Term, TopK
from fastloc.compiler.writer import Step
from fastloc.methods.auto.member import Member
from fastloc.methods.fitting import features_of
from fastloc.methods.preparation.augmentation import keep_entries, pool, sessions
from fastloc.methods.preparation.cells import MAX_CELLS, Cells
from fastloc.methods.preparation.traits import (
    candidates,
    cubed_levels,
    overhead_microseconds,
    steady_levels,
    typical_aps,
)
from fastloc.survey.places import heading_sector
from fastloc.survey.survey import Survey

_REACH = 0.55  # of the smoothing, in spacings between places
_VARIANCE = 14.0  # dB², everywhere: each place's own proved worse
_RAREST = 0.02  # an AP heard less often than this at a place is left out
_RELIABILITY = 0.5  # the chance that a scan hears an AP that the survey always did
_FLOOR_PER_DB = 0.3  # a strong reading is seldom a stray, so its likelihood has a lower floor
_WEIGHT_BY_TURN = np.array([1, 0.25, 0.05, 0.02, 0.01, 0.02, 0.05, 0.25])  # 45° each

_NEAREST_RAREST = 0.25
_NEAREST_SHARPNESS = 6.0


def gaussian_map(survey: Survey, *, places: int, by_heading: bool) -> Member:
    """Each AP's level, and its chance of being heard, smoothed over neighbouring places."""
    cells = Cells.of(survey, places)
    features = Features(len(survey.aps), [steady_levels(survey)])
    levels, smoother = features_of(survey, features), cells.smoother(_REACH)
    # Readings share their errors, so many are worth little more than a few.
    top_k = TopK(cells.places, candidates(survey), "softmax", 4 / typical_aps(survey) ** 0.85)

    def search(scan_weights: Doubles) -> GaussianMap:
        shares = scan_weights / np.bincount(cells.of_scan, scan_weights)[cells.of_scan]
        of_place = csr_array((shares.astype(np.float32), (cells.of_scan, np.arange(len(survey)))))
        means, chance = pool(of_place, levels)
        return _gaussians(*pool(smoother, means, chance), top_k)

    overall, facing = search(np.ones(len(survey))), []
    if by_heading and survey.heading is not None:
        own = heading_sector(survey.heading)
        turns = [_WEIGHT_BY_TURN[(own - sector) % SECTORS] for sector in range(SECTORS)]
        facing = [search(np.where(own < 0, _WEIGHT_BY_TURN.mean(), turn)) for turn in turns]

    def steps(weight: float, focus: float) -> list[Step]:
        weighed = replace(top_k, weight=weight, sharpness=top_k.sharpness * focus)
        branches = {sector: [replace(each, top_k=weighed)] for sector, each in enumerate(facing)}
        otherwise = replace(overall, top_k=weighed)
        return [features, Route("sector", branches, [otherwise]) if facing else otherwise]

    return Member(
        f"Gaussian map of {len(cells):,} places" + " by heading" * bool(facing),
        steps,
        _microseconds(survey, overall.means, per_tile=0.0022),
        {Term.BEST_COST: 1},
        weight=1.0 if survey.position is not None else 0.5,  # a whole zone is no Gaussian
    )


def _gaussians(means: SparseRows, chance: Floats, top_k: TopK) -> GaussianMap:
    kept = chance >= _RAREST
    means, chance = keep_entries(means, kept), chance[kept]
    # A place starts with the cost of missing all its APs, and hearing one refunds it.
    miss = -np.log1p(-_RELIABILITY * chance)
    bases = np.bincount(means.rows, miss, means.height)
    # Adding a multiple of the reading to a Gaussian's logarithm only moves its mean and peak.
    shift = _FLOOR_PER_DB * _VARIANCE
    peaks = miss + 0.8 * np.log(chance) + _FLOOR_PER_DB * (means.values + shift / 2) - 1
    sigmas = np.full_like(peaks, _VARIANCE**0.5)
    return GaussianMap(means._replace(values=means.values + shift), sigmas, peaks, top_k, bases)


def nearest_scans(survey: Survey, *, references: int) -> Member:
    """Sørensen distances to the survey's scans, of which like ones are averaged if too many."""
    cells = Cells.of(survey, MAX_CELLS)
    order, starts = sessions(survey, cells)
    place, sizes = cells.of_scan[order], np.diff(starts)
    each = max(references // len(cells), 1) if len(survey) > references else len(survey)
    part = (np.arange(len(survey)) - starts[place]) * each // sizes[place]
    keys, reference = np.unique(place * each + part, return_inverse=True)
    weights = csr_array((1 / np.bincount(reference)[reference], (reference, order)))

    features = Features(len(survey.aps), [cubed_levels(survey)])
    means, chance = pool(weights, features_of(survey, features))
    table = keep_entries(means._replace(values=means.values * chance), chance >= _NEAREST_RAREST)
    places, best = cells.places.take(keys // each), candidates(survey)

    def steps(weight: float, focus: float) -> list[Step]:
        top_k = TopK(places, best, "relative", _NEAREST_SHARPNESS * focus, weight)
        return [features, DistanceMap(table, "sorensen", top_k)]

    return Member(
        f"nearest of {table.height:,} fingerprints",
        steps,
        _microseconds(survey, table, per_tile=0.0012),
        {Term.MEAN_COST: 1},
        weight=nearest_weight(survey),
        guards=True,
    )


def nearest_weight(survey: Survey) -> float:
    """With few APs, far-off points sound alike by chance, unless a map smooths them."""
    if survey.position is None:
        return 1.0
    return float(np.interp(typical_aps(survey), [6.5, 13], [0.03, 0.7]))


def _microseconds(survey: Survey, references: SparseRows, per_tile: float) -> float:
    entries = np.unique(references.rows // TILE * references.width + references.columns)
    scans_hearing = np.bincount(survey.readings.columns, minlength=references.width)
    tiles = scans_hearing[entries % references.width].sum() / len(survey)
    return float(overhead_microseconds(survey) + per_tile * tiles + 0.0002 * references.height)
