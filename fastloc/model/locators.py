"""Make a positioning model from trees that were trained elsewhere, on levels in dBm."""

from collections.abc import Iterable
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from fastloc import __version__
from fastloc.base.arrays import Array, SparseRows
from fastloc.base.errors import InputError
from fastloc.compiler.compiled_forest import engine_for
from fastloc.compiler.image import assemble
from fastloc.compiler.steps import Decide, Features, LevelFeatures
from fastloc.survey.names import ap_name
from fastloc.survey.places import Places
from fastloc.survey.survey import Survey
from fastloc.trees.importers.imported import Imported
from fastloc.trees.sums import TreeSum, sum_of


def assemble_locator(
    imported: Imported, survey: Survey, places: Places | None, unheard: float
) -> bytes:
    """Compile trees whose features are the levels of the survey's APs, with `unheard` in gaps.

    `places` has the place of each class. A regressor predicts coordinates in the survey's units.
    """
    trees = imported.trees
    if isinstance(trees, TreeSum) and any(tree.category_splits for tree in trees.trees):
        raise InputError(f"{imported.name} has categorical features, but a level is a number")
    if places is None and not isinstance(trees, TreeSum):
        trees = sum_of(trees)
    features = Features(len(survey.aps), [LevelFeatures()])
    note = {"method": imported.name, "fastloc": __version__}
    return assemble([features, engine_for(trees, places, unheard), Decide()], survey, note)


def check_unheard(unheard: object) -> float:
    if not isinstance(unheard, Real):
        raise InputError(
            "give unheard: the value that an unheard AP had in training, such as -100, "
            "or float('nan') for a survey's rss"
        )
    return float(unheard)


def check_aps(imported: Imported, aps: Iterable[str]) -> list[str]:
    """Return the AP of each feature. If the features are named after the APs, their order holds."""
    names, count = [aps] if isinstance(aps, str) else list(aps), imported.trees.n_features
    if len(names) != count:
        raise InputError(f"aps has {len(names):,} names, but the trees have {count:,} features")
    own = imported.feature_names or []
    is_reordered = {ap_name(str(name)) for name in names} == set(map(ap_name, own))
    return own if is_reordered else names


def survey_of_places(
    aps: list[str],
    count: int,
    zones: ArrayLike | None,
    positions: ArrayLike | None,
    degrees: bool,
    unheard: float,
) -> Survey:
    """An empty scan at each of `count` places. It gives the model its names and its frame."""
    for name, given in {"zones": zones, "positions": positions}.items():
        if given is not None and np.shape(given)[:1] != (count,):
            raise InputError(f"{name} must have one entry for each of the {count:,} classes")
    no_readings: Array = np.empty(0, np.int32)
    scans = SparseRows(np.zeros(count + 1, np.int64), no_readings, np.empty(0, "f4"), len(aps))
    return Survey(scans, aps, zone=zones, position=positions, degrees=degrees, unheard=unheard)
