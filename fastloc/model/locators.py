"""Make a positioning model from trees that were trained elsewhere, on levels in dBm."""

from collections.abc import Iterable
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from fastloc import __version__
from fastloc.base.arrays import Doubles, SparseRows
from fastloc.base.errors import InputError
from fastloc.compiler.compiled_forest import CompiledForest, engine_for
from fastloc.compiler.image import assemble
from fastloc.compiler.steps import Decide, Features, LevelFeatures, PlaceList
from fastloc.survey.names import ap_name
from fastloc.survey.places import Places
from fastloc.survey.survey import Survey
from fastloc.trees.importers.imported import Imported
from fastloc.trees.sums import TreeSum, sum_of

_NEARBY_DBM, _MAX_PROBES = -40, 64


def assemble_locator(
    imported: Imported,
    forest: CompiledForest,
    aps: Iterable[str],
    unheard: float | None,
    zones: ArrayLike | None,
    positions: ArrayLike | None,
    degrees: bool,
) -> bytes:
    """Return the model's image. `forest` is the same trees; the rest is as for `compile`."""
    trees, names = imported.trees, _ap_of_each_feature(imported, aps)
    if not isinstance(unheard, Real):
        raise InputError(
            "give unheard: the value that an unheard AP had in training, such as -100, "
            "or float('nan') for a survey's rss"
        )
    if isinstance(trees, TreeSum) and any(tree.category_splits for tree in trees.trees):
        raise InputError(f"{imported.name} has categorical features, but a level is a number")

    if trees.classes is not None:
        count = len(trees.classes)
        zones = trees.classes if zones is None and positions is None else zones
        for name, given in {"zones": zones, "positions": positions}.items():
            if given is not None and np.shape(given)[:1] != (count,):
                raise InputError(f"{name} must have one entry for each of the {count:,} classes")
    elif zones is not None or positions is not None:
        raise InputError("zones and positions describe classes, but the trees are a regressor")
    else:
        positions = _positions_near_aps(forest, float(unheard))
        count, trees = len(positions), trees if isinstance(trees, TreeSum) else sum_of(trees)

    # An empty scan at each place gives the model its names and its frame.
    scans = SparseRows.from_dense(np.full((count, 1), np.nan, "f4"))._replace(width=len(names))
    survey = Survey(scans, names, zone=zones, position=positions, degrees=degrees, unheard=unheard)
    places = Places(survey.position, survey.zone)
    engine = engine_for(trees, None if trees.classes is None else places, float(unheard))
    features = Features(len(names), [LevelFeatures()])
    note = {"method": imported.name, "fastloc": __version__}
    return assemble([features, engine, Decide(), PlaceList(places)], survey, note)


def _ap_of_each_feature(imported: Imported, aps: Iterable[str]) -> list[str]:
    """If the features are named after the same APs, their own order holds."""
    names, count = [aps] if isinstance(aps, str) else list(aps), imported.trees.n_features
    if len(names) != count:
        raise InputError(f"aps has {len(names):,} names, but the trees have {count:,} features")
    own = imported.feature_names or []
    is_reordered = {ap_name(str(name)) for name in names} == set(map(ap_name, own))
    return own if is_reordered else names


def _positions_near_aps(forest: CompiledForest, unheard: float) -> Doubles:
    """Locate scans that hear one AP each. They show roughly where the site lies."""
    if forest.n_outputs not in (2, 3):
        raise InputError(
            f"a position has 2 or 3 coordinates, but the regressor predicts {forest.n_outputs}; "
            "fit x and y together, as with MultiOutputRegressor"
        )
    heard = np.arange(0, forest.n_features, -(-forest.n_features // _MAX_PROBES))
    scans = np.full((len(heard), forest.n_features), unheard)
    scans[np.arange(len(heard)), heard] = _NEARBY_DBM
    return forest.predict(scans)
