"""The boosted-trees paper's experiments on Mannheim."""

import argparse
import time
from functools import cache, partial

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import fastloc
from benchmarks.timing import duration, on_cpu, print_table, race, read_site
from fastloc.learn.bagging import BaggedC45Classifier
from fastloc.methods.selection import rank_aps
from fastloc.study.cost.timing import varied_requests
from fastloc.study.report.figures import STYLE, save_figure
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


@cache
def accuracy(name, size, tested_folds, without=()):
    table, points = as_table(size)
    folds = list(StratifiedKFold(10, shuffle=True, random_state=0).split(table, points))
    table = np.delete(table, list(without), axis=1)
    return 100 * cross_val_score(CLASSIFIERS[name], table, points, cv=folds[:tested_folds]).mean()


def table_1(tested_folds):
    survey, heading = sample(80), 9
    weakest = survey.aps.index(rank_aps(survey)[-1][0])
    ours = [accuracy("boosting", 80, tested_folds)] + [
        accuracy("boosting", 80, tested_folds, without)
        for without in ((weakest,), (heading,), (weakest, heading))
    ]
    names = ("all APs and heading", "one AP fewer", "no heading", "one AP fewer, no heading")
    rows = zip(names, (f"{value:.2f}" for value in ours), TABLE_1, strict=True)
    print_table(["features", "correct, %", "paper"], rows)


def table_2():
    rows = []
    for size, paper in zip(SIZES, TABLE_2, strict=True):
        (tree,) = fastloc.C45Classifier().fit(*as_table(size)).ensemble_.trees
        depth = np.zeros(len(tree.feature), int)
        for node in np.flatnonzero(tree.feature != LEAF):
            depth[tree.child[node] : tree.child[node] + 2] = depth[node] + 1
        depth = depth[tree.feature == LEAF]
        ours = depth.min(), depth.max(), round(depth.mean(), 1), len(depth)
        rows.append([size, *(f"{a:,} ({b:,})" for a, b in zip(ours, paper, strict=True))])
    print_table(["scans", "least depth", "greatest depth", "mean depth", "leaves"], rows)


def table_3(tested_folds):
    rows = [
        [size]
        + [
            f"{accuracy(name, size, tested_folds):.2f} ({TABLE_3[name][at]:.2f})"
            for name in TABLE_3
        ]
        for at, size in enumerate(SIZES)
    ]
    print_table(["scans", *TABLE_3], rows)


def plot_errors(axes, title, xlabel, reports, label=None):
    """Mean errors. A single curve also gets its 95% interval."""
    axes.plot(list(reports), [report.mean for report in reports.values()], ".-", label=label)
    if label is None:
        low, high = np.transpose([report.intervals["mean"] for report in reports.values()])
        axes.fill_between(list(reports), low, high, alpha=0.15)
    axes.set(title=title, xlabel=xlabel, ylabel="mean error (m)")


def plot_times(axes, title, xlabel, times, unit):
    axes.plot(list(times), np.array([*times.values()]) * {"s": 1, "µs": 1e6}[unit], ".-")
    axes.set(title=title, xlabel=xlabel, ylabel=unit, ylim=(0, None))


def plot_cdfs(axes, title, reports):
    for name, report in reports.items():
        axes.plot(report.cdf, range(101), label=name)
    axes.set(title=title, xlabel="error (m)", ylabel="fixes within it (%)", xlim=(0, 7))
    axes.legend()


def training_size(panels):
    """Figures 2, 5 and 6b."""
    xlabel = "scans for each point and heading"
    trained(SIZES[0], trees=2)  # compiles the trainer
    runs = {name: {size: trained(size, estimator=name) for size in SIZES} for name in ESTIMATORS}
    reports = {name: {size: score(run[size][0]) for size in SIZES} for name, run in runs.items()}
    for name in ESTIMATORS:
        plot_errors(panels["2a"], "2a. Estimators, coloured as in 2b", xlabel, reports[name], name)
    plot_cdfs(panels["2b"], "2b. Estimators", {name: reports[name][80] for name in ESTIMATORS})

    default = runs["centre-of-mass"]
    training = {size: elapsed for size, (_, elapsed) in default.items()}
    fix = fix_times({size: model for size, (model, _) in default.items()})
    plot_errors(panels["5a"], "5a. Training size", xlabel, reports["centre-of-mass"])
    plot_times(panels["5b"], "5b. CPU time of training", xlabel, training, "s")
    plot_times(panels["6b"], "6b. Time of a fix", xlabel, fix, "µs")
    rows = [
        [
            size,
            *(f"{reports[name][size].mean:.2f} m" for name in ESTIMATORS),
            duration(training[size]),
            duration(fix[size]),
        ]
        for size in SIZES
    ]
    print_table(["scans", *ESTIMATORS, "training, CPU", "a fix"], rows)


def window_size(panels):
    reports = {window: score(trained()[0], window) for window in range(1, WINDOW + 1)}
    plot_errors(panels["6a"], "6a. Window", "scans in a window", reports)
    print_table(["window", *reports], [["m", *(f"{r.mean:.2f}" for r in reports.values())]])


def tree_count(panels):
    models = {count: trained(trees=count)[0] for count in TREE_COUNTS}
    reports, fix = {count: score(model) for count, model in models.items()}, fix_times(models)
    plot_errors(panels["7a"], "7a. Trees", "trees", reports)
    plot_times(panels["7b"], "7b. Time of a fix", "trees", fix, "µs")
    rows = [[count, f"{reports[count].mean:.2f} m", duration(fix[count])] for count in models]
    print_table(["trees", "mean error", "a fix"], rows)


def baselines(panels):
    models = {method: trained(method=method)[0] for method in FIGURE_8}
    reports, fix = {name: score(model) for name, model in models.items()}, fix_times(models)
    plot_cdfs(panels["8a"], "8a. Methods", reports)
    panels["8b"].bar(list(fix), np.array([*fix.values()]) * 1e6, color=[f"C{n}" for n in range(5)])
    panels["8b"].set(title="8b. Time of a fix", ylabel="µs")
    panels["8b"].tick_params(axis="x", labelsize=7)
    rows = [
        [
            name,
            f"{report.mean:.2f} m",
            "{:.2f} to {:.2f}".format(*report.intervals["mean"]),
            f"{FIGURE_8[name][0]:.2f} m",
            duration(fix[name]),
            FIGURE_8[name][1],
        ]
        for name, report in reports.items()
    ]
    print_table(["method", "mean error", "95% interval", "paper", "a fix", "paper"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--figure", help="also save Figures 2 and 5 to 8, as SVG or PNG")
    parser.add_argument("--quick", action="store_true", help="test only one of the ten folds")
    options = parser.parse_args()
    tested_folds = 1 if options.quick else 10
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(8, 12))
        panels = figure.subplot_mosaic([[f"{number}a", f"{number}b"] for number in (2, 5, 6, 7, 8)])
        for title, experiment in {
            "Table 1": partial(table_1, tested_folds),
            "Table 2": table_2,
            "Table 3": partial(table_3, tested_folds),
            "Figures 2, 5 and 6b": partial(training_size, panels),
            "Figure 6a": partial(window_size, panels),
            "Figure 7": partial(tree_count, panels),
            "Figure 8": partial(baselines, panels),
        }.items():
            print(f"## {title}\n")
            experiment()
    if options.figure:
        save_figure(figure, options.figure)


if __name__ == "__main__":
    main()
