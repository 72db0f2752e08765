from benchmarks.pages.charts import bar_figure, draw_bars

EXPERIMENTS = {
    "errors": "papers.cascade:errors",
    "exact-points": "papers.cascade:exact_points",
    "ap-selection": "papers.cascade:ap_selection",
}
VARIANTS = {"filter_only_m": "AP selection", "cascade_m": "cascade", "per_cluster_m": "per cluster"}


def figures(data):
    figure, *panels = bar_figure(16, panels=2)
    for axes, classifier in zip(panels, ("c45", "naive-bayes"), strict=True):
        rows = data["errors"].filter(classifier=classifier)
        series = {"cascade": rows["cascade_m"], "classifier alone": rows["alone_m"]}
        draw_bars(axes, rows["site"], series, "{:.1f} m".format, f"Mean error with {classifier}")
    rows = data["ap-selection"].filter(aps=50)
    selection, axes = bar_figure(3 * len(rows))
    series = {
        "best_aps": rows["best_aps_m"],
        "random": rows["random_m"],
        "information gain": rows["information_gain_m"],
    }
    draw_bars(axes, rows["site"], series, "{:.1f} m".format, "Mean error of k-NN with 50 APs")
    return {"filter-cascade": figure, "ap-selection": selection}


def table(data):
    yield "error relative to the classifier alone", *VARIANTS.values()
    for rows in data["errors"].partition_by("classifier"):
        ratios = ((rows[column] / rows["alone_m"]).mean() for column in VARIANTS)
        yield f"`{rows['classifier'][0]}`", *(f"{ratio:.2f}" for ratio in ratios)
