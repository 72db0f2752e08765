"""The radio-map methods, against scikit-learn, SciPy and the formulas written out."""

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import norm
from sklearn.neighbors import KNeighborsRegressor

import fastloc
from fastloc.survey.metrics import position_errors

SURVEY, TEST = fastloc.simulate(points=70, aps=60, floors=2, per_point=32, test_points=25)
WINDOW = 5
WINDOWS = [
    np.ma.masked_invalid(TEST.rss[a:b]).astype(float)
    for a, b in zip(*TEST.windows(WINDOW), strict=True)
]
POSITION = SURVEY.places.position
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def assert_located(method, expected, window=WINDOW, **settings):
    """To a millimetre, bar a near tie that float32 settles the other way."""
    found = fastloc.train(SURVEY, method, **settings).locate_many(TEST, window=window).position
    assert (np.abs(found - expected).max(axis=1) < 1e-3).mean() >= 0.99


def statistics(survey):
    at_each = [
        survey.rss[survey.place_index == place].astype(float) for place in range(len(POSITION))
    ]
    return np.nanmean(at_each, axis=1), np.maximum(np.nanstd(at_each, axis=1), 1)


def log_likelihood(levels, means, sigmas, narrowing=1.0):
    densities = norm.logpdf(levels.filled(np.nan), means, sigmas * narrowing)
    factors = np.fmax(densities, np.log(1e-4 / narrowing))
    return factors[:, ~np.ma.getmaskarray(levels)].sum(axis=1)


def best(scores, count):
    return np.argsort(-scores, kind="stable")[:count]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("levels", ["powed", "raw"])
@pytest.mark.parametrize("metric", ["sorensen", "euclidean", "manhattan"])
def test_knn_finds_the_neighbours_of_brute_force(metric, levels, weighted):
    def features(survey):
        above = survey.rss.astype(float) + 105
        return np.nan_to_num((np.maximum(above, 1) / 105) ** np.e if levels == "powed" else above)

    peer = KNeighborsRegressor(algorithm="brute", metric=metric.replace("sorensen", "braycurtis"))
    peer.set_params(weights="distance" if weighted else "uniform")
    peer.fit(features(SURVEY), SURVEY.position)
    distances = peer.kneighbors(features(TEST), 6)[0]
    untied = distances[:, 5] > distances[:, 4] * (1 + 1e-5)
    model = fastloc.train(SURVEY, "knn", metric=metric, levels=levels, weighted=weighted)
    found = model.locate_many(TEST).position
    assert untied.mean() > 0.5
    np.testing.assert_allclose(found[untied], peer.predict(features(TEST))[untied], atol=1e-3)


def test_knn_gives_a_tie_to_the_earlier_scan():
    rss = np.full((1000, 40), np.nan)  # enough to be reordered, and searched in two levels
    rss[np.arange(1000), 39 - np.arange(1000) % 8 * 5] = -50
    model = fastloc.train(fastloc.Survey(rss, zone=np.arange(1000)), "knn", k=1)
    assert model.locate_many(rss).zone.tolist() == list(range(8)) * 125


def test_radar():
    peer = KNeighborsRegressor(4).fit(np.nan_to_num(statistics(SURVEY)[0], nan=-99), POSITION)
    assert_located("radar", peer.predict([window.mean(axis=0).filled(-99) for window in WINDOWS]))


def test_rice():
    means, sigmas = statistics(SURVEY)
    scores = [sum(log_likelihood(scan, means, sigmas) for scan in window) for window in WINDOWS]
    assert_located("rice", POSITION[np.argmax(scores, axis=1)])


def test_horus():
    means, sigmas = statistics(SURVEY)
    correlation = fastloc.train(SURVEY, "horus").note["autocorrelation"]
    lags = np.abs(np.subtract.outer(range(WINDOW), range(WINDOW)))
    narrowing = np.sqrt((correlation**lags).mean())
    expected = []
    for window in WINDOWS:
        levels = window.mean(axis=0)
        scores = log_likelihood(levels, means, sigmas, narrowing)
        in_group = np.nanargmax(means, axis=1) == levels.argmax()
        scores[~in_group & in_group.any()] = -np.inf
        expected.append(softmax(scores[best(scores, 6)]) @ POSITION[best(scores, 6)])
    assert_located("horus", expected)


def test_compass():
    expected, maps = [], {}
    for window, end in zip(WINDOWS, TEST.windows(WINDOW)[1], strict=True):
        facing = round(TEST.heading[end - 1] / 45) * 45
        if facing not in maps:
            maps[facing] = statistics(SURVEY[np.cos(np.radians(SURVEY.heading - facing)) > -1e-9])
        expected.append(
            POSITION[best(log_likelihood(window.mean(axis=0), *maps[facing]), 5)].mean(0)
        )
    assert_located("compass", expected)


def test_compass_says_that_it_needs_headings():
    with pytest.raises(fastloc.UnsuitableError, match="needs headings"):
        fastloc.train(SURVEY.replace(heading=None), "compass")


def test_each_is_as_accurate_on_mannheim_as_the_paper_reports(mannheim):
    survey, test = mannheim
    papers = {"boosted-c45": 2.21, "radar": 2.25, "rice": 2.42, "horus": 2.50, "compass": 2.52}
    for method, reported in papers.items():
        settings = {"augment": False} if method == "boosted-c45" else {}
        fixes = fastloc.train(survey, method, **settings).locate_many(test, window=10)
        assert position_errors(test[test.windows(10)[0]], fixes.position).mean() <= reported


@pytest.mark.parametrize("method", ["radar", "compass"])
def test_a_zone_without_coordinates_is_not_outvoted_by_one_of_many_points(method):
    survey, test = fastloc.simulate(12, 6, rooms=3, test_points=12)
    is_fine = survey.zone == "room 1"
    mixed = survey.replace(position=np.where(is_fine[:, None], survey.position, np.nan))
    assert fastloc.evaluate(fastloc.train(mixed, method), test).zone_hit_rate > 0.8
