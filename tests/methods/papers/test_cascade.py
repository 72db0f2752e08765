import numpy as np
import pytest

import fastloc
from benchmarks.sites import SITES
from fastloc import InputError, Survey, UnsuitableError
from fastloc.methods.best_aps import choose_aps
from fastloc.methods.selection import rank_aps
from fastloc.study.curves import draw_curves
from tests.cli.running import run

SURVEY, TEST = fastloc.simulate(40, 12, rooms=4, per_point=8, test_points=30)


def test_the_counts_are_the_lowest_points_of_the_drawn_curves():
    model = fastloc.train(SURVEY, "cascade")
    for name, axes in zip(("aps", "clusters"), draw_curves(model).axes, strict=True):
        curve, ring = (line.get_xydata().tolist() for line in axes.lines)
        assert curve == model.note["curves"][name]
        assert ring == [min(curve, key=lambda point: point[1])]
        assert ring[0][0] == model.note[name] > 1


def test_inspect_shows_the_ranking_and_saves_the_curves(tmp_path):
    fastloc.train(SURVEY, "cascade", clusters=3).save(tmp_path / "site.floc")
    status, out, _ = run("inspect", tmp_path / "site.floc", "--curves", tmp_path / "curves.svg")
    assert status == 0
    assert rank_aps(SURVEY)[0][0] in out
    assert "<svg" in (tmp_path / "curves.svg").read_text()


def test_given_counts_are_kept_and_leave_no_curves():
    model = fastloc.train(SURVEY, "cascade", aps=4, clusters=3)
    assert (model.note["aps"], model.note["clusters"]) == (4, 3)
    with pytest.raises(InputError, match="no curves"):
        draw_curves(model)


@pytest.mark.parametrize("classifier", ["c45", "naive-bayes", "mlp"])
@pytest.mark.parametrize("per_cluster", [False, True])
def test_only_the_best_aps_count(classifier, per_cluster):
    settings = {"classifier": classifier, "per_cluster": per_cluster, "aps": 6, "clusters": 4}
    model = fastloc.train(SURVEY, "cascade", **settings)
    best = [name for name, _ in rank_aps(SURVEY)[:6]]
    assert (model.locate_many(TEST).x == model.locate_many(TEST.with_aps(best)).x).all()
    assert fastloc.evaluate(model, TEST).mean < 4


@pytest.mark.parametrize("per_cluster", [False, True])
def test_more_clusters_than_points_work(per_cluster):
    model = fastloc.train(SURVEY, "cascade", aps=99, clusters=60, per_cluster=per_cluster)
    assert fastloc.evaluate(model, TEST).mean < 4


def test_more_clusters_than_different_scans_are_refused():
    survey = Survey([[-40], [-40], [-70]], zone=["a", "a", "b"])
    with pytest.raises(UnsuitableError, match="2 different scans"):
        fastloc.train(survey, "cascade", clusters=3)


def test_aps_are_ranked_by_what_they_tell():
    levels = [[-50, -40, -40, np.nan], [-50, -40, -50, np.nan]]
    levels += [[-50, np.nan, -60, np.nan], [-50, np.nan, -70, np.nan]]
    survey = Survey(levels, ["steady", "halves", "names", "silent"], zone=[*"abcd"])
    assert rank_aps(survey) == [("names", 2), ("halves", 1), ("steady", 0), ("silent", 0)]


@pytest.mark.parametrize("method", ["knn", "c45", "naive-bayes", "hybrid", "cascade"])
def test_any_method_can_keep_only_the_best_aps(method):
    model = fastloc.train(SURVEY, method, best_aps=5)
    assert list(model.aps) == choose_aps(SURVEY, 5)
    assert dict(model.note["ap_ranking"]).items() <= dict(rank_aps(SURVEY)).items()
    assert fastloc.evaluate(model, TEST).mean < 4


def test_on_public_sites_the_cascade_is_no_worse_than_c45(data):
    ratios = []
    for name in ("CETC331", "DSI1", "LIB1", "TUT1", "TUT3"):
        survey, test = (fastloc.read(data / file) for file in SITES[name])
        cascade, plain = (fastloc.train(survey, method) for method in ("cascade", "c45"))
        assert cascade.note["clusters"] > 1
        ratios.append(fastloc.evaluate(cascade, test).mean / fastloc.evaluate(plain, test).mean)
    assert np.mean(ratios) <= 1.05
