from matplotlib.figure import Figure

from benchmarks.pages.charts import bar_figure, draw_bars
from fastloc.base.text import duration

EXPERIMENTS = {
    "features": "papers.boosted_trees:features",
    "tree-shapes": "papers.boosted_trees:tree_shapes",
    "classifiers": "papers.boosted_trees:classifiers",
    "training-sizes": "papers.boosted_trees:training_sizes",
    "windows": "papers.boosted_trees:windows",
    "tree-counts": "papers.boosted_trees:tree_counts",
    "baselines": "papers.boosted_trees:baselines",
    "error-cdfs": "papers.boosted_trees:error_cdfs",
}
X_LABELS = {
    "per_point": "scans for each point and heading",
    "window": "scans in a window",
    "trees": "trees",
}


def figures(data):
    rows = data["baselines"]
    summary, axes = bar_figure(2 * len(rows))
    series = {"fastloc": rows["error_m"], "the paper": rows["paper_error_m"]}
    draw_bars(axes, rows["method"], series, "{:.2f} m".format, "Mean error on Mannheim")
    return {"boosted-trees": summary, "boosted-trees-panels": paper_panels(data)}


def paper_panels(data):
    figure = Figure((7.5, 11))
    panels = figure.subplot_mosaic([[f"{number}a", f"{number}b"] for number in (2, 5, 6, 7, 8)])
    estimators = data["training-sizes"].partition_by("estimator", as_dict=True)
    default, baselines = estimators["centre-of-mass",], data["baselines"]

    for rows in estimators.values():
        plot_errors(
            panels["2a"], "2a. Estimators, coloured as in 2b", rows, "per_point", band=False
        )
    plot_cdfs(panels["2b"], "2b. Estimators", data["error-cdfs"], [name for (name,) in estimators])
    plot_errors(panels["5a"], "5a. Training size", default, "per_point")
    plot_times(panels["5b"], "5b. CPU time of training", default, "per_point", "train_cpu_s", "s")
    plot_errors(panels["6a"], "6a. Window", data["windows"], "window")
    plot_times(panels["6b"], "6b. Time of a fix", default, "per_point", "fix_s", "µs")
    plot_errors(panels["7a"], "7a. Trees", data["tree-counts"], "trees")
    plot_times(panels["7b"], "7b. Time of a fix", data["tree-counts"], "trees", "fix_s", "µs")
    plot_cdfs(panels["8a"], "8a. Methods", data["error-cdfs"], baselines["method"])
    draw_bars(
        panels["8b"], baselines["method"], {"": baselines["fix_s"]}, duration, "8b. Time of a fix"
    )
    return figure


def plot_errors(axes, title, rows, x, band=True):
    axes.plot(rows[x], rows["error_m"], ".-")
    if band:
        axes.fill_between(rows[x], rows["low_m"], rows["high_m"], alpha=0.15)
    axes.set(title=title, xlabel=X_LABELS[x], ylabel="mean error (m)")


def plot_times(axes, title, rows, x, column, unit):
    axes.plot(rows[x], rows[column] * {"s": 1, "µs": 1e6}[unit], ".-")
    axes.set(title=title, xlabel=X_LABELS[x], ylabel=unit, ylim=(0, None))


def plot_cdfs(axes, title, cdfs, names):
    for name in names:
        axes.plot(cdfs[name], cdfs["percentile"], label=name)
    axes.set(title=title, xlabel="error (m)", ylabel="fixes within this error (%)", xlim=(0, 7))
    axes.legend()


def table(data):
    yield "method", "95% interval of the error", "one fix", "one fix in the paper"
    for row in data["baselines"].iter_rows(named=True):
        interval = f"{row['low_m']:.2f} to {row['high_m']:.2f} m"
        yield f"`{row['method']}`", interval, duration(row["fix_s"]), row["paper_time"]
