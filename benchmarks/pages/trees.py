from benchmarks.pages.charts import bar_figure, draw_bars
from fastloc.base.text import duration

EXPERIMENTS = {
    "engines": "speed.engine:boosted_trees",
    "random-forests": "speed.onnx_runtime:random_forests",
    "training": "speed.training:against_scikit_learn",
    "weka": "speed.training:against_weka",
    "first-training": "speed.training:fresh_processes",
}
PEERS = 2  # the last rows of engines.csv
CALLS = {"single_s": "One call from Python", "batch_s": "One row in a batch"}


def figures(data):
    shown = data["engines"][[0, *range(-PEERS, 0)]]
    figure, *panels = bar_figure(4, panels=2)
    for axes, (column, title) in zip(panels, CALLS.items(), strict=True):
        draw_bars(axes, ["fastloc", *shown["engine"][1:]], {"": shown[column]}, duration, title)
    return {"trees": figure}


def table(data):
    ours, peers = data["engines"][:-PEERS], data["engines"][-PEERS:]
    single, batch = peers["single_s"].min(), peers["batch_s"].min()
    yield "faster than the best peer", "`predict_one`", "`predict`", "`locate`, a whole fix"
    for row in ours.drop_nulls("whole_fix_s").iter_rows(named=True):
        ratios = single / row["single_s"], batch / row["batch_s"], single / row["whole_fix_s"]
        yield row["engine"], *(f"{ratio:.1f}×" for ratio in ratios)
