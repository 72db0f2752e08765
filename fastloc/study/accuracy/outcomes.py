"""Lines a model's fixes up with the truth."""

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
    """What a study needs of a `Model`, and what it wraps a scikit-learn estimator in."""

    @property
    def aps(self) -> Sequence[str]: ...
    @property
    def places(self) -> Places: ...
    @property
    def degrees(self) -> bool: ...
    @property
    def size(self) -> int: ...
    def locate(self, scan: Any, /, heading: float | None = None) -> Any: ...
    def locate_many(self, scans: Survey, /, *, window: int = 1) -> Any: ...


class Outcomes(NamedTuple):
    """A row for each window of test scans. Errors are NaN where there is no true position."""

    truth: Survey  # each window's first scan
    answers: Places
    scans: Indices
    answered: Bools
    known: Bools
    radius: Doubles
    error: Doubles
    horizontal_error: Doubles  # between the coordinates alone, even if that is below least_error
    floors_off: Doubles
    wrong_building: Bools
    least_error: Doubles  # above 0 where the wrong building has coordinates of its own

    @classmethod
    def of(cls, model: ModelLike, test: Survey, window: int) -> Self:
        check_test_survey(test, model.aps, model.places, model.degrees)
        firsts, ends = test.windows(window)
        truth = test if window == 1 else test[firsts]
        fixes = model.locate_many(test, window=window)
        answers = Places(fixes.position, fixes.zone, fixes.floor, fixes.building)
        answers, surveyed = with_composed_labels(answers), with_composed_labels(model.places)
        answered = np.any([is_given(field) for field in answers if field is not None], axis=0)
        wrong_building = _wrong_building(truth, answers, answered, surveyed)
        least_error = np.zeros(len(truth))
        if wrong_building.any() and _buildings_overlap(truth, surveyed):
            least_error[wrong_building] = IPIN_METRES_A_BUILDING
        return cls(
            truth,
            answers,
            scans=ends - firsts,
            answered=answered,
            known=fixes.known,
            radius=np.full(len(truth), np.nan) if fixes.radius is None else fixes.radius,
            error=np.maximum(_errors(truth, answers, surveyed, horizontal=False), least_error),
            horizontal_error=_errors(truth, answers, surveyed, horizontal=True),
            floors_off=_floors_off(truth, answers, surveyed),
            wrong_building=wrong_building,
            least_error=least_error,
        )

    @classmethod
    def pooled(cls, parts: Sequence[Self]) -> Self:
        truths, answers, *arrays = zip(*parts, strict=True)
        sizes = [len(truth) for truth in truths]
        joined = Places._make(fields.join(field, sizes) for field in zip(*answers, strict=True))
        return cls(Survey.concatenate(truths), joined, *map(np.concatenate, arrays))


def is_given(field: Array) -> Bools:
    """Which rows of a field hold a value."""
    if field.dtype == object:
        return ~fields.is_missing(field)
    given: Bools = ~np.isnan(field if field.ndim == 1 else field[:, 0])
    return given


def with_composed_labels(places: Places) -> Places:
    """With labels in a survey's Unicode form, which a model of format 1 may not have used."""

    def compose(labels: Labels | None) -> Labels | None:
        composed = fields.labels(labels, places.size, "a label")
        return labels if composed is None else composed

    return places._replace(zone=compose(places.zone), building=compose(places.building))


def respelled(truth: Array, answer: Array) -> Labels:
    """The true labels. Another file's "Kitchen" or "3" is the model's "kitchen" or 3."""
    given, true = set(answer.tolist()) - {None}, set(truth.tolist()) - {None}
    spelling = {fields.label_key(label): label for label in sorted(given - true, key=str)}
    changes = {label: spelling.get(fields.label_key(label), label) for label in true - given}
    return np.fromiter(map(changes.get, truth, truth), object, len(truth))


