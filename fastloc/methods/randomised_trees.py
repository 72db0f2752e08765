"""A forest grown on varied scans. Its cost grows only with the logarithm of the site's size."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from fastloc.base.arrays import Doubles
from fastloc.base.progress import with_progress
from fastloc.compiler.steps import (
    CENTROID_AXES,
    CentroidFeatures,
    Decide,
    FeatureRule,
    Features,
    Forest,
    HeadingFeatures,
)
from fastloc.methods.fitting import Fitted, features_of
from fastloc.methods.preparation.augmentation import Perturbation, augment
from fastloc.methods.preparation.cells import MAX_CELLS, Cells
from fastloc.methods.preparation.traits import has_headings, steady_levels
from fastloc.survey.places import group_rows
from fastloc.survey.survey import Survey
from fastloc.trees.nodes import Ensemble

_PERTURBATION = Perturbation(lost=0.3, offset=4.0, gain=0.08, noise=2.5, sensitivity_limit=0.15)
_FOLLOW = 0.65
_FLOOR_METRES, _LABEL_METRES = 20.0, 3.0
_LEAF = 12
_MOST_VARIANTS = 400_000
_AXIS_STEPS = 250  # so that an axis' thresholds fit one column of byte codes


def rows_for(survey: Survey) -> int:
    """How many varied scans a tree should see."""
    return int(np.clip(max(40 * survey.places.size, len(survey) // 3), 3000, _MOST_VARIANTS))


def forest(survey: Survey, *, trees: int, rows: int, seed: int) -> Fitted:
    from fastloc.learn.random_trees import grow_tree  # Numba is slow to import

    cells, random = Cells.of(survey, MAX_CELLS), np.random.default_rng(seed)
    points, levels = _points(cells, random), steady_levels(survey, _FOLLOW)
    centroid = CentroidFeatures(
        _ap_points(survey, points[cells.of_scan]), replace(levels, scale=0.02)
    )
    rules: list[FeatureRule] = [centroid, levels]
    features = Features(
        len(survey.aps), rules + [HeadingFeatures(one_hot=True)] * has_headings(survey)
    )
    variants = augment(survey, cells, min(3 * rows, _MOST_VARIANTS), _PERTURBATION, random)
    table = features_of(variants.scans, features)
    usable, grown = np.flatnonzero(table.lengths), []
    for own_seed in with_progress(random.integers(1 << 62, size=trees), "Growing the forest"):
        own = np.sort(random.permutation(usable)[:rows])
        examples = table.take(own), variants.main_place[own], points
        grown.append(grow_tree(*examples, shared=CENTROID_AXES, leaf=_LEAF, seed=own_seed))
    ensemble = Ensemble(tuple(grown), np.ones(trees), features.width, "mean")
    steps = features, Forest(ensemble, cells.places, fill=0.0), Decide("median")
    return Fitted(steps, {"chose": [f"forest of {trees} trees over {len(cells):,} places"]})


def _points(cells: Cells, random: np.random.Generator) -> Doubles:
    """Where the trees take each place to be: at its coordinates, with floors set apart, and with a
    random offset for each zone and building."""
    places = cells.places
    points = np.zeros((len(cells), 3))
    points[:, : cells.metres.shape[1]] = cells.metres
    if places.floor is not None:
        points[:, 2] += _FLOOR_METRES * np.nan_to_num(places.floor)
    label = group_rows(places.building, places.zone, size=len(cells))
    offsets = random.normal(0, _LABEL_METRES, (label.max() + 1, 6))[label]
    points = np.nan_to_num(points) + np.isnan(points[:, :1]) * offsets[:, :3]
    return np.hstack([points, offsets[:, 3:]]) if label.any() else points


def _ap_points(survey: Survey, scan_points: Doubles) -> Doubles:
    """Each AP lies about where it is loudest, along three axes and a diagonal."""
    starts, columns, levels, aps = survey.readings
    heard = csr_array((10 ** (levels / np.float32(12)), columns, starts), (len(survey), aps)).T
    axes = np.column_stack([scan_points[:, :3], scan_points[:, :2].sum(axis=1)])
    totals = heard.sum(axis=1)
    middles = heard @ axes / np.where(totals > 0, totals, np.nan)[:, None]
    middles -= np.nanmin(middles, axis=0)
    shares: Doubles = np.nan_to_num(middles / (np.nanmax(middles, axis=0) + 1e-9), nan=0.5)
    return 1 + _AXIS_STEPS * shares
