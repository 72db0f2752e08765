"""Two radio maps that make different errors: smoothed mean levels, and the nearest scans."""

import numpy as np
from scipy.sparse import csr_array

from fastloc.base.arrays import Doubles, SparseRows
from fastloc.compiler.records import MAX_BYTE, TILE
from fastloc.compiler.steps import SECTORS, Fingerprints, MeanMap
from fastloc.methods.auto.settings import Settings
from fastloc.methods.auto.site import Site
from fastloc.methods.fitting import features_of
from fastloc.methods.preparation.augmentation import keep_entries, pool, sessions
from fastloc.methods.preparation.cells import Cells
from fastloc.methods.preparation.traits import noise_floor
from fastloc.survey.places import heading_sector

_WEIGHT_BY_TURN = np.array([1, 0.25, 0.05, 0.02, 0.01, 0.02, 0.05, 0.25])  # 45° each


def _counts_of_aps(site: Site) -> Doubles:
    """The counts of APs heard that get their own settings. 0 has those of 1."""
    most = min(len(site.aps), 2 * int(site.survey.readings.lengths.max()))
    counts: Doubles = np.maximum(np.arange(most + 1.0), 1)
    return counts


def fit_mean_map(site: Site, by_heading: bool, settings: Settings) -> MeanMap:
    """Each AP's mean level where it was heard, smoothed over neighbouring cells."""
    survey, smoother = site.survey, site.cells.smoother(settings.map_reach)
    floor = noise_floor(survey) + settings.floor
    readings = survey.readings._replace(values=survey.readings.values - np.float32(floor))

    def levels(scan_weights: Doubles | None) -> SparseRows:
        means, chance = pool(smoother, *pool(site.cells.averager(scan_weights), readings))
        return keep_entries(means, chance >= settings.rarest)

    weights: list[Doubles | None] = []
    if by_heading and survey.heading is not None:
        own = heading_sector(survey.heading)
        turns = (_WEIGHT_BY_TURN[(own - sector) % SECTORS] for sector in range(SECTORS))
        weights = [np.where(own < 0, _WEIGHT_BY_TURN.mean(), turn) for turn in turns]
    return MeanMap(
        [levels(each) for each in [*weights, None]],
        floor,
        tolerances=np.sqrt(settings.tolerance * np.arange(MAX_BYTE + 1)),
        sharpness=settings.map_sharpness / _counts_of_aps(site) ** settings.map_exponent,
        offset_cost=settings.offset_cost,
        offset_share=settings.offset_share,
        plausible=settings.plausible,
        prior=settings.prior,
    )


def fit_fingerprints(site: Site, most: int, settings: Settings) -> Fingerprints:
    """The survey's scans. If there are over `most`, similar ones are averaged."""
    survey = site.survey
    spots = Cells.of(survey, max(most, 1))
    order, starts = sessions(survey, spots)
    spot, sizes = spots.of_scan[order], np.diff(starts)
    each = max(most // len(spots), 1) if len(survey) > most else len(survey)
    part = (np.arange(len(survey)) - starts[spot]) * each // sizes[spot]
    region = site.cells.of_scan[order[starts[spot]]] // TILE
    keys = (region * len(spots) + spot) * each + part
    _, firsts, fingerprint = np.unique(keys, return_index=True, return_inverse=True)
    averager = csr_array((1 / np.bincount(fingerprint)[fingerprint], (fingerprint, order)))

    kept = np.arange(len(firsts) if most else 0)
    means, chance = pool(averager[kept], features_of(survey, site.features))
    means = means._replace(values=means.values * chance)
    enough = np.minimum(_counts_of_aps(site) / settings.enough_aps, 1) ** settings.few_power
    return Fingerprints(
        keep_entries(means, chance >= settings.fingerprint_rarest),
        spots.places.take(spot[firsts[kept]]),
        region[firsts[kept]],
        settings.fingerprint_sharpness,
        settings.fingerprint_share * (enough if survey.position is not None else 0 * enough + 2),
        settings.usual_distance,
    )
