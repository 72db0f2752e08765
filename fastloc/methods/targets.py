"""What a method learns to answer: places, or only the zones that they lie in."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from fastloc.base.arrays import Bools, starts_of
from fastloc.base.errors import UnsuitableError
from fastloc.compiler.steps import PlaceList, Route
from fastloc.methods.fitting import Fitted
from fastloc.survey.splits import hold_out
from fastloc.survey.survey import Survey

_FEWEST_POINTS_TO_SPARE = 30

Learner = Callable[[Survey], Fitted]


def zones_of(survey: Survey) -> Survey:
    """The same scans without coordinates, so that a place is a zone on a floor of a building."""
    return survey.replace(position=None)


def points_of(survey: Survey) -> Survey:
    """The scans that have coordinates, without their other labels."""
    return survey[survey.has_position].replace(zone=None, floor=None, building=None)


def for_target(survey: Survey, target: str) -> Survey:
    """The survey to learn from. For the target "zone", that is the scans with one, and no more."""
    if target != "zone":
        return survey
    if survey.zone is None:
        raise UnsuitableError("the target is zone, but no scan has a zone; leave target unset")
    return zones_of(survey[survey.has_zone])


def zones_with_coordinates(zones: Survey, survey: Survey) -> Bools:
    """For each of `zones.places`, whether any of its scans has coordinates in `survey`."""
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
    """One model for zone, floor and building, then another for coordinates where that zone has any.

    The two must begin with the same features step, which runs once.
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
        steps = [Route("label", dict.fromkeys(coarse, ()), steps)]
    return Fitted([*labels.steps, *steps, outline], {**coordinates.facts, "labels": labels.facts})


def validation_mask(survey: Survey, seed: int, *, whole_points: bool) -> Bools:
    """Scans that can judge when to stop or prune, or none if the survey is too small.

    A regressor is best judged at points that it never saw; a classifier must see every place.
    """
    by_points = whole_points and survey.places.size >= _FEWEST_POINTS_TO_SPARE
    spared = np.zeros(len(survey), bool)
    with suppress(UnsuitableError):
        spared[hold_out(survey, by="points" if by_points else "stretches", seed=seed).test] = True
    return spared
