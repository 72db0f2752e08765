from scipy.stats import gmean

from benchmarks.accuracy import METHODS, MODELS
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
    errors = data["errors"].filter(data["errors"]["method"].is_in(METHODS))
    figure, axes = bar_figure(len(errors))
    title = "Mean error relative to tuned k-NN (lower is better)"
    draw_by_method(axes, errors, "ratio", "{:.2f}".format, title)
    axes.axvline(1, color=COLOURS[2], linewidth=1, alpha=0.5, zorder=0)
    axes.set_xticks([1], ["tuned k-NN"])
    return {"accuracy": figure}


def table(data):
    frames = [data["left-out"], *(data["errors"].filter(method=name) for name in MODELS)]
    names = "`auto`, constants from other sites", "`auto`", "`max_kb=128`", "`forest`"
    yield "error relative to tuned k-NN", *names
    for column, condition in CONDITIONS.items():
        yield condition, *(f"{gmean(frame[column]):.2f}" for frame in frames)
    yield "the worst site", *(f"{frame['ratio'].max():.2f}" for frame in frames)
    yield "training and test sets swapped", "", f"{gmean(data['swapped']['ratio']):.2f}", "", ""
