"""Estimators that `compile` turns into positioning models."""

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.multioutput import MultiOutputRegressor

import fastloc
from fastloc.study.report.descriptions import describe_model, model_facts
from fastloc_ext.native import PATHS
from tests.export.tools import require_module

SURVEY, TEST = fastloc.simulate(12, 8, rooms=3, per_point=4)
FAR_AWAY = SURVEY.position + np.array([-7_600.0, 4_864_900.0])
FEW = {"n_estimators": 9, "random_state": 0}


def levels(survey, unheard):
    """With a fifth of the APs unheard."""
    rss = np.where(np.random.default_rng(0).random(survey.rss.shape) < 0.2, np.nan, survey.rss)
    return rss, np.nan_to_num(rss, nan=unheard)


def located(estimator, unheard, field, **options):
    """A field of the test scans' fixes. It is the same by every route and on every path."""
    rss, filled = levels(TEST, unheard)
    model = fastloc.compile(estimator, aps=SURVEY.aps, unheard=unheard, **options)
    scans, expected = TEST.replace(rss=rss), getattr(model.locate_many(filled), field)
    for path in PATHS:
        copy = fastloc.Model(model.to_bytes(), cpu_path=path)
        np.testing.assert_array_equal(getattr(copy.locate_many(scans), field), expected)
        fix = copy.locate(scans.scan(5))
        np.testing.assert_array_equal(fix.zone or (fix.x, fix.y), expected[5])
    return expected, estimator.predict(filled)


@pytest.mark.parametrize("unheard", [np.nan, -100, 100, 0])
@pytest.mark.parametrize(
    "make",
    [
        lambda: MultiOutputRegressor(ensemble.HistGradientBoostingRegressor(max_iter=9)),
        lambda: ensemble.RandomForestRegressor(**FEW),
        lambda: MultiOutputRegressor(
            require_module("lightgbm").LGBMRegressor(
                verbose=-1, n_jobs=1, zero_as_missing=True, **FEW
            )
        ),
    ],
)
def test_a_regressor_gives_its_coordinates(make, unheard):
    estimator = make().fit(levels(SURVEY, unheard)[1], FAR_AWAY)
    np.testing.assert_allclose(*located(estimator, unheard, "position"), rtol=0, atol=1e-4)


def test_a_locator_is_saved_inspected_and_evaluated_but_not_checked(tmp_path):
    estimator = ensemble.ExtraTreesRegressor(**FEW).fit(SURVEY.rss, SURVEY.position)
    fastloc.compile(estimator, aps=SURVEY.aps, unheard=np.nan).save(tmp_path / "site.floc")
    model = fastloc.load(tmp_path / "site.floc")
    report = fastloc.evaluate(model, TEST)
    errors = np.hypot(*(estimator.predict(TEST.rss) - TEST.position).T)
    assert (report.mean, report.drift) == (pytest.approx(errors.mean(), abs=1e-5), None)
    assert "ExtraTreesRegressor" in describe_model(model_facts(model))
    with pytest.raises(fastloc.UnsuitableError, match="no survey"):
        model.check(TEST)


def test_longitude_and_latitude():
    degrees = SURVEY.position * 1e-5 + [8.46, 49.48]
    estimator = ensemble.ExtraTreesRegressor(**FEW).fit(levels(SURVEY, -100)[1], degrees)
    np.testing.assert_allclose(*located(estimator, -100, "position", degrees=True), 0, 1e-9)


@pytest.mark.parametrize(
    "estimator",
    [
        ensemble.GradientBoostingClassifier(**FEW),
        ensemble.RandomForestClassifier(**FEW),
        ensemble.RandomForestClassifier(max_depth=3, **FEW),
        ensemble.AdaBoostClassifier(**FEW),
    ],
)
def test_a_classifier_gives_its_zones(estimator):
    estimator.fit(levels(SURVEY, -100)[1], SURVEY.zone)
    np.testing.assert_array_equal(*located(estimator, -100, "zone"))


def test_numbered_classes_get_zones_or_positions():
    zones, numbers = np.unique(SURVEY.zone, return_inverse=True)
    positions = np.array([SURVEY.position[numbers == at].mean(axis=0) for at in range(len(zones))])
    estimator = require_module("xgboost").XGBClassifier(missing=-100, n_jobs=1, **FEW)
    estimator.fit(levels(SURVEY, -100)[1], numbers)
    found, classes = located(estimator, -100, "zone", zones=zones)
    np.testing.assert_array_equal(found, zones[classes])
    found, classes = located(estimator, -100, "position", positions=positions)
    np.testing.assert_allclose(found, positions[classes], atol=1e-5)


def test_columns_that_are_named_after_aps_keep_their_order():
    frame = pd.DataFrame(levels(SURVEY, -100)[1], columns=[ap.upper() for ap in SURVEY.aps])
    estimator = ensemble.RandomForestClassifier(**FEW).fit(frame, SURVEY.zone)
    assert fastloc.compile(estimator, aps=SURVEY.aps[::-1], unheard=-100).aps == SURVEY.aps


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        (FAR_AWAY, {"unheard": None}, "give unheard"),
        (FAR_AWAY, {"aps": None}, "need aps"),
        (FAR_AWAY, {"aps": SURVEY.aps[1:]}, "names, but the trees have"),
        (FAR_AWAY, {"zones": ["hall"]}, "are a regressor"),
        (FAR_AWAY, {"backend": "numba"}, "native back end"),
        (FAR_AWAY[:, 0], {}, "fit x and y together"),
        (SURVEY.zone, {"zones": ["hall"]}, "one entry for each"),
    ],
)
def test_what_cannot_locate_is_refused(target, options, message):
    kind = ensemble.ExtraTreesClassifier if target is SURVEY.zone else ensemble.ExtraTreesRegressor
    estimator = kind(2).fit(SURVEY.rss, target)
    with pytest.raises(fastloc.InputError, match=message):
        fastloc.compile(estimator, **{"aps": SURVEY.aps, "unheard": np.nan} | options)
