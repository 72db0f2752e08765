"""The pieces that `auto` is built from."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

import fastloc
from fastloc.methods.auto.ensemble import Shape
from fastloc.methods.auto.plan import _fast_enough, estimated_microseconds
from fastloc.methods.preparation.augmentation import Perturbation, augment, perturb, pool
from fastloc.methods.preparation.cells import Cells

SURVEY = fastloc.simulate(points=120, aps=30, rooms=6, floors=2, per_point=4)[0]


@given(st.integers(1, 150))
def test_merging_places_never_crosses_a_label(most):
    cells = Cells.of(SURVEY, most)
    assert len(cells) <= max(most, len(set(SURVEY.zone)))
    np.testing.assert_array_equal(cells.places.zone[cells.of_scan], SURVEY.zone)
    np.testing.assert_array_equal(cells.places.floor[cells.of_scan], SURVEY.floor)
    for place, position in enumerate(cells.places.position):
        np.testing.assert_allclose(position, SURVEY.position[cells.of_scan == place].mean(axis=0))


def test_smoothing_stays_on_a_floor_and_away_from_places_without_coordinates():
    bare = SURVEY.zone == "room 1"
    cells = Cells.of(SURVEY.replace(position=np.where(bare[:, None], np.nan, SURVEY.position)), 999)
    shares, places = cells.smoother(1.0).toarray(), cells.places
    np.testing.assert_allclose(shares.sum(axis=1), 1, rtol=1e-5)
    assert not shares[places.floor[:, None] != places.floor].any()
    np.testing.assert_array_equal(np.diag(shares) == 1, places.zone == "room 1")


@given(st.integers(0, 999))
def test_pooling_averages_only_the_scans_that_heard(seed):
    rng = np.random.default_rng(seed)
    weights = rng.random((5, len(SURVEY))) * (rng.random((5, len(SURVEY))) < 0.01)
    means, heard = pool(csr_array(weights), SURVEY.readings)
    totals = weights @ ~np.isnan(SURVEY.rss)
    expected = weights @ np.nan_to_num(SURVEY.rss) / np.where(totals, totals, np.nan)
    np.testing.assert_allclose(means.to_dense(), expected, rtol=1e-5)
    np.testing.assert_allclose(heard, totals[totals > 0], rtol=1e-5)


def test_a_disturbance_has_the_stated_size():
    by = Perturbation(lost=0.4, offset=5, gain=0, noise=0, sensitivity_limit=0)
    changes = perturb(SURVEY.readings, by, np.random.default_rng(0)).to_dense() - SURVEY.rss
    assert np.isfinite(changes).sum() / len(SURVEY.readings.values) == pytest.approx(0.8, abs=0.03)
    assert np.nanstd(changes, axis=1).max() < 1e-4
    assert np.nanmean(changes, axis=1).std() == pytest.approx(5, rel=0.1)


def test_a_variant_lies_between_the_scans_of_its_places():
    cells = Cells.of(SURVEY, 999)
    variants = augment(SURVEY, cells, 300, Perturbation(0, 0, 0, 0, 0), np.random.default_rng(0))
    np.testing.assert_allclose(variants.places.sum(axis=1), 1, rtol=1e-5)
    for levels, shares in zip(variants.scans.rss, variants.places.toarray(), strict=True):
        sources = SURVEY.rss[shares[cells.of_scan] > 0][:, ~np.isnan(levels)]
        assert (levels[~np.isnan(levels)] >= np.nanmin(sources, axis=0) - 1e-3).all()
        assert (levels[~np.isnan(levels)] <= np.nanmax(sources, axis=0) + 1e-3).all()


def test_the_largest_site_can_meet_a_small_latency_budget():
    campus = Shape(units=64, cells=16_384, fingerprints=65_536, aps=30, maps=1, max_regions=4)
    assert estimated_microseconds(SURVEY, _fast_enough(SURVEY, campus, 0.7)) <= 0.7
