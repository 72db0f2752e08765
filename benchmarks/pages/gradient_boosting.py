import polars as pl

from benchmarks.pages.charts import bar_figure, draw_bars
from fastloc.base.text import duration

EXPERIMENTS = {"engines": "speed.boosted:lightgbm_models"}
PATHS = {"avx512": "fastloc, AVX-512", "avx2": "fastloc, AVX2"}
CALLS = {"single_s": "One call from Python", "batch_s": "One row in a batch"}
OURS = pl.col("model_bytes").is_not_null()


def figures(data):
    rows = data["engines"].filter(pl.col("model") == "continuous, 500 trees of depth 6")
    shown = rows.filter(~OURS | pl.col("engine").is_in(PATHS))
    figure, *panels = bar_figure(12, panels=2)
    names = shown["engine"].replace(PATHS)
    for axes, (column, title) in zip(panels, CALLS.items(), strict=True):
        draw_bars(axes, names, {"": shown[column]}, duration, title)
    return {"gradient-boosting": figure}


def table(data):
    yield "times faster", "a row in a batch", "than", "one call", "than", "to compile"
    for (model,), rows in data["engines"].group_by("model", maintain_order=True):
        ours, peers, cells = rows.filter(pl.col("engine").is_in(PATHS)), rows.filter(~OURS), []
        for column in reversed(CALLS):
            best = peers.sort(column).row(0, named=True)
            cells += [
                " / ".join(f"{best[column] / time:.1f}×" for time in ours[column]),
                best["engine"],
            ]
        yield model, *cells, f"{peers['compile_s'].max() / ours['compile_s'][0]:,.0f}×"
