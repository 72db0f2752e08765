from benchmarks.pages.charts import bar_figure, draw_bars
from fastloc.base.text import byte_size

EXPERIMENTS = {
    "zone-models": "papers.hybrid:zone_models",
    "ensemble-sizes": "papers.hybrid:ensemble_sizes",
    "regressors": "papers.hybrid:regressors",
    "hybrids": "papers.hybrid:hybrids",
}


def figures(data):
    figure, *panels = bar_figure(8, panels=2)
    for axes, rows in zip(panels, data["zone-models"].partition_by("site"), strict=True):
        title = f"Wrong zones on {rows['site'][0]}"
        draw_bars(axes, rows["model"], {"": 1 - rows["zone_hit_rate"]}, "{:.1%}".format, title)
    return {"hybrid-zones": figure}


def table(data):
    yield "hybrid", "right zone", "error in fine zones", "error of one regressor", "model"
    for row in data["hybrids"].iter_rows(named=True):
        errors = (f"{row[column]:.2f} m" for column in ("error_m", "one_regressor_error_m"))
        yield row["hybrid"], f"{row['zone_hit_rate']:.1%}", *errors, byte_size(row["model_bytes"])
