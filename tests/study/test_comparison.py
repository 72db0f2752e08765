import csv
import io
import json
import re

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVR

import fastloc
from fastloc.study.cost import fix_cost, machine, timing

SURVEY, TEST = fastloc.simulate(36, 5, rooms=4, per_point=6, headings=0, test_points=12)
QUICK = {"seconds": 0.001}
HOSTILE = "=<script>$\\oops$\x1b[2J"


class Broken(KNeighborsRegressor):
    def fit(self, X, y):
        raise RuntimeError("out of\nideas")


class BatchesOnly(KNeighborsRegressor):
    def predict(self, X):
        if len(X) == 1:
            raise ValueError("too few rows")
        return super().predict(X)


@pytest.fixture(scope="module")
def study():
    methods = {
        "knn": "knn",
        "compass": "compass",
        HOSTILE: ("radar", {"k": 2}),
        "theirs": KNeighborsRegressor(3),
        "broken": Broken(),
        "batches": BatchesOnly(),
    }
    survey, test = (
        part.replace(zone=[zone.replace("room 1", HOSTILE) for zone in part.zone])
        for part in (SURVEY, TEST)
    )
    return fastloc.compare(survey, test, methods, window=2, **QUICK)


def test_a_row_has_the_accuracy_and_size_of_the_same_model_trained_alone(study):
    model, row = fastloc.train(SURVEY, "knn"), study["knn"]
    assert row.accuracy.mean == fastloc.evaluate(model, TEST, window=2).mean
    assert row.model_bytes == pytest.approx(model.size, abs=64)
    assert row.cost.warm_fixes < 300 or row.cost.p50_seconds <= row.cost.p99_seconds
    assert row.cost.cold_fixes >= fix_cost.ROUNDS


def test_failures_get_a_row_and_the_rest_finish(study):
    failures = {row.method: row.failure.split(" (test_")[0] for row in study if row.failure}
    assert failures == {
        "compass": "compass needs headings, and this survey has none; try horus",
        "broken": "RuntimeError: out of ideas",
        "batches": "ValueError: too few rows",
    }
    assert "needs headings" in str(study)


def test_an_estimator_scores_as_it_does_in_scikit_learn(study):
    rss = TEST.rss.reshape(12, 10, 5)
    pairs = np.ma.masked_invalid([rss[:, :-1], rss[:, 1:]]).mean(axis=0).filled(-105).reshape(-1, 5)
    theirs = KNeighborsRegressor(3).fit(np.nan_to_num(SURVEY.rss, nan=-105), SURVEY.position)
    errors = np.linalg.norm(theirs.predict(pairs) - TEST.position[::10].repeat(9, 0), axis=1)
    assert study["theirs"].accuracy.mean == pytest.approx(errors.mean(), rel=0.01)


def test_classifiers_and_single_output_regressors_join_and_stay_unfitted():
    given = [KNeighborsClassifier(1), SVR(), SVR(C=10)]
    silent = TEST.replace(rss=np.where(np.arange(120)[:, None] < 12, np.nan, TEST.rss))
    study = fastloc.compare(SURVEY, silent, given, **QUICK)
    assert [row.method for row in study] == ["KNeighborsClassifier", "SVR", "SVR (2)"]
    assert [row.accuracy.no_fix_share for row in study] == [0.1] * 3
    assert study.rows[0].accuracy.zone_hit_rate > 0.6
    assert not hasattr(given[0], "classes_")


def test_without_test_scans_it_says_what_it_held_out_and_shuffling_leaks():
    fair, leaky = (
        fastloc.compare(SURVEY, methods=[("knn", {"k": 1})], split=by, folds=3, **QUICK).rows[0]
        for by in ("auto", "shuffled")
    )
    assert (fair.split, fair.accuracy.fixes) == ("3 folds of whole points", len(SURVEY))
    assert "leak" in leaky.split
    assert leaky.accuracy.mean < 0.7 * fair.accuracy.mean


