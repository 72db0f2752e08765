"""What holds for all methods."""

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


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ODD_SURVEYS)
def test_an_odd_survey_gives_a_working_model_or_a_reason(method, kind):
    survey = ODD_SURVEYS[kind]
    try:
        model = fastloc.train(survey, method)
    except fastloc.UnsuitableError:
        assert method not in ("auto", "knn", "boosted-c45")
        return
    for fix in model.locate_many(survey):
        assert not fix.matched_aps or fix.x is not None or fix.zone is not None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "svm"}, "no method 'svm'"),
        ({"method": "knn", "trees": 3}, "no setting 'trees'"),
        ({"method": "knn", "k": 0}, "must be from"),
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
