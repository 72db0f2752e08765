"""Users' objects, estimators, trained models and files of predictions in a study."""

import json
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import BaggingRegressor, ExtraTreesClassifier, HistGradientBoostingRegressor
from sklearn.neighbors import KNeighborsRegressor

import fastloc
from fastloc.study.external.estimators import EstimatorModel
from tests.cli.running import run

FLAT = fastloc.simulate(36, 8, rooms=4, floors=3, per_point=8, test_points=15)
SURVEY, TEST = (part.replace(position=np.c_[part.position, 3 * part.floor]) for part in FLAT)
QUICK = {"seconds": 0.001}
FIGURES = ("mean", "ipin_score", "floor_hit_rate", "zone_hit_rate")


class Borrowed:
    """Answers as one of fastloc's methods does, so its scores are known."""

    def __init__(self, method="compass", form=lambda fix: fix):
        self.method, self.form = method, form

    def fit(self, survey):
        self.model = fastloc.train(survey, self.method)

    def locate(self, scan, heading=None):
        return self.form(self.model.locate(scan, heading))


class BorrowedBatch(Borrowed):
    def locate(self, scan, heading=None):
        return self.model.locate(scan, heading)

    def locate_many(self, survey):
        assert [survey.position, survey.zone, survey.floor, survey.building] == [None] * 4
        return self.form(self.model.locate_many(survey))


class KeywordOnly(Borrowed):
    def locate(self, scan, *, heading=None):
        return super().locate(scan, heading)


def figures(row, names=FIGURES):
    assert row.failure is None
    return pytest.approx([getattr(row.accuracy, name) for name in names])


def test_every_form_of_answer_scores_as_the_built_in_method():
    columns = ("x", "y", "z", "floor", "zone")
    methods = {
        "built in": "compass",
        "class": Borrowed,
        "keyword": KeywordOnly(),
        "dict": Borrowed(form=lambda fix: fix.as_dict()),
        "object": Borrowed(form=lambda fix: SimpleNamespace(**fix.as_dict())),
        "Fixes": BorrowedBatch(),
        "list": BorrowedBatch(form=list),
        "columns": BorrowedBatch(form=lambda fixes: {n: getattr(fixes, n) for n in columns}),
        "trained": fastloc.train(SURVEY, "compass"),
    }
    study = fastloc.compare(SURVEY, TEST, methods, **QUICK)
    for row in study:
        assert figures(row) == figures(study["built in"]).expected, row.method
        assert row.cost.fixes_per_second > 0
    assert study["trained"].training_seconds is None
    assert not hasattr(methods["dict"], "model")


def test_a_window_arrives_as_its_mean():
    study = fastloc.compare(SURVEY, TEST, ["radar", Borrowed("radar")], window=4, **QUICK)
    assert figures(study["Borrowed"]) == figures(study["radar"]).expected


def test_leaving_out_the_floor_or_the_height_never_helps():
    methods = {
        "all": Borrowed("knn"),
        "x, y, z": Borrowed("knn", lambda fix: (fix.x, fix.y, fix.z)),
        "x, y": Borrowed("knn", lambda fix: [fix.x, fix.y]),
    }
    whole, heights, flat = (row.accuracy for row in fastloc.compare(SURVEY, TEST, methods, **QUICK))
    assert (heights.ipin_score, heights.floor_hit_rate) == (whole.ipin_score, whole.floor_hit_rate)
    assert flat.floor_hit_rate is None
    assert flat.ipin_score > whole.ipin_score + 10
    assert flat.mean > whole.mean


def test_a_part_that_only_some_fixes_leave_out_is_worked_out_too():
    survey, test = (
        part.replace(building=np.where(part.position[:, 0] < 6, "A", "B"))
        for part in (SURVEY, TEST)
    )

    def without(name):
        return Borrowed("knn", lambda fix: fix.as_dict() | ({name: None} if fix.y < 4 else {}))

    methods = {name: without(name) for name in ("nothing", "z", "floor")}
    for name, building in ("told", "A"), ("unsure", None):
        methods[name] = Borrowed(
            "knn",
            lambda fix, b=building: {"x": 1, "y": 1, "building": b if fix.building == "B" else "A"},
        )
    study = fastloc.compare(survey, test, methods, **QUICK)
    whole = study["nothing"].accuracy
    assert study["z"].accuracy.no_fix_share == 0
    assert study["z"].accuracy.mean == pytest.approx(whole.mean, rel=0.1)
    assert study["floor"].accuracy.floor_hit_rate == whole.floor_hit_rate
    assert study["unsure"].accuracy.ipin_score == study["told"].accuracy.ipin_score > 50


