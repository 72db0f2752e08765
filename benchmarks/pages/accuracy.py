from scipy.stats import gmean

from benchmarks.pages.charts import COLOURS, bar_figure, draw_by_method

EXPERIMENTS = {
    "errors": "accuracy:errors",
    "left-out": "left_out:errors",
    "swapped": "accuracy:swapped",
    "mannheim": "accuracy:mannheim",
    "rooms": "accuracy:rooms",
}
CONDITIONS = {
    "ratio": "the test scans as they are",
    "ratio_aps_lost": "a quarter of the APs removed",
    "ratio_weaker": "all RSSI 8 dB weaker",
}


def figures(data):
    figure, axes = bar_figure(len(data["errors"]))
    title = "Mean error relative to tuned k-NN (lower is better)"
    draw_by_method(axes, data["errors"], "ratio", "{:.2f}".format, title)
    axes.axvline(1, color=COLOURS[2], linewidth=1, alpha=0.5, zorder=0)
    axes.set_xticks([1], ["tuned k-NN"])
    return {"accuracy": figure}


def table(data):
    def means(frame, column):
        return [f"{gmean(frame.filter(method=name)[column]):.2f}" for name in ("auto", "forest")]

    yield "error relative to tuned k-NN", "`auto`", "`forest`"
    for column, condition in CONDITIONS.items():
        yield condition, *means(data["errors"], column)
    yield "training and test sets swapped", *means(data["swapped"], "ratio")
