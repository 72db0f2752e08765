"""Two radio maps that make different errors: smoothed mean levels, and the nearest scans."""

import math

import numpy as np
from scipy.sparse import csr_array

from fastloc.base.arrays import Doubles, SparseRows
from fastloc.compiler.records import TILE
from fastloc.compiler.steps import SECTORS, Fingerprints, MeanMap
from fastloc.methods.auto.settings import Settings
from fastloc.methods.auto.site import Site
from fastloc.methods.fitting import features_of
from fastloc.methods.preparation.augmentation import pool, sessions
from fastloc.methods.preparation.cells import Cells
from fastloc.methods.preparation.traits import noise_floor
from fastloc.survey.places import heading_sector

_WEIGHT_BY_TURN = np.array([1, 0.25, 0.05, 0.02, 0.01, 0.02, 0.05, 0.25])  # 45° each


def fit_mean_map(site: Site, maps: int, reach: float, rarest: float) -> MeanMap:
    """Each AP's mean level where it was heard, smoothed over neighbouring cells."""
    survey, smoother = site.survey, site.cells.smoother(reach)
    floor = math.floor(noise_floor(survey))
    readings = survey.readings._replace(values=survey.readings.values - np.float32(floor))

    def levels(scan_weights: Doubles | None) -> SparseRows:
        means, chance = pool(smoother, *pool(site.cells.averager(scan_weights), readings))
        return means.keep(chance >= (rarest if maps else np.inf))

    weights: list[Doubles | None] = []
    if maps > 1 and survey.heading is not None:
        own = heading_sector(survey.heading)
        turns = (_WEIGHT_BY_TURN[(own - sector) % SECTORS] for sector in range(SECTORS))
        weights = [np.where(own < 0, _WEIGHT_BY_TURN.mean(), turn) for turn in turns]
    return MeanMap([levels(each) for each in [*weights, None]], floor)


def fit_fingerprints(site: Site, most: int, settings: Settings) -> Fingerprints:
    """The survey's scans. If there are over `most`, similar ones are averaged."""
    survey = site.survey
    if not most:
        none = np.empty(0, np.int64)
        return Fingerprints(survey.readings.take(none), site.cells.places.take(none), none)
    spots = Cells.of(survey, most)
    order, starts = sessions(survey, spots)
    spot, sizes = spots.of_scan[order], np.diff(starts)
    each = max(most // len(spots), 1) if len(survey) > most else len(survey)
    part = (np.arange(len(survey)) - starts[spot]) * each // sizes[spot]
    region = site.cells.of_scan[order[starts[spot]]] // TILE
    keys = (region * len(spots) + spot) * each + part
    _, firsts, fingerprint = np.unique(keys, return_index=True, return_inverse=True)
    averager = csr_array((1 / np.bincount(fingerprint)[fingerprint], (fingerprint, order)))

    means, chance = pool(averager, features_of(survey, site.features))
    means = means._replace(values=means.values * chance)
    return Fingerprints(
        means.keep(chance >= settings.rarest_in_fingerprint),
        spots.places.take(spot[firsts]),
        region[firsts],
    )
