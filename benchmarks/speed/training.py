"""Boosted C4.5's training time against scikit-learn's AdaBoost and against Weka."""

import os
import re
import subprocess
import sys
import tempfile

import numpy as np
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

import fastloc
from benchmarks.peers import weka
from benchmarks.sites import DATA, SITES, read_site
from benchmarks.timing import seconds

FRESH_PROCESS = """
import resource, sys, time
import fastloc

survey = fastloc.read(sys.argv[1]).sample(per_point=80)
start = time.perf_counter()
fastloc.train(survey, "boosted-c45", augment=False)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def mannheim_file(size):
    return DATA / f"mannheim/weka/train{size}.arff.gz"


def ujiindoorloc():
    survey = read_site("UJIIndoorLoc")[0]
    return np.nan_to_num(survey.rss, nan=-99), survey.place_index


def gaussians():
    random = np.random.default_rng(0)
    y = random.integers(10, size=20_000)
    return random.normal(0, 0.5, (10, 20))[y] + random.normal(size=(len(y), 20)), y


TABLES = {
    "Mannheim": lambda: weka.read_mannheim(mannheim_file(80)),
    "UJIIndoorLoc": ujiindoorloc,
    "simulated": gaussians,
}


def race_once(X, y, peer):
    """Return our median times on all cores and on one, and the time of the peer's single run."""

    def lap():
        models = [fastloc.BoostedC45Classifier(n_jobs=n_jobs) for n_jobs in (-1, 1)]
        return [seconds(lambda model=model: model.fit(X, y)) for model in models]

    before = [lap() for _ in range(3)]
    theirs = peer()
    all_cores, one_core = np.median([*before, lap(), lap()], axis=0)
    return {"all_cores_s": all_cores, "one_core_s": one_core, "peer_s": theirs}


def race_adaboost(X, y):
    ours = fastloc.BoostedC45Classifier().fit(X, y)
    n_trees = len(ours.estimators_)
    n_leaves = round(np.mean([tree.get_n_leaves() for tree in ours.estimators_]))
    tree = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=n_leaves)
    peer = AdaBoostClassifier(tree, n_estimators=n_trees, random_state=0)
    shape = {"rows": len(X), "columns": X.shape[1], "classes": len(ours.classes_)}
    times = race_once(X, y, lambda: seconds(lambda: peer.fit(X, y)))
    return shape | {"trees": n_trees, "leaves": n_leaves} | times


def against_scikit_learn(tables=TABLES):
    for name in tables:
        yield {"table": name} | race_adaboost(*TABLES[name]())


def race_weka(size):
    X, y = weka.read_mannheim(mannheim_file(size))
    ours = fastloc.BoostedC45Classifier().fit(X, y)

    def peer():
        report = weka.run(weka.ADABOOST, "-t", mannheim_file(size), "-no-cv", "-W", weka.J48)
        counts = re.findall(r"Number of Leaves\s*:\s*(\d+)", report)
        assert list(map(int, counts)) == [tree.get_n_leaves() for tree in ours.estimators_]
        return float(re.search(r"build model: ([\d.]+) seconds", report)[1])

    return {"per_point": size, "rows": len(X)} | race_once(X, y, peer)


def against_weka(sizes=(20,)):
    """The sizes are 5, 20 or 80 scans for each point and heading. Weka needs over 700 s for 80."""
    return map(race_weka, sizes)


def fresh_processes():
    command = [sys.executable, "-c", FRESH_PROCESS, DATA / SITES["Mannheim"][0]]
    with tempfile.TemporaryDirectory() as cache:
        for state in ("empty", "filled"):
            settings = {"NUMBA_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""}
            output = subprocess.check_output(command, env=os.environ | settings)
            elapsed, peak = output.split()
            yield {"jit_cache": state, "train_s": float(elapsed), "memory_bytes": int(peak) << 10}
