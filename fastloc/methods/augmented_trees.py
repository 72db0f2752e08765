"""Boosted C4.5 trees on augmented scans, with a class for each cluster of places."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.sparse import csr_array

from fastloc.base.arrays import Bools, Doubles, Indices, SparseRows
from fastloc.compiler.steps import (
    CENTROID_AXES,
    SECTORS,
    CentroidFeatures,
    FeatureRule,
    Features,
    HeadingFeatures,
)
from fastloc.methods.fitting import Fitted, features_of
from fastloc.methods.preparation.augmentation import Perturbation, augment
from fastloc.methods.preparation.cells import Cells
from fastloc.methods.preparation.traits import has_headings, steady_levels
from fastloc.methods.voting_trees import voting_steps
from fastloc.survey.places import group_rows
from fastloc.survey.survey import Survey

_MAX_CLASSES, _SCANS_PER_CLASS = 16_384, 64  # a very large survey gets more classes
_SAMPLES_PER_CLASS, _SAMPLES_PER_SCAN = 20, 50  # the fewest for a class, and the most for a scan
_MIN_APS = 8  # that a tree sees, on average
_FLOOR_METRES, _LABEL_METRES = 20.0, 3.0
_AXIS_STEPS = 250  # so that an axis' thresholds fit one column of bins


class Settings(NamedTuple):
    """The tuned constants. `python -m benchmarks boosting settings` checks them on unseen sites."""

    # Noise is low: a survey's scans already have their own, and more blurs C4.5's small leaves.
    perturbation: Perturbation = Perturbation(
        lost=0.2, offset=2.0, gain=0.04, noise=0.3, sensitivity_limit=0.0
    )
    offset_compensation: float = 0.4
    classes: int = 1024
    samples: int = 30_000
    feature_share: float = 0.5  # that each tree sees
    min_leaf: int = 3
    min_gain_share: float = 0.9


DEFAULTS = Settings()


def fit_augmented_trees(
    survey: Survey,
    *,
    trees: int,
    seed: int,
    estimator: str = "weighted-median",
    heading: str = "numeric",
    settings: Settings = DEFAULTS,
) -> Fitted:
    """Train `trees` trees. `fit_voting_trees` describes `estimator` and `heading`."""
    from fastloc.learn.subspace_boosting import boost_in_subspaces  # Numba is slow to import

    random = np.random.default_rng(seed)
    most = min(max(settings.classes, len(survey) // _SCANS_PER_CLASS), _MAX_CLASSES)
    cells, has_heading = Cells.of(survey, most), heading != "none" and has_headings(survey)
    rules = _rules(survey, cells, settings, random) + [HeadingFeatures()] * has_heading
    features = Features(len(survey.aps), rules)
    table, classes = _training_set(survey, cells, features, settings, random)

    subspaces = _subspaces(trees, len(survey.aps), settings.feature_share, random)
    sector = features.width - 1 if has_heading else None
    ensemble = boost_in_subspaces(
        table,
        classes,
        np.column_stack([subspaces, np.ones((trees, int(has_heading)), bool)]),
        {sector: SECTORS} if sector and heading == "nominal" else {},
        min_leaf=settings.min_leaf,
        min_gain_share=settings.min_gain_share,
    )
    ensemble = replace(ensemble, classes=np.arange(len(cells)))
    steps = features, *voting_steps(ensemble, cells.places, estimator, 0.0, sector)
    return Fitted(steps, {"trees": trees, "nodes": ensemble.n_nodes, "classes": len(cells)})


def _training_set(
    survey: Survey, cells: Cells, features: Features, settings: Settings, random: Generator
) -> tuple[SparseRows, Indices]:
    count = min(settings.samples, _SAMPLES_PER_SCAN * len(survey))
    count = max(count, _SAMPLES_PER_CLASS * len(cells))
    scans, _, classes = augment(survey, cells, count, settings.perturbation, random)
    if scans.heading is not None:  # the runtime tries every sector for a scan without a heading
        guesses = random.uniform(0, 360, count)
        scans = scans.replace(heading=np.where(np.isnan(scans.heading), guesses, scans.heading))
    table = features_of(scans, features)
    usable = np.flatnonzero(table.lengths)
    # Whole thresholds let the runtime bin a value without a search.
    return table._replace(values=np.ceil(table.values)).take(usable), classes[usable]


def _subspaces(trees: int, aps: int, share: float, random: Generator) -> Bools:
    """Choose each tree's centroid axes and APs. A site with few APs needs most of them."""
    shares = np.repeat([share, max(share, _MIN_APS / aps)], [CENTROID_AXES, aps])
    subspaces: Bools = random.random((trees, len(shares))) < shares
    return subspaces


def _rules(
    survey: Survey, cells: Cells, settings: Settings, random: Generator
) -> list[FeatureRule]:
    """The features: the centroid of the APs heard, and each AP's level.

    A test of one AP says little about a scan that does not hear it. The centroid lets the first
    tests halve the site.
    """
    levels = steady_levels(survey, settings.offset_compensation)
    ap_points = _ap_points(survey, _cell_points(cells, random)[cells.of_scan])
    return [CentroidFeatures(ap_points, replace(levels, scale=0.02)), levels]


def _cell_points(cells: Cells, random: Generator) -> Doubles:
    """A point in three dimensions for each cell. Floors are set apart, and a zone without
    coordinates gets a random point."""
    places = cells.places
    points = np.zeros((len(cells), 3))
    points[:, : cells.metres.shape[1]] = cells.metres
    if places.floor is not None:
        points[:, 2] += _FLOOR_METRES * np.nan_to_num(places.floor)
    label = group_rows(places.building, places.zone, size=len(cells))
    offsets = random.normal(0, _LABEL_METRES, (label.max() + 1, 3))[label]
    placed: Doubles = np.nan_to_num(points) + np.isnan(points[:, :1]) * offsets
    return placed


def _ap_points(survey: Survey, scan_points: Doubles) -> Doubles:
    """Place each AP about where it is strongest, along three axes and a diagonal."""
    starts, columns, levels, aps = survey.readings
    heard = csr_array((10 ** (levels / np.float32(12)), columns, starts), (len(survey), aps)).T
    axes = np.column_stack([scan_points, scan_points[:, :2].sum(axis=1)])
    totals = heard.sum(axis=1)
    middles = heard @ axes / np.where(totals > 0, totals, np.nan)[:, None]
    middles -= np.nanmin(middles, axis=0)
    shares: Doubles = np.nan_to_num(middles / (np.nanmax(middles, axis=0) + 1e-9), nan=0.5)
    return 1 + _AXIS_STEPS * shares
