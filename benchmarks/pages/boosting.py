import numpy as np
from scipy.stats import gmean

from benchmarks.boosting import VARIANTS
from benchmarks.pages.charts import COLOURS, bar_figure, draw_by_method
from fastloc.base.text import byte_size, duration

EXPERIMENTS = {
    "errors": "boosting:errors",
    "settings": "boosting:settings",
    "campus": "boosting:campus",
}


def figures(data):
    figure, axes = bar_figure(len(data["errors"]))
    title = "Mean error of boosted-c45 relative to tuned k-NN (lower is better)"
    draw_by_method(axes, data["errors"], "ratio", "{:.2f}".format, title)
    axes.axvline(1, color=COLOURS[2], linewidth=1, alpha=0.5, zorder=0)
    axes.set_xticks([1], ["tuned k-NN"])
    return {"boosting": figure}


def on_unseen_sites(settings):
    """Score each site with the constants that are best on all the other sites."""
    logs = np.log(settings.pivot("constants", index="site", values="ratio").drop("site").to_numpy())
    chosen = (logs.sum(axis=0) - logs).argmin(axis=1)
    return np.exp(logs[np.arange(len(logs)), chosen].mean())


def table(data):
    def means(column, show):
        return [show(gmean(data["errors"].filter(method=name)[column])) for name in VARIANTS]

    yield "geometric mean over the sites", "default", "`augment=False`"
    yield "error relative to tuned k-NN", *means("ratio", "{:.2f}".format)
    yield (
        "the same, with constants from other sites",
        f"{on_unseen_sites(data['settings']):.2f}",
        "",
    )
    yield "a fix in a batch", *means("batch_s", duration)
    yield "size of the model", *means("model_bytes", lambda size: byte_size(round(size)))
    yield "training, in CPU time", *means("training_s", duration)
