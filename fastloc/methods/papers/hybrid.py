"""The hybrid paper's model: it predicts a zone everywhere, and coordinates in some zones.

A *fine* zone is one that gets coordinates. In a *coarse* zone, a fix has only the zone's name.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from fastloc.base.arrays import Bools
from fastloc.base.checks import check_choice
from fastloc.base.errors import InputError, UnsuitableError
from fastloc.base.progress import with_progress
from fastloc.compiler.steps import Decide, Route
from fastloc.compiler.writer import Step
from fastloc.methods import registry
from fastloc.methods.fitting import Fitted
from fastloc.methods.targets import outline_of, points_of, zones_of, zones_with_coordinates
from fastloc.survey.fields import to_nfc
from fastloc.survey.survey import Survey

# The methods that predict one place, so that a Route step can branch on the result.
_CLASSIFIERS = (
    "random-forest",
    "boosted-c45",
    "bagged-c45",
    "c45",
    "bayes-net",
    "naive-bayes",
    "mlp",
)
_MAX_LISTED = 25

Part = Callable[[Survey], Sequence[Step]]


def fit(
    survey: Survey,
    *,
    seed: int,
    strategy: str = "per-zone",
    fine: Collection[str | int] | str | int | None = None,
    classifier: str = "random-forest",
    regressor: str = "mlp",
    classifier_settings: Mapping[str, Any] | None = None,
    regressor_settings: Mapping[str, Any] | None = None,
) -> Fitted:
    """Train a classifier of zones and regressors of coordinates.

    Parameters
    ----------
    strategy : {"per-zone", "meta"}, default "per-zone"
        With "per-zone", a classifier predicts the zone, and each fine zone has its own regressor.
        With "meta", a classifier predicts whether the zone is fine or coarse. The scan then goes
        to one regressor for all fine zones, or to one classifier for all coarse zones.
    fine : collection of str or int, optional
        The fine zones. The default is every zone that has scans with coordinates.
    classifier : str, default "random-forest"
        The method for the classifiers.
    regressor : str, default "mlp"
        The method for the regressors.
    classifier_settings, regressor_settings : dict, optional
        The settings of those two methods.
    """
    strategies = {"per-zone": _per_zone, "meta": _meta}
    check_choice("strategy", strategy, strategies)
    check_choice("classifier", classifier, _CLASSIFIERS)
    check_choice("regressor", regressor, [name for name in registry.METHODS if name != "hybrid"])
    classifier_settings = _checked(classifier, classifier_settings)
    if classifier == "boosted-c45" and classifier_settings.setdefault("augment", False):
        raise InputError("the hybrid's classifier cannot augment; leave augment out")
    classify = partial(_classify, _part(classifier, classifier_settings, seed))
    regress = _part(regressor, _checked(regressor, regressor_settings), seed)

    zones = zones_of(survey)
    is_fine = _fine_zones(survey, zones, fine)
    facts = {"fine_zones": _named(zones, is_fine)}
    if survey.position is None or not is_fine.any():
        return Fitted(classify(zones), facts)
    in_fine = is_fine[zones.place_index]
    survey = survey.replace(position=np.where(in_fine[:, None], survey.position, np.nan))
    if len(is_fine) == 1:
        return Fitted(regress(survey[survey.has_position]), facts)
    steps = strategies[strategy](survey, zones, is_fine, classify, regress)
    return Fitted([*steps, outline_of(survey)], facts)


def _per_zone(
    survey: Survey, zones: Survey, is_fine: Bools, classify: Part, regress: Part
) -> Sequence[Step]:
    regressors = {
        zone: regress(points_of(survey[zones.place_index == zone]))
        for zone in with_progress(
            np.flatnonzero(is_fine).tolist(), "Training a regressor for each zone"
        )
    }
    return [*classify(zones), Route("class", regressors)]


def _meta(
    survey: Survey, zones: Survey, is_fine: Bools, classify: Part, regress: Part
) -> Sequence[Step]:
    in_fine = is_fine[zones.place_index]
    regressor = regress(survey[survey.has_position])
    if in_fine.all():
        return regressor
    # The first classifier's labels must not leak into a fix. So "fine" has no label, and "coarse"
    # borrows the name of a real zone, which the second classifier then replaces.
    coarse = zones[~in_fine]
    placeholder = next(iter(() if coarse.zone is None else coarse.zone[coarse.has_zone]), None)
    kinds = zones.replace(zone=np.where(in_fine, None, placeholder), floor=None, building=None)
    fine_kind = int(kinds.place_index[in_fine][0])
    return [*classify(kinds), Route("class", {fine_kind: regressor}, classify(coarse))]


def _checked(method: str, settings: Mapping[str, Any] | None) -> dict[str, Any]:
    given, known = {} if settings is None else settings, registry.settings_of(method)
    if not (isinstance(given, Mapping) and set(given) <= set(known)):
        raise InputError(
            f"the hybrid's {method} cannot take the settings {given!r}; "
            f'write them as {{"name": value}}, with names from: {", ".join(known)}'
        )
    return dict(given)


def _part(method: str, settings: Mapping[str, Any], seed: int) -> Part:
    return lambda survey: registry.fit(survey, method, seed=seed, **settings).steps


def _classify(part: Part, zones: Survey) -> Sequence[Step]:
    """Train a classifier, and end it with a plurality vote so that it gives a single zone."""
    return [*part(zones)[:-1], Decide("plurality")]


def _fine_zones(survey: Survey, zones: Survey, listed: object) -> Bools:
    """Return whether each of `zones.places` is fine. Points outside all zones are fine."""
    has_points = zones_with_coordinates(zones, survey)
    if listed is None:
        return has_points
    names = _names(zones)
    if isinstance(listed, str):
        is_one = to_nfc(listed) in names
        listed = [listed] if is_one else [name.strip() for name in listed.split(",")]
    wanted = [to_nfc(str(name)) for name in (listed if isinstance(listed, Iterable) else [listed])]
    surveyed = _named(zones, has_points)
    for name in wanted:
        if name not in surveyed:
            fault = "has no scan with coordinates" if name in names else "is not in the survey"
            choices = ", ".join(surveyed[:_MAX_LISTED]) or "none"
            raise UnsuitableError(
                f"the fine zone {name!r} {fault}; the zones with coordinates are: {choices}"
            )
    is_fine: Bools = has_points & np.array([name is None or name in wanted for name in names])
    return is_fine


def _named(zones: Survey, chosen: Bools) -> list[str]:
    return [name for name in dict.fromkeys(compress(_names(zones), chosen)) if name is not None]


def _names(zones: Survey) -> list[str | None]:
    """Return each place's zone as text."""
    labels = [None] * max(zones.places.size, 1) if zones.places.zone is None else zones.places.zone
    return [None if label is None else str(label) for label in labels]
