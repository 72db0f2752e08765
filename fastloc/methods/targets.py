"""Choose what a method learns to predict: places, zones or coordinates."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from fastloc.base.arrays import Bools, starts_of
from fastloc.base.errors import UnsuitableError
from fastloc.compiler.steps import PlaceList, Route
from fastloc.methods.fitting import Fitted
from fastloc.survey.splits import hold_out, rank_within_places
from fastloc.survey.survey import Survey

_TRAINING_SHARE = 0.8
_MIN_POINTS_TO_HOLD_OUT = 30

Learner = Callable[[Survey], Fitted]


def zones_of(survey: Survey) -> Survey:
    """Remove the coordinates. A place is then a combination of zone, floor and building."""
    return survey.replace(position=None)


def points_of(survey: Survey) -> Survey:
    """Return the scans that have coordinates, without their zone, floor and building."""
    return survey[survey.has_position].replace(zone=None, floor=None, building=None)


def for_target(survey: Survey, target: str) -> Survey:
    """Return the survey to train on. For the target "zone", keep only labels, not coordinates."""
    if target != "zone":
        return survey
    if survey.zone is None:
        raise UnsuitableError("the target is zone, but no scan has a zone; leave target unset")
    return zones_of(survey[survey.has_zone])


def zones_with_coordinates(zones: Survey, survey: Survey) -> Bools:
    """For each of `zones.places`, return whether any of its scans in `survey` has coordinates."""
    return np.bincount(zones.place_index, survey.has_position) > 0


def outline_of(survey: Survey) -> PlaceList:
    """Each zone's outermost points, or the bare zone if it has none."""
    assert survey.position is not None
    zone = zones_of(survey).place_index
    firsts = starts_of(np.bincount(zone))[:-1]
    axes = survey.frame.unwrap(survey.position).T
    ends = [np.lexsort((way * axis, zone))[firsts] for axis in axes for way in (1, -1)]
    return PlaceList(survey.places.take(np.unique(survey.place_index[np.concatenate(ends)])))


def labels_then_coordinates(survey: Survey, classify: Learner, locate: Learner) -> Fitted:
    """Chain two models: `classify` for zone, floor and building, and `locate` for coordinates.

    The second runs only if the predicted zone has coordinates. Both models must start with the
    same features step, which then runs only once.
    """
    zones = zones_of(survey)
    if survey.position is None:
        return classify(zones)
    coordinates, outline = locate(points_of(survey)), outline_of(survey)
    if not zones.places.size:
        return Fitted([*coordinates.steps, outline], coordinates.facts)
    labels = classify(zones)
    steps = coordinates.steps[1:]
    if coarse := np.flatnonzero(~zones_with_coordinates(zones, survey)).tolist():
        steps = [Route("class", dict.fromkeys(coarse, ()), steps)]
    return Fitted([*labels.steps, *steps, outline], {**coordinates.facts, "labels": labels.facts})


def validation_mask(survey: Survey, seed: int, *, whole_points: bool) -> Bools:
    """Choose the scans for early stopping or pruning. A survey that is too small gives none.

    Use `whole_points` for a regressor, which should be validated at points that it has not seen.
    A classifier must see every place in training.
    """
    if not whole_points or survey.places.size < _MIN_POINTS_TO_HOLD_OUT:
        rank = rank_within_places(survey)  # a place's only scan has the rank 0.5
        last_scans: Bools = (rank >= min(_TRAINING_SHARE, rank.max())) & (rank > 0.5)
        return last_scans
    held_out = np.zeros(len(survey), bool)
    with suppress(UnsuitableError):
        held_out[hold_out(survey, by="points", seed=seed).test] = True
    return held_out
