"""Match each fix with the true labels of its scan, and compute its error."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from fastloc.base.arrays import Array, Bools, Doubles, Indices, Labels
from fastloc.base.checks import check_instance
from fastloc.base.errors import SurveyError
from fastloc.survey import fields
from fastloc.survey.metrics import IPIN_METRES_A_BUILDING, position_errors
from fastloc.survey.names import ap_key
from fastloc.survey.places import Places
from fastloc.survey.survey import Survey

LABELS = ("zone", "floor", "building")


class ModelLike(Protocol):
    """The part of `Model`'s interface that evaluation uses. Users' methods are given it too."""

    @property
    def aps(self) -> Sequence[str]: ...
    @property
    def places(self) -> Places: ...
    @property
    def degrees(self) -> bool: ...
    @property
    def size(self) -> int | None: ...
    def locate_many(self, scans: Survey, /, *, window: int = 1) -> Any: ...


class Outcomes(NamedTuple):
    """The result for each window of test scans. Errors are NaN if there is no true position."""

    truth: Survey  # each window's first scan
    predicted: Places
    scans: Indices  # the number of scans in each window
    has_fix: Bools
    known: Bools
    radius: Doubles
    error: Doubles
    horizontal_error: Doubles  # between the coordinates alone, even if that is below min_error
    floors_off: Doubles
    wrong_building: Bools
    min_error: Doubles  # above 0 for a wrong building, if buildings have their own origins

    @classmethod
    def of(cls, model: ModelLike, test: Survey, window: int) -> Self:
        """Locate the windows of `test`, and compute their errors."""
        check_test_survey(test, model.aps, model.places, model.degrees)
        firsts, ends = test.windows(window)
        truth = test if window == 1 else test[firsts]
        fixes = model.locate_many(test, window=window)
        predicted = Places(fixes.position, fixes.zone, fixes.floor, fixes.building)
        predicted, surveyed = with_nfc_labels(predicted), with_nfc_labels(model.places)
        has_fix = np.any([is_given(field) for field in predicted if field is not None], axis=0)
        wrong_building = _wrong_building(truth, predicted, has_fix, surveyed)
        min_error = np.zeros(len(truth))
        if wrong_building.any() and _buildings_overlap(truth, surveyed):
            min_error[wrong_building] = IPIN_METRES_A_BUILDING
        return cls(
            truth,
            predicted,
            scans=ends - firsts,
            has_fix=has_fix,
            known=fixes.known,
            radius=np.full(len(truth), np.nan) if fixes.radius is None else fixes.radius,
            error=np.maximum(_errors(truth, predicted, surveyed, horizontal=False), min_error),
            horizontal_error=_errors(truth, predicted, surveyed, horizontal=True),
            floors_off=_floors_off(truth, predicted, surveyed),
            wrong_building=wrong_building,
            min_error=min_error,
        )

    @classmethod
    def pooled(cls, parts: Sequence[Self]) -> Self:
        """Concatenate the outcomes of several folds."""
        truths, predicted, *arrays = zip(*parts, strict=True)
        sizes = [len(truth) for truth in truths]
        joined = Places._make(fields.join(field, sizes) for field in zip(*predicted, strict=True))
        return cls(Survey.concatenate(truths), joined, *map(np.concatenate, arrays))


def is_given(field: Array) -> Bools:
    """Return which rows of a field have a value, and not NaN or None."""
    if field.dtype == object:
        return ~fields.is_missing(field)
    given: Bools = ~np.isnan(field if field.ndim == 1 else field[:, 0])
    return given


def with_nfc_labels(places: Places) -> Places:
    """Normalise the labels to NFC, as a survey does. A model of format 1 may not have done so."""

    def normalise(labels: Labels | None) -> Labels | None:
        normalised = fields.as_labels(labels, places.size, "a label")
        return labels if normalised is None else normalised

    return places._replace(zone=normalise(places.zone), building=normalise(places.building))


def match_spelling(truth: Array, predicted: Array) -> Labels:
    """Respell the true labels as the predictions do, so "Kitchen" equals "kitchen" and "3" 3."""
    given, true = set(predicted.tolist()) - {None}, set(truth.tolist()) - {None}
    spelling = {fields.label_key(label): label for label in sorted(given - true, key=str)}
    changes = {label: spelling.get(fields.label_key(label), label) for label in true - given}
    return np.fromiter(map(changes.get, truth, truth), object, len(truth))


def check_test_survey(test: Survey, aps: Sequence[str], places: Places, degrees: bool) -> None:
    """Refuse test scans that cannot evaluate a model with these APs and places."""
    check_instance("the test survey", test, Survey, "fastloc.read")
    if not len(test):
        raise SurveyError("the test survey holds no scans")
    if {*map(ap_key, test.aps)}.isdisjoint(map(ap_key, aps)):
        raise SurveyError(
            f"the test survey ({', '.join(test.aps[:2])}, ...) shares no AP with the model "
            f"({', '.join(aps[:2])}, ...); use scans from the same site, with the same AP names"
        )
    predictable = [name for name, field in places._asdict().items() if field is not None]
    if all(getattr(test, name) is None for name in predictable):
        raise SurveyError(
            f"the test scans have no {' or '.join(predictable) or 'label'} to check the fixes "
            "against; label them, or use locate instead"
        )
    if test.position is not None and places.position is not None and test.degrees != degrees:
        raise SurveyError("only one of the model and the test survey is in degrees; convert it")


def _errors(truth: Survey, predicted: Places, surveyed: Places, horizontal: bool) -> Doubles:
    """Return the errors. A fix without a position counts as a random guess, so it never helps."""
    if truth.position is None or predicted.position is None or surveyed.position is None:
        return np.full(len(truth), np.nan)
    errors = position_errors(truth, predicted.position, horizontal=horizontal)
    lost = truth.has_position & np.isnan(errors)
    zones: Labels = np.full(len(truth), None) if predicted.zone is None else predicted.zone
    located = is_given(surveyed.position)
    if truth.zone is not None and surveyed.zone is not None:
        # A hybrid's coarse zones have no positions, so a fix there needs only the zone.
        coarse = {*surveyed.zone[~located]} - {*surveyed.zone[located], None}
        lost &= np.array([zone not in coarse for zone in truth.zone])
    axes = slice(2 if horizontal else min(truth.position.shape[1], surveyed.position.shape[1]))
    for zone in set(zones[lost]):
        in_zone = located & np.equal(np.asarray(surveyed.zone), zone)
        guesses = surveyed.position[in_zone if zone is not None and in_zone.any() else located]
        rows = lost & np.equal(zones, zone)
        unwrap, scale = truth.frame.unwrap, truth.frame.metres_per_unit[axes]
        metres = (unwrap(each[:, axes]) * scale for each in (truth.position[rows], guesses))
        errors[rows] = _random_guess_error(*metres)
    return errors


def _wrong_building(truth: Survey, predicted: Places, has_fix: Bools, surveyed: Places) -> Bools:
    """Find the wrong buildings. No fix counts as wrong, unless the model has just that one."""
    if truth.building is None or predicted.building is None or surveyed.building is None:
        return np.zeros(len(truth), bool)
    true, choices = match_spelling(truth.building, surveyed.building), set(surveyed.building)
    given = np.where(has_fix, predicted.building, choices.pop() if len(choices) == 1 else "")
    wrong: Bools = is_given(true) & is_given(given) & (true != given)
    return wrong


def _buildings_overlap(truth: Survey, surveyed: Places) -> bool:
    """Return whether two buildings share coordinates, which shows that each has its own origin.

    The outermost points are ignored, because the boxes of adjacent buildings can overlap a little.
    """
    tested = truth.places
    if truth.degrees or tested.position is None or surveyed.position is None:
        return False
    assert tested.building is not None
    assert surveyed.building is not None
    building = np.append(match_spelling(tested.building, surveyed.building), surveyed.building)
    position = np.concatenate([tested.position[:, :2], surveyed.position[:, :2]])
    usable = is_given(building) & is_given(position)
    points = [position[usable & (building == each)] for each in set(building[usable])]
    boxes = [np.percentile(each, (5, 95), axis=0) for each in points]
    return any((a[0] <= b[1]).all() and (b[0] <= a[1]).all() for a, b in combinations(boxes, 2))


def _floors_off(truth: Survey, predicted: Places, surveyed: Places) -> Doubles:
    """Count the floors of error. A missing floor is a random guess, so it never helps."""
    if truth.floor is None:
        return np.zeros(len(truth))
    floors = truth.floor if surveyed.floor is None else surveyed.floor
    given = np.full(len(truth), np.nan) if predicted.floor is None else predicted.floor
    guess_error = _random_guess_error(truth.floor[:, None], floors[is_given(floors), None])
    return np.nan_to_num(np.where(is_given(given), abs(given - truth.floor), guess_error))


def _random_guess_error(truths: Doubles, guesses: Doubles) -> Doubles:
    """Return the root mean square distance from each true value to all possible guesses."""
    squares = (truths - guesses.mean(axis=0)) ** 2 + guesses.var(axis=0)
    distances: Doubles = np.sqrt(squares.sum(axis=1))
    return distances