def check_test_survey(test: Survey, aps: Sequence[str], places: Places, degrees: bool) -> None:
    """Refuse test scans that cannot score a model of these APs and places."""
    check_instance("the test survey", test, Survey, "fastloc.read")
    if not len(test):
        raise SurveyError("the test survey holds no scans")
    if {*map(ap_key, test.aps)}.isdisjoint(map(ap_key, aps)):
        raise SurveyError(
            f"the test survey ({', '.join(test.aps[:2])}, ...) shares no AP with the model "
            f"({', '.join(aps[:2])}, ...); use scans from the same site, with the same AP names"
        )
    answerable = [name for name, field in places._asdict().items() if field is not None]
    if all(getattr(test, name) is None for name in answerable):
        raise SurveyError(
            f"the test scans have no {' or '.join(answerable) or 'label'} to check the answers "
            "against; label them, or use locate instead"
        )
    if test.position is not None and places.position is not None and test.degrees != degrees:
        raise SurveyError("only one of the model and the test survey is in degrees; convert it")


def _errors(truth: Survey, answers: Places, surveyed: Places, horizontal: bool) -> Doubles:
    """A scan left without a position is charged a blind guess, so that giving up never pays."""
    if truth.position is None or answers.position is None or surveyed.position is None:
        return np.full(len(truth), np.nan)
    errors = position_errors(truth, answers.position, horizontal=horizontal)
    lost = truth.has_position & np.isnan(errors)
    zones: Labels = np.full(len(truth), None) if answers.zone is None else answers.zone
    located = is_given(surveyed.position)
    if truth.zone is not None and surveyed.zone is not None:
        # In a hybrid's coarse zones there are no positions, and a zone is a whole answer.
        coarse = {*surveyed.zone[~located]} - {*surveyed.zone[located], None}
        lost &= np.array([zone not in coarse for zone in truth.zone])
    axes = slice(2 if horizontal else min(truth.position.shape[1], surveyed.position.shape[1]))
    for zone in set(zones[lost]):
        in_zone = located & np.equal(np.asarray(surveyed.zone), zone)
        guesses = surveyed.position[in_zone if zone is not None and in_zone.any() else located]
        rows = lost & np.equal(zones, zone)
        unwrap, scale = truth.frame.unwrap, truth.frame.metres_per_unit[axes]
        metres = (unwrap(each[:, axes]) * scale for each in (truth.position[rows], guesses))
        errors[rows] = _blind_error(*metres)
    return errors


def _wrong_building(truth: Survey, answers: Places, answered: Bools, surveyed: Places) -> Bools:
    """A scan without a fix is in the wrong building, unless the model has only the right one."""
    if truth.building is None or answers.building is None or surveyed.building is None:
        return np.zeros(len(truth), bool)
    true, choices = respelled(truth.building, surveyed.building), set(surveyed.building)
    given = np.where(answered, answers.building, choices.pop() if len(choices) == 1 else "")
    wrong: Bools = is_given(true) & is_given(given) & (true != given)
    return wrong


def _buildings_overlap(truth: Survey, surveyed: Places) -> bool:
    """Whether two buildings cover the same coordinates, which shows that each has its own origin.

    The outermost points are left out, as the boxes around true neighbours can share a corner.
    """
    tested = truth.places
    if truth.degrees or tested.position is None or surveyed.position is None:
        return False
    assert tested.building is not None
    assert surveyed.building is not None
    building = np.append(respelled(tested.building, surveyed.building), surveyed.building)
    position = np.concatenate([tested.position[:, :2], surveyed.position[:, :2]])
    usable = is_given(building) & is_given(position)
    points = [position[usable & (building == each)] for each in set(building[usable])]
    boxes = [np.percentile(each, (5, 95), axis=0) for each in points]
    return any((a[0] <= b[1]).all() and (b[0] <= a[1]).all() for a, b in combinations(boxes, 2))


def _floors_off(truth: Survey, answers: Places, surveyed: Places) -> Doubles:
    if truth.floor is None or answers.floor is None or surveyed.floor is None:
        return np.zeros(len(truth))
    blind = _blind_error(truth.floor[:, None], surveyed.floor[is_given(surveyed.floor), None])
    return np.nan_to_num(np.where(is_given(answers.floor), abs(answers.floor - truth.floor), blind))


def _blind_error(truths: Doubles, guesses: Doubles) -> Doubles:
    """The root mean square distance from each truth to all the guesses."""
    squares = (truths - guesses.mean(axis=0)) ** 2 + guesses.var(axis=0)
    distances: Doubles = np.sqrt(squares.sum(axis=1))
    return distances
