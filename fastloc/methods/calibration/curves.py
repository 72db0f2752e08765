"""Fit the calibration step to how a model did on held-out scans."""

import numpy as np
from scipy.special import expit

from fastloc.compiler.steps import Calibration, LogLinear, Term
from fastloc.methods.calibration import settings
from fastloc.methods.calibration.holdout import Results, Variant

NEAR_METRES = 5.0  # without a zone to get right, a fix is right when it is this near

_ODDS_TERMS = [Term.SPREAD, Term.AGREEMENT, Term.SCANS, Term.NOVELTY]
_NOTHING = 1e-3
_MIN_MARGIN = 0.15  # of the limit over the typical score, should all scores be equal
_STEEPNESS = 24.0  # log2 of a typical scan's odds of being known


def calibrate(results: Results, aps_per_scan: float, held_out: str | None) -> Calibration:
    """Fit the radius, the odds of a correct fix and the odds of a known scan.

    `held_out` is the scheme of the splits, or None if the results are those of training scans.
    """
    coverage = settings.WALK_COVERAGE if held_out == "walks" else settings.COVERAGE
    recent = results.of(Variant.PLAIN, Variant.ANOTHER_DAY, Variant.WINDOW)
    limit = _novelty_limit(results, aps_per_scan, is_held_out=held_out is not None)
    typical = float(np.median(results.of(Variant.PLAIN).terms[:, Term.NOVELTY]))
    slope = _STEEPNESS / (limit - typical)
    known_odds = LogLinear.of(slope * limit, {Term.NOVELTY: -slope})
    return Calibration(_radius(recent, coverage), _correct_odds(recent), known_odds)


def _novelty_limit(results: Results, aps_per_scan: float, is_held_out: bool) -> float:
    """Return the highest novelty score of a known scan."""
    plain = results.of(Variant.PLAIN)
    scores, gaps = plain.terms[:, Term.NOVELTY], np.nan_to_num(plain.gap)
    near = scores[gaps <= max(settings.NEAR_SURVEY_METRES, np.median(gaps))]

    def quantile(variant: Variant, share: float) -> float:
        own = results.of(variant).terms[:, Term.NOVELTY]
        return float(np.quantile(own, share)) if len(own) else 0.0

    limit = max(
        settings.PLAIN_FACTOR * float(np.quantile(near, settings.PLAIN_QUANTILE)),
        quantile(Variant.AGED, settings.AGED_QUANTILE),
    )
    leniency = float(np.interp(aps_per_scan, [settings.FEW_APS, settings.MANY_APS], [0, 1]))
    if not is_held_out:
        limit = max(limit, settings.UNTESTED_LIMIT)
    elif len(scores) < settings.MIN_SCANS:
        limit = max(limit, settings.OTHER_PHONE_LIMIT)
    elif np.isnan(plain.error).all():  # only zones; the room behind a wall is like a weak phone
        strict = quantile(Variant.PLAIN, settings.ZONE_QUANTILE)
        lenient = max(limit, settings.OTHER_PHONE_ZONE_LIMIT * leniency)
        limit = strict + leniency * (lenient - strict)
    else:
        weak_phone = quantile(Variant.WEAK_PHONE, settings.WEAK_PHONE_QUANTILE)
        limit = max(limit, weak_phone, settings.OTHER_PHONE_LIMIT * leniency)
    return max(limit, float(np.median(scores)) + _MIN_MARGIN)


def _radius(results: Results, coverage: float) -> LogLinear:
    """Only the scale and the gain from a window are fitted. Fitting the powers was less steady."""
    placed = ~np.isnan(results.error)
    if not placed.any():
        return LogLinear()
    weights = {Term.SPREAD: settings.SPREAD_POWER, Term.NOVELTY: settings.NOVELTY_POWER}
    scans = results.terms[:, Term.SCANS]
    needs = np.log2(results.error_in_use + 0.01) - results.terms @ LogLinear.of(0, weights).weights
    singles, windows = (
        placed & (results.variant == each) for each in (Variant.PLAIN, Variant.WINDOW)
    )
    per_scans = 0.0
    if singles.any() and windows.any() and (more := scans[windows].mean() - scans[singles].mean()):
        change = np.quantile(needs[windows], coverage) - np.quantile(needs[singles], coverage)
        per_scans = min(change / more, 0.0)
    bias = np.quantile((needs - per_scans * scans)[placed], coverage)
    return LogLinear.of(bias, weights | {Term.SCANS: per_scans})


def _correct_odds(results: Results) -> LogLinear:
    """Ridge logistic regression on Platt's targets, which keep it finite if no fix was wrong."""
    right = ~results.mislabelled & (results.has_zone | ~(results.error_in_use > NEAR_METRES))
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