def test_a_zone_may_be_a_number():
    numbers = {zone: number for number, zone in enumerate(set(SURVEY.zone))}
    survey, test = (
        part.replace(position=None, zone=[numbers[zone] for zone in part.zone]) for part in FLAT
    )
    study = fastloc.compare(survey, test, ["knn", Borrowed("knn", lambda fix: fix.zone)], **QUICK)
    assert study["Borrowed"].accuracy.zone_hit_rate == study["knn"].accuracy.zone_hit_rate


def test_a_failure_names_the_users_line_and_leaves_the_study_whole():
    def divide(fix):
        return fix.x / 0

    methods = {"raises": Borrowed("knn", divide), "diverged": Borrowed("knn", lambda _: (1e200, 0))}
    raises, diverged = json.loads(fastloc.compare(SURVEY, TEST, methods, **QUICK).to_json())["rows"]
    line = divide.__code__.co_firstlineno + 1
    assert raises["failure"].endswith(f"by zero (test_users_methods.py, line {line})")
    assert "a coordinate of 1e+200" in diverged["failure"]


def test_a_regressor_answers_floors_and_pays_for_wrong_ones():
    survey, test = FLAT
    test = test.replace(rss=test.rss[:, ::-1])  # so that many floors are wrong
    row = fastloc.compare(survey, test, KNeighborsRegressor(3), **QUICK).rows[0]
    X, queries = (np.nan_to_num(part.rss, nan=-105) for part in (survey, test))
    guess = KNeighborsRegressor(3).fit(X, np.c_[survey.position, survey.floor]).predict(queries)
    floors_off = abs(guess[:, 2].round() - test.floor)
    errors = np.linalg.norm(guess[:, :2] - test.position, axis=1) + 15 * floors_off
    assert row.accuracy.floor_hit_rate == np.mean(floors_off == 0) < 0.7
    assert row.accuracy.ipin_score == pytest.approx(np.percentile(errors, 75))


def test_a_position_in_the_wrong_building_pays_for_it():
    survey, test = (
        part.replace(building=np.where(part.position[:, 0] < 6, "A", "B")) for part in FLAT
    )
    stuck = Borrowed("knn", lambda fix: {"x": 1.0, "y": 1.0, "floor": fix.floor})
    report = fastloc.compare(survey, test, stuck, **QUICK).rows[0].accuracy
    assert report.building_hit_rate == np.mean(test.building == "A") < 0.75
    assert report.ipin_score > 50


def test_timing_an_estimator_calls_only_predict_on_a_ready_row():
    class Constant(RegressorMixin, BaseEstimator):
        def fit(self, X, y):
            self.calls_ = []
            return self

        def predict(self, X):
            self.calls_.append(X)
            return np.zeros(len(X))

    model = EstimatorModel(Constant(), SURVEY, seed=0)
    locate, requests, *_ = model.workload(TEST, TEST, 1)
    locate(*requests[0])
    assert requests[0][0].shape == (1, 8)
    assert [each.calls_[0] is requests[0][0] for each in model.estimators] == [True] * 3


def test_no_fix_counts_against_a_method_and_a_bad_answer_is_named():
    methods = {
        "gives up": Borrowed("knn", lambda fix: fix if fix.floor else None),
        "NaN": Borrowed("knn", lambda fix: fix if fix.floor else np.nan),
        "number": Borrowed("knn", lambda fix: fix.x),
        "nothing": Borrowed("knn", lambda fix: None),
        "short": BorrowedBatch("knn", lambda fixes: fixes[1:]),
    }
    study = fastloc.compare(SURVEY, TEST, methods, **QUICK)
    floors = fastloc.train(SURVEY, "knn").locate_many(TEST).floor
    assert study["gives up"].accuracy.no_fix_share == np.mean(floors == 0) > 0
    assert study["NaN"].accuracy == study["gives up"].accuracy
    assert "return (x, y)" in study["number"].failure
    assert "no position, zone or floor" in study["nothing"].failure
    assert "149 fixes for 150 scans" in study["short"].failure


