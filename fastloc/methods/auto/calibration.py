"""Fitting the trust step to how a model fared on held-out scans."""

import numpy as np

from fastloc.base.arrays import Array, Bools, Doubles
from fastloc.compiler.trust import Formula, Term, Trust
from fastloc.methods.auto.trials import Results

NEAR_METRES = 5.0  # without a zone to get right, a fix is right when it is this near

_COVERAGE = 0.9
_KNOWN_SHARE = 0.98
_SPREAD_PRIOR = 0.5


def calibrate(results: Results, oddness: Term) -> Trust:
    """A scan is unknown when its `oddness` is higher than nearly all held-out scans'."""
    terms = results.terms.astype(float)
    right = ~results.mislabelled & (results.has_zone | ~(results.error > NEAR_METRES))
    placed = ~np.isnan(results.error)
    return Trust(
        _radius(terms[placed], results.error[placed]) if placed.any() else Formula(),
        _odds(terms, right),
        _familiarity(terms[:, oddness], oddness),
    )


def _radius(terms: Doubles, errors: Doubles) -> Formula:
    """Regress the errors' logarithms on the terms, then raise the fit until it covers enough."""
    used = [Term.SPREAD, Term.SCANS, Term.HEARD, Term.BEST_COST]
    logs = np.log2(errors + 0.3 * errors.mean() + 0.01)
    design, scales = _standardised(terms[:, used])
    ridge = (0.05 * len(logs) + 10) * np.eye(len(used))
    slopes = np.linalg.solve(design.T @ design + ridge, design.T @ logs) / scales
    shortfall = np.log2(errors + 0.01) - terms[:, used] @ slopes
    return _formula(np.quantile(shortfall, _COVERAGE), used, slopes)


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


def _familiarity(oddness: Doubles, term: Term) -> Formula:
    usual, limit = np.quantile(oddness, [0.5, _KNOWN_SHARE])
    if limit - usual < 1e-6:
        return Formula()
    steepness = 8 / (limit - usual)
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
