import polars as pl

from benchmarks.pages.charts import COLOURS, bar_figure, draw_bars

EXPERIMENTS = {
    "calibration": "reliability:calibration",
    "later": "reliability:later",
    "agreement": "reliability:agreement",
    "edges": "reliability:edges",
    "unknown-rooms": "reliability:unknown_rooms",
}
_PERCENT, _RATIO = "{:.0%}".format, "{:.2f}".format


def figures(data):
    edges = data["edges"].filter(method="auto").group_by("site").agg(pl.mean("rejected"))
    auto = data["calibration"].filter(method="auto")
    auto = auto.join(edges, "site", how="left", maintain_order="left")
    figure, *panels = bar_figure(1.3 * len(auto), panels=3)
    titles = {
        "inside_radius": "Inside the radius",
        "known": "Known",
        "rejected": "Rejected past the edge",
    }
    for axes, (column, title) in zip(panels, titles.items(), strict=True):
        series = {"auto": auto[column].fill_null(0)}
        draw_bars(axes, auto["site"], series, lambda share: _PERCENT(share) * (share > 0), title)
        axes.axvline(0.9, color=COLOURS[2], linewidth=1, alpha=0.5, zorder=0)
        axes.set_xticks([0.9], ["90%"])
        axes.set_xlim(0, 1.25)
    return {"reliability": figure}


def table(data):
    sites, later = data["calibration"], data["later"]
    methods = sites["method"].unique(maintain_order=True)
    radius, promise = (
        pl.col(name) / pl.col("error_m") for name in ("radius_m", "promised_error_m")
    )
    yield "median (worst)", *(f"`{method}`" for method in methods)
    for name, rows, value, worst, text in [
        ("true position inside `radius`", sites, "inside_radius", min, _PERCENT),
        ("the same, later or on another phone", later, "inside_radius", min, _PERCENT),
        ("mean `radius` / mean error", sites, radius, max, _RATIO),
        ("held-out error / real error", sites, promise, min, _RATIO),
        ("`known`", sites, "known", min, _PERCENT),
        ("the same, later or on another phone", later, "known", min, _PERCENT),
        ("the same, with half of the APs removed", sites, "known_with_half_the_aps", min, _PERCENT),
        ("the same, with every level 8 dB lower", sites, "known_with_a_weak_phone", min, _PERCENT),
    ]:
        columns = (rows.filter(method=method).select(value).to_series() for method in methods)
        yield name, *(f"{text(each.median())} ({text(worst(each))})" for each in columns)
    for name, rows, value in [
        ("rejected 10 m or more past the edge, mean", data["edges"], "rejected"),
        ("rejected 10 to 15 m past the edge, mean", data["edges"], "rejected_10_to_15_m"),
        ("rejected in a left-out room, mean", data["unknown-rooms"], "rejected"),
    ]:
        columns = (rows.filter(method=method)[value].drop_nulls() for method in methods)
        cells = (f"{each.mean():.1%} ({each.min():.0%})" if len(each) else "" for each in columns)
        yield name, *cells
