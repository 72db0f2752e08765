"""The same answers as Weka's J48 and AdaBoostM1(J48), on random tables of whole numbers."""

import os
import re

import numpy as np
import pytest

from benchmarks.peers import weka
from fastloc.learn.boosting import BoostedC45Classifier
from fastloc.learn.c45 import C45Classifier
from tests.export.tools import missing, require

QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
N_TABLES = int(os.environ.get("FASTLOC_WEKA_TABLES", "10"))


@pytest.fixture
def run_weka(tmp_path):
    if not weka.JAR.exists():
        missing("Weka is not installed")
    require("java")

    def run(model, X, y, weights, probes=None):
        """Weka's report on the model's twin, or its answers for the probes."""
        shape = (y.max() + 1, model.categorical_features)
        weka.write_arff(tmp_path / "train.arff", X, y, *shape, weights)
        files = ["-t", tmp_path / "train.arff", "-no-cv"]
        if probes is not None:
            ones = np.ones(len(probes))
            weka.write_arff(tmp_path / "probes.arff", probes, 0 * ones, *shape, ones)
            files += ["-T", tmp_path / "probes.arff", "-p", 0, "-distribution"]
        options = ["-M", model.min_samples_leaf]
        options += ["-C", model.confidence] if model.prune else ["-U"]
        if isinstance(model, C45Classifier):
            return weka.run(weka.J48, *files, *options, java=QUICK_START)
        return weka.run(weka.ADABOOST, *files, "-W", weka.J48, "--", *options, java=QUICK_START)

    return run


def random_problem(seed):
    """Dense, sparse, repeated and nominal columns; noisy classes; unit, whole or uneven weights."""
    random = np.random.default_rng(seed)
    height = int(random.choice([12, 40, 150, 600, 1500]))
    columns, categories = [], {}
    for index in range(random.integers(1, 9)):
        span = int(random.choice([2, 3, 7, 20, 60]))
        column = random.integers(0, span, height)
        match random.integers(6):
            case 0 | 1:
                categories[index] = span + int(random.integers(3))
            case 2:
                column[random.random(height) < 0.7] = random.integers(span)
            case 3:
                column = column * 50 + random.integers(-400, 0, height)
            case 4 if columns:
                column = -columns[-1]
        columns.append(column)
    X = np.column_stack(columns)
    score = np.sin(X / (X.std(axis=0) + 1) * 2 + random.normal(size=X.shape[1])).sum(axis=1)
    score += random.normal(size=height) * random.choice([0.02, 0.2, 0.7])
    levels = score.argsort().argsort() * random.choice([2, 3, 5, 12]) // height
    y = np.unique(levels, return_inverse=True)[1]
    weights = [np.ones(height), random.integers(1, 6, height), random.lognormal(0, 1.5, height)]
    settings = {
        "categorical_features": categories,
        "confidence": random.choice([0.25, 0.25, 0.0625, 0.5]),
        "min_samples_leaf": random.choice([2, 2, 2, 1, 5, 30]),
        "prune": random.random() < 0.85,
    }
    unseen = random.permuted(X, axis=0) + random.integers(2, size=X.shape)
    for index, count in categories.items():
        unseen[:, index] = random.integers(count, size=height)
    return settings, X, y, weights[seed % 3], np.r_[X, unseen]


@pytest.mark.parametrize("learner", [C45Classifier, BoostedC45Classifier])
@pytest.mark.parametrize("seed", range(N_TABLES))
def test_every_row_gets_wekas_answer(run_weka, learner, seed):
    settings, X, y, weights, probes = random_problem(seed)
    model = learner(**settings).fit(X, y, weights)
    report = run_weka(model, X, y, weights, probes)
    labels, shares = zip(*re.findall(r"1:0 +\d+:(\d+) +\+? +(\S+)", report), strict=True)
    assert model.predict(probes).tolist() == list(map(int, labels))
    shares = np.loadtxt([line.replace("*", "") for line in shares], delimiter=",")
    np.testing.assert_allclose(model.predict_proba(probes), shares, atol=5.1e-4)


@pytest.mark.parametrize("seed", range(N_TABLES // 3))
def test_leaves_are_counted_as_weka_counts(run_weka, seed):
    settings, X, y, weights, _ = random_problem(seed)
    model = BoostedC45Classifier(**settings).fit(X, y, weights)
    counts = re.findall(r"Number of Leaves\s*:\s*(\d+)", run_weka(model, X, y, weights))
    assert [tree.get_n_leaves() for tree in model.estimators_] == list(map(int, counts))


def test_mannheim_gives_wekas_recorded_figures(data):
    X, y = weka.read_mannheim(data / "mannheim/weka/train80.arff.gz")
    model = BoostedC45Classifier().fit(X, y)
    leaves = [19262, 16294, 21145, 16820, 17072, 19955, 17685, 17310, 19341, 18468]
    assert [tree.get_n_leaves() for tree in model.estimators_] == leaves
    holdout = weka.read_mannheim(data / "mannheim/weka/holdout.arff.gz")
    assert model.score(*holdout) == pytest.approx(0.7270, abs=5e-5)
