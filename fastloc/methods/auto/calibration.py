"""Fitting the trust step to how a model fared on held-out scans."""

import numpy as np

from fastloc.base.arrays import Array, Bools, Doubles
from fastloc.compiler.trust import Formula, Term, Trust
from fastloc.methods.auto.trials import Results

NEAR_METRES = 5.0  # without a zone to get right, a fix is right when it is this near

_COVERAGE = 0.91  # a little over the 90% promised, as later scans are harder than held-out ones
_STRICT_SHARE, _LENIENT_SHARE = 0.955, 0.99
_FEWEST_TO_BE_STRICT = 200
_STEEPNESS = 24
_SPREAD_POWER = 0.6


def calibrate(results: Results, oddness: Term, richness: float) -> Trust:
    """A scan is unknown when its `oddness` is higher than nearly all held-out scans'."""
    terms = results.terms.astype(float)
    right = ~results.mislabelled & (results.has_zone | ~(results.error > NEAR_METRES))
    return Trust(_radius(results), _odds(terms, right), _familiarity(results, oddness, richness))


def _radius(results: Results) -> Formula:
    """A power of the spread, scaled to cover enough. Fitting the power too proved less steady."""
    placed = ~np.isnan(results.error)
    if not placed.any():
        return Formula()
    scans = results.terms[:, Term.SCANS]
    needs = np.log2(results.error + 0.01) - _SPREAD_POWER * results.terms[:, Term.SPREAD]
    singles, windows = placed & results.is_single, placed & ~results.is_single
    per_scans = 0.0
    if (singles & ~results.disturbed).any() and windows.any():
        gain = np.quantile(needs[windows], _COVERAGE)
        gain -= np.quantile(needs[singles & ~results.disturbed], _COVERAGE)
        per_scans = min(gain / (scans[windows].mean() - scans.min()), 0.0)
    bias = np.quantile((needs - per_scans * scans)[placed], _COVERAGE)
    return _formula(bias, [Term.SPREAD, Term.SCANS], np.array([_SPREAD_POWER, per_scans]))


def _odds(terms: Doubles, right: Bools) -> Formula:
    """Logistic regression by Newton's method, on Platt's targets, which keep it finite."""
    used = [Term.SPREAD, Term.AGREEMENT, Term.SCANS, Term.BEST_COST]
    hits, misses = right.sum(), (~right).sum()
    targets = np.where(right, (hits + 1) / (hits + 2), 1 / (misses + 2))
    design, scales = _standardised(terms[:, used])
    design = np.column_stack([design, np.ones(len(design))])
    ridge = np.append(np.full(len(used), 1.0), 0.0)
    slopes = np.zeros(len(used) + 1)
    for _ in range(12):
        chance = 0.5 + 0.5 * np.tanh(design @ slopes / 2)
        curvature = (design.T * (chance * (1 - chance))) @ design + np.diag(ridge + 1e-6)
        slopes += np.linalg.solve(curvature, design.T @ (targets - chance) - ridge * slopes)
    weights = slopes[:-1] / scales / np.log(2)
    return _formula(slopes[-1] / np.log(2) - terms[:, used].mean(axis=0) @ weights, used, weights)


def _familiarity(results: Results, term: Term, richness: float) -> Formula:
    """With few APs, a lost one or an offset looks just like a new place, and is not forgiven."""
    oddness = results.terms[:, term].astype(float)
    usual, strict = np.quantile(
        oddness[results.is_single & ~results.disturbed], [0.5, _STRICT_SHARE]
    )
    lenient = max(np.quantile(oddness, _LENIENT_SHARE), strict)
    forgiveness = np.interp(richness, [0.3, 0.9], [0, 1])
    if results.error.size < _FEWEST_TO_BE_STRICT or strict - usual < 1e-6:
        forgiveness = 1.0
    limit = strict + forgiveness * (lenient - strict)
    if limit - usual < 1e-6:
        return Formula(float(_STEEPNESS))
    steepness = _STEEPNESS / (limit - usual)
    return _formula(steepness * limit, [term], np.array([-steepness]))


def _standardised(terms: Doubles) -> tuple[Doubles, Doubles]:
    """A term that hardly varies gets so large a scale that it counts for nothing."""
    spreads = terms.std(axis=0)
    scales = np.where(spreads > 1e-3, spreads, np.inf)
    return (terms - terms.mean(axis=0)) / scales, scales


def _formula(bias: float, used: list[Term], slopes: Array) -> Formula:
    weights = np.zeros(len(Term))
    weights[used] = slopes
    return Formula(float(bias), tuple(weights.tolist()))
