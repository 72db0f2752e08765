"""Two radio maps that err in different ways: smoothed Gaussians, and the nearest scans."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from fastloc.base.arrays import Doubles, SparseRows
from fastloc.compiler.choice import Choice
from fastloc.compiler.features import SECTORS, Features
from fastloc.compiler.layout import TILE
from fastloc.compiler.maps import DistanceMap, GaussianMap
from fastloc.compiler.route import Route
from fastloc.compiler.writer import Step
from fastloc.methods.auto.layout import Layout
from fastloc.methods.auto.member import Member, candidates, steady_levels, typical_aps
from fastloc.methods.auto.variation import keep_cells, pool, sessions
from fastloc.methods.fitting import features_of
from fastloc.survey.places import heading_sector
from fastloc.survey.survey import Survey

MOST_PLACES = 1 << 16

_REACH = 0.55
_LEAST_VARIANCE, _OWN_VARIANCE = 12.0, 0.25
_RAREST = 0.05  # an AP heard less often than this at a place is left out
_RELIABILITY = 0.6  # the chance that a scan hears an AP that the survey always did
_PEAK, _PEAK_PER_DB = 5.5, 0.04
_SHARPNESS = 2.0
_WEIGHT_BY_TURN = np.array([1, 0.4, 0.1, 0.02, 0.01, 0.02, 0.1, 0.4])
_NEAREST_SHARPNESS = 8.0


def gaussian_map(survey: Survey, *, by_heading: bool) -> Member:
    """Each AP's level, and its chance of being heard, smoothed over neighbouring places."""
    layout = Layout.of(survey, MOST_PLACES)
    features = Features(len(survey.aps), [steady_levels(survey)])
    levels, smoother = features_of(survey, features), layout.smoother(_REACH)
    # Readings share their errors, so many are worth less than their number.
    choice = Choice(
        layout.places, candidates(survey), "softmax", _SHARPNESS / typical_aps(survey) ** 0.5
    )

    def facing(weights: Doubles) -> GaussianMap:
        weights = weights / np.bincount(layout.of_scan, weights)[layout.of_scan]
        cells = weights, (layout.of_scan, np.arange(len(survey)))
        return _gaussians(levels, csr_array(cells), smoother, choice)

    overall, maps = facing(np.ones(len(survey))), []
    if by_heading and survey.heading is not None:
        own = heading_sector(survey.heading)
        turns = [_WEIGHT_BY_TURN[(own - sector) % SECTORS] for sector in range(SECTORS)]
        maps = [facing(np.where(own < 0, _WEIGHT_BY_TURN.mean(), turn)) for turn in turns]

    def steps(weight: float) -> list[Step]:
        weighed = replace(choice, weight=weight)
        branches = {sector: [replace(each, choice=weighed)] for sector, each in enumerate(maps)}
        search = replace(overall, choice=weighed)
        return [features, Route("sector", branches, [search]) if maps else search]

    description = f"Gaussian map of {len(layout):,} places" + " by heading" * bool(maps)
    return Member(description, steps, _microseconds(survey, overall.means, per_tile=0.002))


def _gaussians(
    levels: SparseRows, scans_of_place: csr_array, smoother: csr_array, choice: Choice
) -> GaussianMap:
    weights = smoother @ scans_of_place.astype(np.float32)
    means, chance = pool(weights, levels)
    squares = pool(weights, levels._replace(values=levels.values**2))[0].values
    kept = chance >= _RAREST
    means, chance = keep_cells(means, kept), chance[kept]
    variance = _LEAST_VARIANCE + _OWN_VARIANCE * (squares[kept] - means.values**2)
    # A place starts with the cost of missing all its APs, and hearing one refunds it.
    miss = -np.log1p(-_RELIABILITY * chance)
    peaks = _PEAK + _PEAK_PER_DB * means.values + miss
    peaks += np.log(chance**0.8 * np.sqrt(_LEAST_VARIANCE / variance))
    bases = np.bincount(means.rows, miss, means.height)
    return GaussianMap(means, np.sqrt(variance), peaks, choice, bases)


def nearest_scans(survey: Survey, *, references: int) -> Member:
    """Sørensen distances to the survey's scans, of which like ones are averaged if too many."""
    layout = Layout.of(survey, MOST_PLACES)
    order, starts = sessions(survey, layout)
    place, sizes = layout.of_scan[order], np.diff(starts)
    each = max(references // len(layout), 1) if len(survey) > references else len(survey)
    part = (np.arange(len(survey)) - starts[place]) * each // sizes[place]
    keys, reference = np.unique(place * each + part, return_inverse=True)
    weights = csr_array((1 / np.bincount(reference)[reference], (reference, order)))

    features = Features(len(survey.aps), [replace(steady_levels(survey), power=2.0)])
    means, chance = pool(weights, features_of(survey, features))
    table = keep_cells(means._replace(values=means.values * chance), chance >= _RAREST)
    places = layout.places.take(keys // each)

    def steps(weight: float) -> list[Step]:
        choice = Choice(places, candidates(survey), "relative", _NEAREST_SHARPNESS, weight)
        return [features, DistanceMap(table, "sorensen", choice)]

    description = f"nearest of {table.height:,} fingerprints"
    return Member(description, steps, _microseconds(survey, table, per_tile=0.001))


def _microseconds(survey: Survey, references: SparseRows, per_tile: float) -> float:
    entries = np.unique(references.rows // TILE * references.width + references.columns)
    scans_hearing = np.bincount(survey.readings.columns, minlength=references.width)
    tiles = scans_hearing[entries % references.width].sum() / len(survey)
    return float(0.3 + per_tile * tiles + 0.0002 * references.height)
