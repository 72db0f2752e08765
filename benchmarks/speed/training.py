"""Boosted C4.5's training time against scikit-learn's AdaBoost and, with --weka, against Weka."""

import argparse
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
from benchmarks.timing import DATA, OTHER_SITES, SITES, print_table, seconds, versus

FRESH_PROCESS = """
import resource, sys, time
import fastloc

survey = fastloc.read(sys.argv[1]).sample(per_point=80)
start = time.perf_counter()
fastloc.train(survey, "boosted-c45")
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


def mannheim_file(size):
    return DATA / f"mannheim/weka/train{size}.arff.gz"


def ujiindoorloc():
    survey = fastloc.read(DATA / SITES["UJIIndoorLoc"][0])
    return np.nan_to_num(survey.rss, nan=-99), survey.place_index


def gaussians():
    random = np.random.default_rng(0)
    y = random.integers(10, size=20_000)
    return random.normal(0, 0.5, (10, 20))[y] + random.normal(size=(len(y), 20)), y


def race_once(X, y, peer):
    """Return our median times on all cores and on one, and the time of the peer's single run."""

    def lap():
        models = [fastloc.BoostedC45Classifier(n_jobs=n_jobs) for n_jobs in (-1, 1)]
        return [seconds(lambda model=model: model.fit(X, y)) for model in models]

    before = [lap() for _ in range(3)]
    theirs = peer()
    return *np.median([*before, lap(), lap()], axis=0), theirs


def against_scikit_learn(name, X, y):
    ours = fastloc.BoostedC45Classifier().fit(X, y)
    n_trees = len(ours.estimators_)
    n_leaves = round(np.mean([tree.get_n_leaves() for tree in ours.estimators_]))
    tree = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=n_leaves)
    peer = AdaBoostClassifier(tree, n_estimators=n_trees, random_state=0)
    every_core, one_core, theirs = race_once(X, y, lambda: seconds(lambda: peer.fit(X, y)))
    shape = f"{len(X):,} × {X.shape[1]}, {len(ours.classes_)}"
    return name, shape, f"{n_trees} × {n_leaves:,}", *versus(every_core, one_core, theirs)


def against_weka(size):
    X, y = weka.read_mannheim(mannheim_file(size))
    ours = fastloc.BoostedC45Classifier().fit(X, y)

    def peer():
        report = weka.run(weka.ADABOOST, "-t", mannheim_file(size), "-no-cv", "-W", weka.J48)
        counts = re.findall(r"Number of Leaves\s*:\s*(\d+)", report)
        assert list(map(int, counts)) == [tree.get_n_leaves() for tree in ours.estimators_]
        return float(re.search(r"build model: ([\d.]+) seconds", report)[1])

    return size, f"{len(X):,}", *versus(*race_once(X, y, peer))


def fresh_processes():
    command = [sys.executable, "-c", FRESH_PROCESS, DATA / OTHER_SITES["Mannheim"][0]]
    with tempfile.TemporaryDirectory() as cache:
        for state in ("empty", "filled"):
            output = subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": cache})
            elapsed, kilobytes = map(float, output.split())
            yield state, f"{elapsed:.1f} s", f"{kilobytes / 1024:.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--weka",
        nargs="?",
        const=80,
        type=int,
        choices=(5, 20, 80),
        help="also time Weka, at this many scans per point and heading; 80 takes minutes",
    )
    size = parser.parse_args().weka
    # First, as a child's peak memory starts from its parent's.
    print_table(["JIT cache", "`train`, with its imports", "peak memory"], list(fresh_processes()))
    ours = [f"fastloc, {os.cpu_count()} threads", "fastloc, one thread"]
    tables = {
        "Mannheim": weka.read_mannheim(mannheim_file(80)),
        "UJIIndoorLoc": ujiindoorloc(),
        "simulated, continuous": gaussians(),
    }
    print_table(
        ["table", "rows × columns, classes", "trees × leaves", *ours, "scikit-learn"],
        [against_scikit_learn(name, *table) for name, table in tables.items()],
    )
    if size:
        print_table(["scans per point and heading", "rows", *ours, "Weka"], [against_weka(size)])


if __name__ == "__main__":
    main()
