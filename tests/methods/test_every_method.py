"""What holds for all methods."""

from itertools import product

import numpy as np
import pytest

import fastloc
from fastloc.methods import METHODS
from fastloc.survey.metrics import position_errors
from fastloc_ext.native import PATHS

SURVEY, TEST = fastloc.simulate(points=24, aps=8, rooms=4, floors=2, per_point=12, test_points=20)
HALF = np.arange(len(SURVEY)) < len(SURVEY) // 2
ODD_SURVEYS = {
    "one scan": SURVEY[:1],
    "one place": SURVEY[SURVEY.place_index == 0],
    "a scan for each place": SURVEY.replace(heading=None).sample(per_point=1),
    "one AP": SURVEY.with_aps(SURVEY.aps[:1]),
    "zones alone": SURVEY.replace(position=None, floor=None, heading=None),
    "positions alone": SURVEY.replace(zone=None, floor=None),
    "mixed labels": SURVEY.replace(
        position=np.where(HALF[:, None], SURVEY.position, np.nan),
        zone=np.where(np.roll(HALF, 40), None, SURVEY.zone),
        heading=np.where(np.roll(HALF, 80), np.nan, SURVEY.heading),
    ),
}
# Every other pair of an odd survey and a method must give a model.
REFUSALS = {
    ("a scan for each place", "compass"): "needs headings",
    ("zones alone", "compass"): "needs headings",
    ("zones alone", "regression-tree"): "use the method random-forest",
    ("mixed labels", "regression-tree"): "use the method hybrid",
}


@pytest.mark.parametrize("method", METHODS)
def test_it_locates_and_gives_the_same_bits_everywhere(method):
    image = fastloc.train(SURVEY, method).to_bytes()
    assert fastloc.train(SURVEY, method).to_bytes() == image
    fixes = fastloc.Model(image).locate_many(TEST)
    guess = np.broadcast_to(SURVEY.position.mean(axis=0), TEST.position.shape)
    assert position_errors(TEST, fixes.position).mean() < position_errors(TEST, guess).mean()
    for path in PATHS:
        model = fastloc.Model(image, cpu_path=path)
        assert list(model.locate_many(TEST)) == list(fixes)
        assert list(map(model.locate, TEST.rss, TEST.heading)) == list(fixes)


@pytest.mark.parametrize(
    ("kind", "method"), [case for case in product(ODD_SURVEYS, METHODS) if case not in REFUSALS]
)
def test_it_learns_an_odd_survey(kind, method):
    """On its own survey it names most zones, and is no worse than guessing the site's centre."""
    survey = ODD_SURVEYS[kind]
    model = fastloc.train(survey, method)
    survey = survey[survey.readings.lengths > 0]
    fixes = model.locate_many(survey)
    assert all(fix.x is not None or fix.zone is not None for fix in fixes)
    if survey.position is not None:
        middle = np.broadcast_to(np.nanmean(survey.position, axis=0), survey.position.shape)
        errors, guess = (position_errors(survey, each) for each in (fixes.position, middle))
        assert np.isfinite(errors[survey.has_position]).mean() > 0.7
        assert np.nanmean(errors) < np.nanmean(guess) + 0.1
    if survey.zone is not None:  # four rooms of equal size, or one
        assert np.mean((fixes.zone == survey.zone)[survey.has_zone]) > 0.55


@pytest.mark.parametrize(("kind", "method"), REFUSALS)
def test_it_says_why_it_cannot_learn_an_odd_survey(kind, method):
    with pytest.raises(fastloc.UnsuitableError, match=REFUSALS[kind, method]):
        fastloc.train(ODD_SURVEYS[kind], method)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "svm"}, "no method 'svm'"),
        ({"method": "knn", "trees": 3}, "no setting 'trees'"),
        ({"method": "knn", "k": 0}, "k is 0; give a whole number from 1 to 4,096"),
        ({"method": "knn", "k": 2.5}, "whole number"),
        ({"method": "knn", "metric": "cosine"}, "choose from"),
        ({"method": "knn", "max_kb": 1}, r"takes [\d.]+ KB, over its budget of 1 KB; raise max_kb"),
        ({"seed": -1}, "seed"),
    ],
)
def test_a_wrong_argument_is_named(arguments, message):
    with pytest.raises(fastloc.InputError, match=message):
        fastloc.train(SURVEY, **arguments)


def test_a_survey_without_labels_is_refused():
    with pytest.raises(fastloc.UnsuitableError, match="label the survey"):
        fastloc.train(fastloc.Survey(SURVEY.rss))