def test_json_and_csv_record_how_to_repeat_it(study):
    saved, rows = json.loads(study.to_json()), list(csv.DictReader(io.StringIO(study.to_csv())))
    first = saved["rows"][0]
    assert saved["versions"]["numpy"] == rows[0]["numpy_version"] == np.__version__
    assert float(rows[0]["mean"]) == first["accuracy"]["mean"] == study["knn"].accuracy.mean
    for name in ("data_hash", "split", "seed", "cpu"):
        assert str(first[name]) == rows[0][name] != ""
    assert rows[2]["method"] == "'" + HOSTILE


def test_estimated_energy_is_called_so_everywhere(study):
    spent = study["knn"].cost
    if not spent.energy_estimated:
        pytest.skip("this machine measures energy")
    assert spent.energy_joules == pytest.approx(10 * spent.cpu_seconds)
    for text in (str(study), study.to_json(), study.to_csv()):
        assert "estimated from CPU time at 10 W" in text
    assert "radio" in str(study)


def test_the_page_stands_alone_and_names_stay_text(study):
    page = study.to_html()
    assert re.findall(r'(?:src|href)="(.{18})', page) == ["data:image/svg+xml"] * 6
    assert "<script" not in page
    assert "=&lt;script&gt;" in page
    assert "\x1b" not in str(study)


def test_zones_alone_have_their_own_figures(tmp_path):
    study = fastloc.compare(SURVEY.replace(position=None), methods="knn", **QUICK)
    files = study.save_figures(tmp_path / "figures", "png")
    assert [file.name for file in files] == ["error-against-latency.png", "zone-confusion.png"]
    assert files[0].read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "mistake",
    [
        {"methods": ["kn"]},
        {"methods": [3]},
        {"methods": []},
        {"folds": 3},
        {"window": 0},
        {"jobs": 0},
    ],
)
def test_mistakes_stop_the_study_before_it_starts(mistake):
    with pytest.raises(fastloc.InputError):
        fastloc.compare(SURVEY, TEST, **{"methods": ["knn"]} | mistake)


def test_the_cost_of_the_clock_is_subtracted(monkeypatch):
    now = [0]

    def advance(nanoseconds):
        now[0] += nanoseconds
        return now[0]

    monkeypatch.setattr(timing, "perf_counter_ns", lambda: advance(30))
    assert timing.latencies(lambda scan, _: advance(scan), [(500, 0), (900, 0)]) == [5e-7, 9e-7]


@pytest.mark.parametrize("traced", [False, True])
def test_peak_memory_sees_what_was_freed_again(traced, monkeypatch):
    if traced:
        monkeypatch.setattr(machine, "_restart_peak_memory", lambda: None)
    total, _, peak = machine.timed_with_peak_memory(lambda: np.ones(5_000_000).sum())
    assert (total, peak) == (5e6, pytest.approx(40e6, rel=0.15))


def test_a_lone_pair_is_one_method_and_numpy_counts_are_saved():
    study = fastloc.compare(SURVEY, TEST, ("knn", {"k": 1}), window=np.int64(20), **QUICK)
    assert [row.method for row in study] == ["knn:k=1"]
    assert json.loads(study.to_json())["design"]["window"] == 20
    assert "scans a fix" in str(study)


@pytest.mark.parametrize("wrong", [{"seed": None}, {"seed": 1.5}, {"folds": 2.5}])
def test_counts_must_be_whole(wrong):
    with pytest.raises(fastloc.InputError, match="whole number"):
        fastloc.compare(SURVEY, methods="knn", **wrong)


def test_an_svg_keeps_names_in_any_script_as_text(tmp_path):
    study = fastloc.compare(SURVEY, TEST, {"厨房<b>": "radar"}, **QUICK)
    assert ">厨房&lt;b&gt;</text>" in study.save_figures(tmp_path)[0].read_text("utf-8")
