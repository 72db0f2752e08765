"""Lines a model's fixes up with the truth."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from fastloc.base.arrays import Array, Bools, Doubles, Indices, Labels
from fastloc.base.errors import InputError, SurveyError
from fastloc.survey import fields
from fastloc.survey.metrics import position_errors
from fastloc.survey.names import ap_key
from fastloc.survey.places import Places
from fastloc.survey.survey import Survey

LABELS = ("zone", "floor", "building")


class Locator(Protocol):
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
    horizontal_error: Doubles
    floors_off: Doubles

    @classmethod
    def of(cls, model: Locator, test: Survey, window: int) -> Self:
        check_test_survey(test, model.aps, model.places, model.degrees)
        firsts, ends = test.windows(window)
        truth = test if window == 1 else test[firsts]
        fixes = model.locate_many(test, window=window)
        answers = Places(fixes.position, fixes.zone, fixes.floor, fixes.building)
        given = [is_given(field) for field in answers if field is not None]
        return cls(
            truth,
            answers,
            scans=ends - firsts,
            answered=np.any(given, axis=0),
            known=fixes.known,
            radius=np.full(len(truth), np.nan) if fixes.radius is None else fixes.radius,
            error=_errors(truth, answers, model.places, horizontal=False),
            horizontal_error=_errors(truth, answers, model.places, horizontal=True),
            floors_off=_floors_off(truth, answers, model.places),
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


def check_test_survey(test: Survey, aps: Sequence[str], places: Places, degrees: bool) -> None:
    """Refuse test scans that cannot score a model of these APs and places."""
    if not isinstance(test, Survey):
        raise InputError(f"the test scans are a {type(test).__name__}; use fastloc.read first")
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
        scale = truth.frame.metres_per_unit[axes]
        errors[rows] = _blind_error(truth.position[rows, axes] * scale, guesses[:, axes] * scale)
    return errors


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
