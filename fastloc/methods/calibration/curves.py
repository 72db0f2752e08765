"""Fitting the trust step to how a model fared on held-out scans."""

from collections.abc import Mapping

import numpy as np
from scipy.special import expit

from fastloc.compiler.steps import Calibration, LogLinear, Term
from fastloc.methods.calibration.holdout import Results

NEAR_METRES = 5.0  # without a zone to get right, a fix is right when it is this near

_COVERAGE = 0.91  # a little over the 90% promised, as later scans are harder than held-out ones
_SPREAD_POWER = 0.6
_ODDS_TERMS = [Term.SPREAD, Term.AGREEMENT, Term.SCANS, Term.BEST_COST]
_STRICT_SHARE, _LENIENT_SHARE = 0.955, 0.99
_LENIENT_SHARE_OF_ZONES = 0.85  # the stranger to expect is only the room next door
_FEWEST_TO_JUDGE = 40
_NOTHING = 1e-3
_STEEPNESS = 24.0  # log2 of a usual scan's odds of being familiar


def calibrate(results: Results, oddness: Mapping[Term, float], richness: float) -> Calibration:
    """A scan is unknown when its `oddness` is higher than nearly all held-out scans'."""
    return Calibration(_radius(results), _odds(results), _familiarity(results, oddness, richness))


def _radius(results: Results) -> LogLinear:
    """A power of the spread, scaled to cover enough. Fitting the power too proved less steady."""
    placed = ~np.isnan(results.error)
    if not placed.any():
        return LogLinear()
    scans = results.terms[:, Term.SCANS]
    error = np.hypot(results.error, results.blind_spot)
    needs = np.log2(error + 0.01) - _SPREAD_POWER * results.terms[:, Term.SPREAD]
    singles, windows = placed & results.is_plain, placed & ~results.is_single
    per_scans = 0.0
    if singles.any() and windows.any():
        change = np.quantile(needs[windows], _COVERAGE) - np.quantile(needs[singles], _COVERAGE)
        per_scans = min(change / (scans[windows].mean() - scans[singles].mean()), 0.0)
    bias = np.quantile((needs - per_scans * scans)[placed], _COVERAGE)
    return LogLinear.of(bias, {Term.SPREAD: _SPREAD_POWER, Term.SCANS: per_scans})


def _odds(results: Results) -> LogLinear:
    """Ridge logistic regression on Platt's targets, which keep it finite if no fix was wrong."""
    right = ~results.mislabelled & (results.has_zone | ~(results.error > NEAR_METRES))
    targets = np.where(right, 1 - 1 / (right.sum() + 2), 1 / ((~right).sum() + 2))
    terms = results.terms[:, _ODDS_TERMS].astype(float)
    middles, spreads = terms.mean(axis=0), terms.std(axis=0)
    spreads[spreads < _NOTHING] = np.inf  # a term that hardly varies counts for nothing
    design = np.column_stack([np.ones(len(terms)), (terms - middles) / spreads])
    ridge, slopes = np.diag([1e-6] + [1.0] * len(_ODDS_TERMS)), np.zeros(design.shape[1])
    for _ in range(12):  # Newton's method
        chance = expit(design @ slopes)
        curvature = design.T * (chance * (1 - chance)) @ design + ridge
        slopes += np.linalg.solve(curvature, design.T @ (targets - chance) - ridge @ slopes)
    slopes /= np.log(2)
    weights = slopes[1:] / spreads
    return LogLinear.of(slopes[0] - middles @ weights, dict(zip(_ODDS_TERMS, weights, strict=True)))


def _familiarity(results: Results, weights: Mapping[Term, float], richness: float) -> LogLinear:
    """Limits come from plain scans (strict), and from disturbed ones too (lenient).

    With few APs, a lost one or an offset looks just like a new place, and is not forgiven.
    """
    oddness = results.terms @ np.array(LogLinear.of(0, weights).weights)
    usual, strict = np.quantile(oddness[results.is_plain], [0.5, _STRICT_SHARE])
    share = _LENIENT_SHARE_OF_ZONES if np.isnan(results.error).all() else _LENIENT_SHARE
    lenient = max(np.quantile(oddness[results.is_single], share), strict)
    limit = np.interp(richness, [0.3, 0.9], [strict, lenient])
    if np.count_nonzero(results.is_plain) < _FEWEST_TO_JUDGE or strict - usual < _NOTHING:
        limit = max(lenient, strict + (strict - usual))  # so few or so alike understate the tail
    if limit - usual < _NOTHING:
        return LogLinear(_STEEPNESS)
    slope = _STEEPNESS / (limit - usual)
    return LogLinear.of(slope * limit, {term: -slope * weight for term, weight in weights.items()})
