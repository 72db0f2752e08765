from scipy.stats import gmean

from benchmarks.pages.charts import bar_figure, draw_bars
from fastloc.base.text import byte_size, duration

EXPERIMENTS = {
    "sites": "speed.against_release:every_site",
    "budgets": "speed.default_method:budgets",
    "training": "speed.default_method:training",
    "knn": "speed.radio_maps:knn",
    "radio-maps": "speed.radio_maps:mannheim",
    "mlp": "speed.onnx_runtime:mlps",
    "methods": "speed.everything:methods",
    "commands": "speed.everything:commands",
    "features": "speed.everything:features",
    "process": "speed.process:whole_process",
    "first-training": "speed.process:first_training",
    "start-up": "speed.command_line:start_up",
}
MEASURES = {
    "batch_s": "a fix in a batch",
    "dict_s": "one call from a dict",
    "dict_cold_s": "from a dict, with cold caches",
    "c_s": "one call from C",
    "c_cold_s": "from C, with cold caches",
    "train_s": "training",
    "model_bytes": "size of the model",
}


def figures(data):
    sites = data["sites"].sort("aps", maintain_order=True)
    figure, *panels = bar_figure(2 * len(sites), panels=2)
    for axes, column, text in zip(
        panels, ("batch_s", "model_bytes"), (duration, byte_size), strict=True
    ):
        series = {"this version": sites[column], "1.0.0": sites[f"release_{column}"]}
        draw_bars(axes, sites["site"], series, text, f"{MEASURES[column].capitalize()} (log scale)")
        axes.set_xscale("log")
        axes.set_xticks([], minor=True)
        axes.set_xticks([])
    return {"speed": figure}


def table(data):
    yield "`auto`", "geometric mean", "gain over 1.0.0", "on the worst site"
    for column, name in MEASURES.items():
        sites = data["sites"].filter(data["sites"]["site"] != "campus").drop_nulls(column)
        gains = sites[f"release_{column}"] / sites[column]
        typical = gmean(sites[column])
        text = byte_size(round(typical)) if column == "model_bytes" else duration(typical)
        yield name, text, f"{gmean(gains):.1f}×", f"{gains.min():.1f}×"
