"""The integer shortlist step, against the same formulas in float64."""

import numpy as np
import pytest
from scipy.special import softmax

import fastloc
from fastloc.base.arrays import SparseRows
from fastloc.compiler.image import assemble
from fastloc.compiler.steps import (
    ByteNet,
    Features,
    Fingerprints,
    LevelFeatures,
    MeanMap,
    Mixture,
    Shortlist,
)
from fastloc.survey.places import Places

FLOOR = -110
MIXTURE = Mixture(
    net_share=0.8,
    net_sharpness=1.2,
    map_sharpness=0.02,
    map_widening=0.02,
    offset_cost=60,
    plausible=1.5,
    prior=0.7,
    fingerprint_share=0.2,
    fingerprint_sharpness=6,
    weight_ratio=10_000,
    smoothing=0.5,
)


class Site:
    """Random members. A place's x is its number, so a candidate shows where it came from."""

    def __init__(self, seed, cells, aps, fingerprints, headings=1, scores_cells=True):
        self.random = random = np.random.default_rng(seed)
        self.aps, regions, units = aps, -(-cells // 16), 32
        self.used = random.permutation(aps)[: aps - 2]
        self.net = ByteNet(
            random.normal(0, 0.01, (aps, units)),
            random.normal(0, 0.3, (headings, units)),
            np.full(units, 8.0),
            random.normal(0, 0.2, (units + 1, regions)),
            random.normal(0, 0.2, (units + 1, cells)) if scores_cells else None,
        )
        self.maps = [self.levels(cells) for _ in range(headings)]
        self.stored = self.levels(fingerprints)
        self.region = np.sort(random.integers(regions, size=fingerprints))
        self.points = np.column_stack(
            [np.arange(cells + fingerprints), random.integers(30, size=cells + fingerprints)]
        ).astype(float)
        self.cells = cells

    def levels(self, rows):
        heard = self.random.random((rows, self.aps)) < 0.6
        return self.random.integers(15, 70, (rows, self.aps)) * heard

    def model(self, max_regions):
        def sparse(table):
            return SparseRows.from_dense(np.where(table, table, np.nan))

        step = Shortlist(
            Places(self.points[: self.cells]),
            self.used,
            self.net,
            MeanMap([sparse(each) for each in self.maps], FLOOR),
            Fingerprints(sparse(self.stored), Places(self.points[self.cells :]), self.region),
            MIXTURE,
            max_regions,
            margin=99,
        )
        survey = fastloc.Survey(np.full((len(self.points), self.aps), -50), position=self.points)
        features = Features(self.aps, [LevelFeatures(origin=FLOOR)])
        return fastloc.Model(assemble([features, step], survey, {}))

    def weights(self, scan, sector, max_regions):
        """Each place's share of the weight, or None if the shortlist is too close to call."""
        is_used = np.isin(np.arange(self.aps), self.used)
        scan, net, weights = scan * is_used, self.net, np.zeros(len(self.points))
        hidden = np.append((scan @ net.weights + net.biases[sector]).clip(0, net.largest), 1)
        by_region = hidden @ net.region_head
        listed, unlisted = np.split(np.argsort(-by_region), [max_regions])
        if len(unlisted) and by_region[listed[-1]] - by_region[unlisted[0]] < 0.1:
            return None

        cells = np.flatnonzero(np.isin(np.arange(self.cells) // 16, listed))
        heard, means = scan[scan > 0], self.maps[sector][cells][:, scan > 0]
        differences = (heard - means).clip(-(heard // 4 + 4), heard // 4 + 4)
        offsets = 0.9 * (differences * (means > 0)).sum(axis=1) ** 2 / len(heard)
        costs = (differences**2).sum(axis=1) - np.maximum(offsets - MIXTURE.offset_cost, 0)
        sharpness = MIXTURE.map_sharpness / len(heard) ** 0.75
        if net.cell_head is not None:
            logits = MIXTURE.net_sharpness * (hidden @ net.cell_head)[cells]
            weights[cells] += MIXTURE.net_share * softmax(logits)
            excess = np.maximum(logits.max() - logits - MIXTURE.plausible, 0)
            costs += MIXTURE.prior * excess / sharpness
        sharpness /= 1 + MIXTURE.map_widening * costs.min() / len(heard)
        weights[cells] += softmax(-sharpness * costs)

        if len(near := np.flatnonzero(np.isin(self.region, listed))):
            stored = self.stored[near] * is_used
            distances = np.abs(stored - scan).sum(axis=1) / (stored + scan).sum(axis=1)
            shares = softmax(-MIXTURE.fingerprint_sharpness * distances / distances.min())
            weights[self.cells + near] = MIXTURE.fingerprint_share / distances.min() * shares
        return weights / weights.sum()


def geometric_median(points, weights):
    centre = weights @ points
    for _ in range(2):
        factors = weights / np.sqrt(((points - centre) ** 2).sum(axis=1) + MIXTURE.smoothing**2)
        centre = factors @ points / factors.sum()
    return centre


@pytest.mark.parametrize(
    ("shape", "max_regions"),
    [
        ({"cells": 5, "aps": 7, "fingerprints": 40}, 1),
        ({"cells": 40, "aps": 21, "fingerprints": 0, "headings": 9}, 3),
        ({"cells": 300, "aps": 90, "fingerprints": 150}, 2),
        ({"cells": 70, "aps": 30, "fingerprints": 20, "scores_cells": False}, 2),
    ],
)
def test_the_weights_and_the_median_follow_their_formulas(shape, max_regions):
    site, compared = Site(0, **shape), 0
    model = site.model(max_regions)
    for at, scan in enumerate(site.levels(60)):
        sector = at % len(site.maps)
        expected = site.weights(scan, sector, max_regions) if scan[site.used].any() else None
        if expected is None:
            continue
        heading = None if sector == 8 else 45 * sector
        explanation = model.explain(np.where(scan, scan + FLOOR, np.nan), heading)
        weights = np.zeros(len(expected))
        for place, share in explanation.candidates:
            weights[round(place.x)] = share
        assert np.abs(weights - expected).sum() < 0.12
        assert not weights[expected == 0].any()

        median = geometric_median(site.points, weights)
        spread = weights @ np.linalg.norm(site.points - median, axis=1)
        fix = explanation.fix
        assert np.hypot(fix.x - median[0], fix.y - median[1]) < 0.1 * spread + 0.05
        compared += 1
    assert compared > 20


def test_a_scan_of_ignored_aps_alone_still_gets_a_fix_on_the_site():
    site = Site(1, cells=40, aps=9, fingerprints=30)
    scan = np.where(np.isin(np.arange(9), site.used), np.nan, -60)
    assert 0 <= site.model(3).locate(scan).x < len(site.points)


def test_more_equal_candidates_than_fit_are_cut_off():
    site = Site(2, cells=16, aps=9, fingerprints=100, scores_cells=False)
    site.stored[:] = site.stored[0]
    scan = np.where(site.stored[0], site.stored[0] + FLOOR, np.nan)
    assert len(site.model(1).explain(scan).candidates) == 64
