"""A forest grown on varied scans. Its cost grows only with the logarithm of the site's size."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from fastloc.base.arrays import Doubles
from fastloc.base.progress import track
from fastloc.compiler.features import CENTROID_AXES, Centroid, Features, Heading, Rule
from fastloc.compiler.forest import Forest
from fastloc.compiler.writer import Step
from fastloc.methods.auto.layout import Layout
from fastloc.methods.auto.maps import MOST_PLACES
from fastloc.methods.auto.member import Member, has_headings, steady_levels, typical_aps
from fastloc.methods.auto.variation import Disturbance, vary
from fastloc.methods.fitting import features_of
from fastloc.survey.places import group_rows
from fastloc.survey.survey import Survey
from fastloc.trees.nodes import Ensemble

_DISTURBANCE = Disturbance(lost=0.3, offset=4.0, gain=0.08, noise=2.5, deafness=0.15)
_FLOOR_METRES, _LABEL_METRES = 8.0, 3.0
_LEAF = 3
_FOLLOW = 1.5
_POOL = 3


def rows_for(survey: Survey) -> int:
    """How many varied scans a tree should see."""
    return int(np.clip(30 * survey.places.size, 2000, 400_000))


def forest(survey: Survey, *, trees: int, rows: int, seed: int) -> Member:
    from fastloc.learn.random_trees import MOST_VALUE, grow_tree  # Numba is slow to import

    layout, random = Layout.of(survey, MOST_PLACES), np.random.default_rng(seed)
    points = _points(layout, random)
    levels = steady_levels(survey, _FOLLOW)
    centroid = Centroid(
        _ap_points(survey, layout, points) * (MOST_VALUE - 1) + 1, replace(levels, scale=1 / 64)
    )
    rules: list[Rule] = [centroid, levels]
    features = Features(len(survey.aps), rules + [Heading(one_hot=True)] * has_headings(survey))
    variants = vary(survey, layout, _POOL * rows, _DISTURBANCE, random)
    table = features_of(variants.scans, features)
    usable = np.flatnonzero(table.lengths)
    grown = []
    for _ in track(range(trees), "Growing the forest"):
        own = np.sort(random.choice(usable, min(rows, len(usable)), replace=False))
        examples = table.take(own), variants.main_place[own], points
        grown.append(
            grow_tree(*examples, shared=CENTROID_AXES, leaf=_LEAF, seed=random.integers(1 << 62))
        )
    ensemble = Ensemble(tuple(grown), np.ones(trees), features.width, "mean")

    def steps(weight: float) -> list[Step]:
        return [features, Forest(ensemble, layout.places, fill=0.0, weight=weight)]

    description = f"forest of {trees} trees over {len(layout):,} places"
    return Member(description, steps, microseconds(survey, trees, rows))


def microseconds(survey: Survey, trees: int, rows: int) -> float:
    return float(0.1 + 0.004 * typical_aps(survey) + trees * 0.002 * np.log2(rows))


def _points(layout: Layout, random: np.random.Generator) -> Doubles:
    """Where the trees take each place to be: its coordinates, with floors set apart, and a random
    offset for each zone and building."""
    places = layout.places
    points = np.zeros((len(layout), 3))
    points[:, : layout.metres.shape[1]] = layout.metres
    if places.floor is not None:
        points[:, 2] += _FLOOR_METRES * np.nan_to_num(places.floor)
    label = group_rows(places.building, places.zone, size=len(layout))
    codes = random.normal(0, _LABEL_METRES, (label.max() + 1, 6))[label]
    points = np.nan_to_num(points) + np.isnan(points[:, :1]) * codes[:, :3]
    return np.hstack([points, codes[:, 3:]]) if label.any() else points


def _ap_points(survey: Survey, layout: Layout, points: Doubles) -> Doubles:
    """Each AP lies about where it is loudest. The axes, one a diagonal, run from 0 to 1."""
    readings = survey.readings
    power = 10 ** (readings.values / np.float32(12))
    heard = csr_array((power, readings.columns, readings.starts), (len(survey), readings.width)).T
    at = points[layout.of_scan, :3]
    middles = heard @ np.column_stack([at, at[:, 0] + at[:, 1]])
    totals = heard.sum(axis=1)
    middles /= np.where(totals > 0, totals, np.nan)[:, None]
    middles -= np.nanmin(middles, axis=0)
    scaled: Doubles = np.nan_to_num(middles / (np.nanmax(middles, axis=0) + 1e-9), nan=0.5)
    return scaled
