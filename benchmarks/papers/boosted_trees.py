"""The boosted-trees paper's experiments on Mannheim."""

import time
from functools import cache, partial

import numpy as np
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import fastloc
from benchmarks.sites import read_site
from benchmarks.timing import on_cpu, race
from fastloc.learn.bagging import BaggedC45Classifier
from fastloc.methods.selection import rank_aps
from fastloc.study.cost.timing import varied_requests
from fastloc.survey.places import HEADING_STEP, heading_sector
from fastloc.trees.nodes import LEAF

SIZES = (5, 10, 15, 20, 40, 60, 80)  # scans for each point and heading
TREE_COUNTS = (1, 2, 3, 5, 10, 20, 30)
WINDOW = 10
ESTIMATORS = ("nearest-orientation", "centre-of-mass", "nearest-vertices")

# As the paper gives them.
TABLE_1 = (71.99, 71.39, 49.16, 48.09)
TABLE_2 = (
    (6, 21, 13, 2171),
    (6, 24, 14, 3908),
    (6, 25, 14, 5420),
    (7, 25, 15, 6812),
    (7, 25, 16, 11_317),
    (6, 28, 16, 15_398),
    (7, 27, 16, 19_105),
)
TABLE_3 = {
    "1-NN": (23.68, 33.22, 39.25, 43.42, 53.20, 57.84, 60.73),
    "C4.5": (17.06, 27.43, 32.99, 38.01, 49.37, 54.71, 57.29),
    "bagging": (24.81, 37.93, 45.96, 51.92, 61.32, 65.66, 68.11),
    "boosting": (26.98, 41.36, 49.82, 55.04, 65.63, 69.77, 71.99),
}
FIGURE_8 = {
    "boosted-c45": (2.21, "21 µs"),
    "radar": (2.25, "over 21 ms"),
    "rice": (2.42, "over 21 ms"),
    "horus": (2.50, "2.2 ms"),
    "compass": (2.52, "over 21 ms"),
}
CLASSIFIERS = {
    "1-NN": make_pipeline(MinMaxScaler(), KNeighborsClassifier(1)),
    "C4.5": fastloc.C45Classifier(),
    "bagging": BaggedC45Classifier(),
    "boosting": fastloc.BoostedC45Classifier(),
}


@cache
def traces():
    """The offline and online traces, over the nine APs that are heard most."""
    offline, online = read_site("Mannheim")
    most_heard = np.sort(np.argsort(-np.bincount(offline.readings.columns))[:9])
    nine = [offline.aps[ap] for ap in most_heard]
    return offline.with_aps(nine), online.with_aps(nine)


@cache
def sample(size):
    return traces()[0].sample(size)


@cache
def trained(size=80, method="boosted-c45", **settings):
    """A model, and the CPU seconds that it took to train."""
    settings |= {"augment": False} if method == "boosted-c45" else {}
    survey, start = sample(size), time.process_time()
    return fastloc.train(survey, method, **settings), time.process_time() - start


def score(model, window=WINDOW):
    return fastloc.evaluate(model, traces()[1], window)


def fix_times(models):
    """Seconds for one `locate` call on a window of dicts."""
    requests = varied_requests(traces()[1], WINDOW)

    def locate_all(model):
        for scans, heading in requests:
            model.locate(scans, heading)

    return race({key: (on_cpu(partial(locate_all, m)), len(requests)) for key, m in models.items()})


def as_table(size):
    survey = sample(size)
    heading = heading_sector(survey.heading) * HEADING_STEP
    return np.column_stack([survey.readings.to_dense(-99), heading]), survey.place_index


def percent_right(name, size, without=()):
    table, points = as_table(size)
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    table = np.delete(table, list(without), axis=1)
    return 100 * cross_val_score(CLASSIFIERS[name], table, points, cv=folds).mean()


def errors_of(model, window=WINDOW):
    """The mean error, and its 95% interval."""
    report = score(model, window)
    low, high = report.intervals["mean"]
    return {"error_m": report.mean, "low_m": low, "high_m": high}


def features():
    """Table 1."""
    survey, heading = sample(80), 9
    weakest = survey.aps.index(rank_aps(survey)[-1][0])
    dropped = {
        "all APs and heading": (),
        "one AP fewer": (weakest,),
        "no heading": (heading,),
        "one AP fewer, no heading": (weakest, heading),
    }
    for (name, without), paper in zip(dropped.items(), TABLE_1, strict=True):
        ours = percent_right("boosting", 80, without)
        yield {"features": name, "percent_right": ours, "paper_percent_right": paper}


def tree_shapes():
    """Table 2."""
    names = "min_depth", "max_depth", "mean_depth", "leaves"
    for size, paper in zip(SIZES, TABLE_2, strict=True):
        (tree,) = fastloc.C45Classifier().fit(*as_table(size)).ensemble_.trees
        depth = np.zeros(len(tree.feature), int)
        for node in np.flatnonzero(tree.feature != LEAF):
            depth[tree.child[node] : tree.child[node] + 2] = depth[node] + 1
        depth = depth[tree.feature == LEAF]
        ours = depth.min(), depth.max(), depth.mean(), len(depth)
        columns = *names, *(f"paper_{name}" for name in names)
        yield {"per_point": size} | dict(zip(columns, ours + paper, strict=True))


def classifiers(names=TABLE_3):
    """Table 3."""
    for name in names:
        for size, paper in zip(SIZES, TABLE_3[name], strict=True):
            row = {"classifier": name, "per_point": size}
            yield row | {"percent_right": percent_right(name, size), "paper_percent_right": paper}


def training_sizes(estimators=ESTIMATORS):
    """Figures 2a, 5 and 6b."""
    trained(SIZES[0], trees=2)  # compiles the trainer
    for estimator in estimators:
        runs = {size: trained(size, estimator=estimator) for size in SIZES}
        times = fix_times({size: model for size, (model, _) in runs.items()})
        for size, (model, cpu_time) in runs.items():
            row = {"estimator": estimator, "per_point": size} | errors_of(model)
            yield row | {"train_cpu_s": cpu_time, "fix_s": times[size]}


def windows():
    """Figure 6a."""
    for window in range(1, WINDOW + 1):
        yield {"window": window} | errors_of(trained()[0], window)


def tree_counts():
    """Figure 7."""
    models = {count: trained(trees=count)[0] for count in TREE_COUNTS}
    for count, seconds in fix_times(models).items():
        yield {"trees": count} | errors_of(models[count]) | {"fix_s": seconds}


def baselines():
    """Figure 8."""
    models = {method: trained(method=method)[0] for method in FIGURE_8}
    for method, seconds in fix_times(models).items():
        paper = dict(zip(("paper_error_m", "paper_time"), FIGURE_8[method], strict=True))
        yield {"method": method} | errors_of(models[method]) | {"fix_s": seconds} | paper


def error_cdfs():
    """Figures 2b and 8a."""
    models = {name: trained(estimator=name)[0] for name in ESTIMATORS}
    models |= {method: trained(method=method)[0] for method in FIGURE_8}
    cdfs = {name: score(model).cdf for name, model in models.items()}
    for percentile in range(101):
        yield {"percentile": percentile} | {name: cdf[percentile] for name, cdf in cdfs.items()}