def test_a_method_gets_the_seed_and_cannot_spoil_the_others_data():
    class Vandal:
        seed = None

        def fit(self, survey):
            survey.readings.values[:] = -50
            self.lock = threading.Lock()

        def locate(self, scan):
            return self.seed, 0, 0

    study = fastloc.compare(SURVEY, TEST, [Vandal(), "knn"], seed=7, **QUICK)
    errors = np.linalg.norm(TEST.position - [7, 0, 0], axis=1)
    assert study["Vandal"].accuracy.mean == pytest.approx(errors.mean())
    assert study["Vandal"].model_bytes is None
    assert study["knn"].accuracy.mean < 3


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode(),
        lambda text: (
            text.replace(",", ";").replace(".", ",").replace("\n", "\r\n").encode("utf-8-sig")
        ),
        lambda text: text.replace(",", "\t").replace("x\ty", "X\tY").encode("utf-16"),
    ],
    ids=["plain", "European spreadsheet", "Unicode text"],
)
def test_the_output_of_locate_is_a_file_of_predictions(tmp_path, save):
    model = fastloc.train(SURVEY, "knn")
    model.save(tmp_path / "office.floc")
    fastloc.write(TEST, tmp_path / "test.csv")
    fixes = run("locate", tmp_path / "office.floc", tmp_path / "test.csv").out
    (tmp_path / "office-0.csv").write_bytes(save(fixes))
    methods = ["knn", tmp_path / "{site}-{seed}.csv", str(tmp_path / "{site}.floc")]
    ours, file, trained = fastloc.compare({"office": (SURVEY, TEST)}, methods=methods, **QUICK)
    assert figures(file) == figures(trained).expected == figures(ours).expected
    assert (file.cost, file.model_bytes, file.training_seconds) == (None, None, None)


def test_predictions_need_a_header_a_row_for_each_scan_and_a_test_survey(tmp_path):
    file, test = tmp_path / "fixes.csv", TEST[:3]
    file.write_text("x,y\n1,2\n,\n3,4\n")
    assert fastloc.compare(SURVEY, test, file).rows[0].accuracy.no_fix_share == 1 / 3
    assert "3 predictions for 150 test scans" in fastloc.compare(SURVEY, TEST, file).rows[0].failure
    with pytest.raises(fastloc.InputError, match="give a separate test survey"):
        fastloc.compare(SURVEY, methods=file)
    file.write_text("1,2\n2,3\n3,4\n")
    with pytest.raises(fastloc.FastlocError, match="add a header"):
        fastloc.compare(SURVEY, test, file)


def test_results_record_the_settings_and_libraries_of_every_method():
    study = fastloc.compare(SURVEY, TEST, ["knn:k=2", KNeighborsRegressor(4), Borrowed()], **QUICK)
    ours, estimator, custom = json.loads(study.to_json())["rows"]
    assert ours["settings"] == fastloc.methods.settings_of("knn") | {"k": 2}
    assert estimator["settings"]["n_neighbors"] == 4
    assert estimator["libraries"] == {"scikit-learn": study.versions["scikit-learn"]}
    assert custom["settings"]["method"] == "compass"
    assert "0x" not in custom["settings"]["form"]


def test_trees_are_also_timed_compiled():
    methods = {
        "boosted": HistGradientBoostingRegressor(max_iter=5),
        "forest": ExtraTreesClassifier(3),
        "no trees": BaggingRegressor(KNeighborsRegressor(), 2),
    }
    study = fastloc.compare(*FLAT, methods, **QUICK)
    names = ["boosted", "boosted (compiled)", "forest", "forest (compiled)", "no trees"]
    assert [row.method for row in study] == names
    for name in ("boosted", "forest"):
        own, compiled = study[name], study[f"{name} (compiled)"]
        assert compiled.accuracy.as_dict() == own.accuracy.as_dict()
        assert compiled.cost.p50_seconds > 0
