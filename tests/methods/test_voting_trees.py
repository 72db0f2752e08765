"""The paper's online phase, against the trained classifier and NumPy."""

from functools import partial
from itertools import combinations

import numpy as np
import pytest

import fastloc

SURVEY, TEST = fastloc.simulate(points=40, aps=8, per_point=40, headings=8, test_points=20)
train = partial(fastloc.train, method="boosted-c45", augment=False)


@pytest.fixture(scope="module", params=["numeric", "nominal"])
def heading(request):
    return request.param


@pytest.fixture(scope="module")
def vertices(heading):
    """For each ten-scan window, the trees' answer at each turn from its heading."""
    table = np.c_[np.nan_to_num(SURVEY.rss, nan=-99), np.round(SURVEY.heading / 45) % 8]
    trees = fastloc.BoostedC45Classifier(
        categorical_features={8: 8} if heading == "nominal" else None
    )
    trees.fit(table, SURVEY.place_index)
    firsts, ends = TEST.windows(10)
    means = [
        np.ma.masked_invalid(TEST.rss[a:b]).mean(0).filled(-99)
        for a, b in zip(firsts, ends, strict=True)
    ]
    sector = np.round(TEST.heading[ends - 1] / 45)
    labels = [
        trees.predict(np.c_[means, (sector + turn) % 8]) for turn in (0, 1, -1, 2, 3, 4, 5, 6)
    ]
    return SURVEY.places.position[np.transpose(labels)]


def middle_of_nearest(triangle):
    return np.mean(
        min(
            combinations(triangle, 2), key=lambda pair: round(np.linalg.norm(pair[0] - pair[1]), 4)
        ),
        axis=0,
    )


@pytest.mark.parametrize(
    ("estimator", "combine"),
    [
        ("nearest-orientation", lambda triangle: triangle[0]),
        ("centre-of-mass", lambda triangle: triangle.mean(axis=0)),
        ("nearest-vertices", middle_of_nearest),
    ],
)
def test_estimators(vertices, heading, estimator, combine):
    model = train(SURVEY, estimator=estimator, heading=heading)
    expected = [combine(each[:3]) for each in vertices]
    np.testing.assert_allclose(model.locate_many(TEST, window=10).position, expected, atol=1e-4)


def test_without_a_heading_all_eight_are_tried(vertices, heading):
    model = train(SURVEY, heading=heading)
    fixes = model.locate_many(TEST.replace(heading=None), window=10)
    np.testing.assert_allclose(fixes.position, vertices.mean(axis=1), atol=1e-4)


def test_the_note_says_how_many_trees_were_kept_and_why():
    survey = fastloc.Survey([[-40], [-41], [-80], [-81]], zone=["a", "a", "b", "b"])
    note = train(survey).note
    assert note["trees"] == 1
    assert note["stop_reason"] != train(SURVEY, trees=2).note["stop_reason"]


def test_the_weighted_median_is_that_of_the_trees_own_places():
    table = np.nan_to_num(SURVEY.rss, nan=-99)
    trees = fastloc.BoostedC45Classifier().fit(table, SURVEY.place_index)
    rows = np.nan_to_num(TEST.rss, nan=-99)
    points = SURVEY.places.position[[tree.predict(rows) for tree in trees.estimators_]]
    votes = weights = trees.estimator_weights_[:, None, None]
    for _ in range(5):  # the mean, then four steps of Weiszfeld's algorithm, smoothed by 1 m
        median = (weights * points).sum(axis=0) / weights.sum(axis=0)
        weights = votes / np.sqrt(((points - median) ** 2).sum(axis=2, keepdims=True) + 1)
    fixes = train(SURVEY, estimator="weighted-median", heading="none").locate_many(TEST)
    np.testing.assert_allclose(fixes.position, median, atol=1e-3)
