"""The novelty step, against NumPy."""

from dataclasses import replace

import numpy as np
import pytest

import fastloc
from fastloc.compiler.image import assemble
from fastloc.compiler.steps import Term
from fastloc.compiler.steps.novelty import Axis
from fastloc.methods.baselines import knn
from fastloc.methods.calibration.patches import _divide, fit_novelty
from fastloc.methods.fitting import trace

SIMULATED = fastloc.simulate(points=60, aps=40, rooms=6, floors=2, per_point=1, headings=0).survey
BARE = np.isin(SIMULATED.zone, SIMULATED.zone[[0, -1]])
SURVEYS = {
    "points": SIMULATED,
    "zones": SIMULATED.replace(position=None),
    "both": SIMULATED.replace(position=np.where(BARE[:, None], np.nan, SIMULATED.position)),
    "buildings": SIMULATED.replace(building=np.arange(len(SIMULATED)) % 3),
    "degrees": SIMULATED.replace(position=SIMULATED.position[:, :2] / 1e5 + [8, 49], degrees=True),
}


def model_with(novelty, survey):
    """A model that locates each scan of the survey at its own place."""
    return fastloc.Model(assemble([*knn.fit(survey, k=1).steps, novelty], survey, {}))


def score_by_hand(scan, levels, least, min_peak, novelty):
    stored = np.full(len(levels), 3.0)
    for slot in range(min(len(levels), 2**novelty.slot_bits)):
        rivals = np.arange(len(levels))[slot :: 2**novelty.slot_bits][::-1]
        strongest = rivals[np.nan_to_num(levels[rivals].round()).argmax()]
        stored[strongest] = np.fmax(levels[strongest].round(), 3)
    heard = ~np.isnan(scan)
    above = np.clip(scan[heard].round() - novelty.floor_dbm, 3, 100)
    own = above**3 // 16
    usual = stored[heard] ** 3 // 16
    angle = 1 - (own @ usual) ** 2 / (own @ own) / (usual @ usual)
    distance = abs(own - usual).sum() / (own + usual).sum()
    absence = np.log2(least / np.minimum(own, usual).sum())
    remoteness = 1 - np.average(novelty.peaks[heard].round(), weights=above**2) / min_peak
    return angle, distance, max(absence, 0), max(remoteness, 0)


@pytest.mark.parametrize("max_bytes", [1500, 1 << 20])
@pytest.mark.parametrize("kind", SURVEYS)
def test_each_term_compares_the_scan_with_the_patch_of_its_fix(kind, max_bytes):
    survey = SURVEYS[kind]
    novelty = fit_novelty(survey, max_bytes)
    np.testing.assert_allclose(novelty.peaks + novelty.floor_dbm, np.nanmax(survey.rss, axis=0))
    high_peaks = np.linspace(0.9, 1.2, novelty.levels.height) * novelty.peaks.mean()
    # The limits are raised, so that some scans fall short.
    novelty = replace(novelty, min_signals=novelty.min_signals * 5, min_peaks=high_peaks)
    patch = _divide(survey, novelty.levels.height)[1][survey.place_index]
    rows = survey.rss.astype(float), novelty.levels.to_dense()[patch], novelty.min_signals[patch]
    rows += (novelty.min_peaks[patch],)
    expected = np.array([score_by_hand(*row, novelty) for row in zip(*rows, strict=True)])
    assert (expected.max(axis=0) > 0.02).all()
    tolerances = 2e-3, 1e-3, 0.09, 1e-3
    for weights, term, tolerance in zip(np.eye(4), expected.T, tolerances, strict=True):
        model = model_with(replace(novelty, weights=tuple(weights)), survey)
        scores = trace(model, survey).evidence[:, Term.NOVELTY]
        np.testing.assert_allclose(scores, term, atol=tolerance)


def test_a_tree_of_part_of_the_survey_keeps_its_place():
    part = SIMULATED[SIMULATED.position[:, 0] < np.median(SIMULATED.position[:, 0])]
    novelty = fit_novelty(part, 1 << 20)
    alone, within = (trace(model_with(novelty, each), part) for each in (part, SIMULATED))
    np.testing.assert_array_equal(alone.evidence[:, Term.NOVELTY], within.evidence[:, Term.NOVELTY])


@pytest.mark.parametrize("max_bytes", [1500, 4000])
def test_it_fits_its_budget(max_bytes):
    with_step = model_with(fit_novelty(SIMULATED, max_bytes), SIMULATED).size
    without = len(assemble(knn.fit(SIMULATED, k=1).steps, SIMULATED, {}))
    assert 0.45 * max_bytes < with_step - without < max_bytes + 200


@pytest.mark.parametrize(
    ("leaf", "field", "value"), [(False, "next", 999), (True, "axis", 999), (True, "next", 999)]
)
def test_a_tree_that_points_outside_is_refused(leaf, field, value):
    novelty = fit_novelty(SIMULATED, 1500)
    nodes = novelty.tree.nodes
    nodes[field][np.flatnonzero((nodes["axis"] >= Axis.LEAF) == leaf)[0]] = value
    with pytest.raises(fastloc.UnsuitableError):
        model_with(novelty, SIMULATED)


def test_too_few_peaks_or_patches_are_refused():
    novelty = fit_novelty(SIMULATED, 1500)
    for short in {"peaks": novelty.peaks[:-4]}, {"min_signals": [1.0], "min_peaks": [1.0]}:
        with pytest.raises(fastloc.UnsuitableError):
            model_with(replace(novelty, **short), SIMULATED)
