import numpy as np
import pytest
from scipy.special import expit

from fastloc.compiler.steps import Term
from fastloc.methods.calibration import settings
from fastloc.methods.calibration.curves import calibrate
from fastloc.methods.calibration.holdout import Results, Variant


def test_calibration_recovers_the_true_odds_and_coverage():
    rng, count = np.random.default_rng(0), 20_000
    terms = rng.normal(size=(count, len(Term)))
    terms[:, Term.SCANS], terms[:, Term.NOVELTY] = 1, rng.uniform(0, 10, count)
    chance = expit(1 + 2 * terms[:, Term.AGREEMENT])
    error = rng.rayleigh(2 ** (0.6 * terms[:, Term.SPREAD]))
    wrong, plain = rng.random(count) > chance, np.full(count, Variant.PLAIN)
    results = Results(terms, plain, error, error, np.ones(count), wrong, np.ones(count, bool))
    step = calibrate(results, aps_per_scan=20, held_out="points")

    radius, correct, known = (
        2 ** (each.bias + terms @ each.weights)
        for each in (step.radius, step.correct_odds, step.known_odds)
    )
    np.testing.assert_allclose(correct / (1 + correct), chance, atol=0.05)
    assert np.mean(error <= radius) == pytest.approx(settings.COVERAGE, abs=0.005)
    assert known.min() > 1  # scores with no tail are all ordinary
    assert step.known_odds.bias + 15 * step.known_odds.weights[Term.NOVELTY] < 0
