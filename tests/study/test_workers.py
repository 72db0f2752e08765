import os
import runpy
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from distributed import LocalCluster

import fastloc
from fastloc.study import comparison, workers
from fastloc.study.cost import machine

SITES = {
    "flat": fastloc.simulate(24, 4, rooms=3, per_point=4).survey,
    "office": fastloc.simulate(30, 6, per_point=4, test_points=5),
}
SWEEP = {"methods": ["knn", "radar"], "seed": [0, 1], "seconds": 0.001}


def results(study):
    return [(row.site, row.seed, row.method, row.accuracy, row.cost.cpu) for row in study]


@pytest.fixture(scope="module")
def expected():
    return results(fastloc.compare(SITES, **SWEEP))


@pytest.fixture(scope="module")
def cluster():
    """Two threads in one worker, which timed runs must not use at once."""
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=2, **options) as cluster:
        yield cluster.scheduler_address


def test_processes_give_the_same_rows(expected):
    assert len(expected) == 8
    assert results(fastloc.compare(SITES, **SWEEP, jobs=2)) == expected


def test_a_dask_cluster_gives_the_same_rows(expected, cluster):
    assert results(fastloc.compare(SITES, **SWEEP, scheduler=cluster)) == expected


def test_a_users_module_is_sent_to_the_cluster_again_after_an_edit(cluster, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    survey, test = SITES["office"]
    for x in 1, 1000:
        (tmp_path / "fastloc_test_fixed.py").write_text(
            f"class Fixed:\n def fit(self, survey): pass\n def locate(self, scan): return {x}, 0"
        )
        options = {"seconds": 0.001, "scheduler": cluster}
        row = fastloc.compare(survey, test, "fastloc_test_fixed:Fixed", **options).rows[0]
        del sys.modules["fastloc_test_fixed"]
        assert row.accuracy.mean == pytest.approx(np.hypot(*(test.position - [x, 0]).T).mean())


def test_the_dask_example_scores_a_partitioned_log(cluster, tmp_path):
    survey, test = SITES["office"]
    model = fastloc.train(survey, "knn")
    model.save(tmp_path / "site.floc")
    respelled = [name.replace(":", "-") for name in test.aps]
    log = pl.DataFrame(test.rss, schema=respelled).with_row_index("scan")
    log.to_pandas().assign(day=np.arange(50) // 20).to_parquet(
        tmp_path / "log", partition_cols=["day"]
    )

    example = runpy.run_path(Path(__file__).parents[2] / "examples" / "score_with_dask.py")
    example["score"](tmp_path / "site.floc", tmp_path / "log", tmp_path / "fixes", cluster)
    fixes = pl.read_parquet(tmp_path / "fixes").sort("scan")
    np.testing.assert_array_equal(fixes["x"], model.locate_many(test).x)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux pins a process to a core")
def test_runs_at_the_same_time_never_share_a_core():
    def stay():
        start = time.monotonic()
        time.sleep(0.05)
        return os.sched_getaffinity(0), start, time.monotonic()

    with workers.workers(2, None) as pool:
        runs = [run for _, run in pool.run(dict.fromkeys(range(6), stay), "")]
    assert {len(cores) for cores, _, _ in runs} == {1}
    for one, other in combinations(runs, 2):
        assert one[0] != other[0] or one[2] <= other[1] or other[2] <= one[1]


def test_threads_of_one_worker_take_turns():
    def stay(_):
        with machine.exclusive_core():
            return time.monotonic(), time.sleep(0.02), time.monotonic()

    with ThreadPoolExecutor(3) as threads:
        runs = sorted(threads.map(stay, range(3)))
    assert all(earlier[2] <= later[0] for earlier, later in pairwise(runs))


def test_an_interrupted_sweep_does_only_what_is_left(expected, tmp_path, monkeypatch):
    trained, train_and_score = [], comparison.train_and_score

    def interrupt_the_fourth(problem, method, chips):
        trained.append(method.name)
        if len(trained) == 4:
            raise KeyboardInterrupt
        return train_and_score(problem, method, chips)

    monkeypatch.setattr(comparison, "train_and_score", interrupt_the_fourth)
    with pytest.raises(KeyboardInterrupt):
        fastloc.compare(SITES, **SWEEP, resume=tmp_path)
    finished = fastloc.compare(SITES, **SWEEP, resume=tmp_path)
    assert (results(finished), len(trained)) == (expected, 4 + 5)
    assert fastloc.compare(SITES, **SWEEP, resume=tmp_path).to_json() == finished.to_json()
    assert len(trained) == 9

    next(tmp_path.iterdir()).write_text('{"site": ')
    assert results(fastloc.compare(SITES, **SWEEP, resume=tmp_path)) == expected
    assert len(trained) == 10


def test_other_data_or_settings_are_not_taken_from_a_checkpoint(tmp_path):
    survey, test = SITES["office"]
    means = {
        fastloc.compare(scans, test, {"m": ("knn", {"k": k})}, seconds=0.001, resume=tmp_path)
        .rows[0]
        .accuracy.mean
        for scans, k in [(survey, 1), (survey, 3), (survey.replace(rss=survey.rss - 9), 3)]
    }
    assert len(means) == 3


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.1)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(fastloc.InputError, match=address):
            fastloc.compare(SITES, **SWEEP, scheduler=address)
