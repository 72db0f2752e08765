import polars as pl

from benchmarks.pages.charts import COLOURS, bar_figure, draw_bars

EXPERIMENTS = {
    "changed-aps": "upkeep:changed_aps",
    "ageing": "upkeep:ageing",
    "devices": "upkeep:devices",
    "checks": "upkeep:checks",
    "limits": "upkeep_limits:limits",
}


def figures(data):
    sites = data["changed-aps"]
    changed, *panels = bar_figure(2 * len(sites), panels=2)
    titles = {"renamed": "60% of the APs renamed", "replaced": "30% vanished and 30% new"}
    for axes, (case, title) in zip(panels, titles.items(), strict=True):
        columns = {"refreshed": f"{case}_refreshed_error_m", "stale": f"{case}_error_m"}
        series = {name: sites[key] / sites["unchanged_error_m"] for name, key in columns.items()}
        draw_bars(axes, sites["site"], series, "{:.2f}×".format, title)
    changed.suptitle("Mean error, relative to the unchanged site")

    ageing, *panels = bar_figure(14, panels=2, share=None)
    for axes, ((site,), rows) in zip(
        panels, data["ageing"].group_by("site", maintain_order=True), strict=True
    ):
        for name, colour in zip(("refreshed", "stale"), COLOURS, strict=False):
            axes.plot(rows["when"], rows[f"{name}_error_m"], "o-", color=colour, label=name)
        axes.set(title=site, ylabel="mean error (m)", ylim=(0, 1.1 * rows["stale_error_m"].max()))
        axes.tick_params("x", labelrotation=90 * (site == "uminho"))
    axes.set_xlabel("month")
    axes.legend(loc="lower right")
    return {"upkeep": changed, "upkeep-ageing": ageing}


def table(data):
    def won_back(case):
        stale = pl.col(f"{case}_error_m")
        return (stale - pl.col(f"{case}_refreshed_error_m")) / (stale - pl.col("unchanged_error_m"))

    def change(case):
        return pl.col(f"{case}_refreshed_error_m") / pl.col(f"{case}_error_m") - 1

    yield "over all sites", "lowest", "median", "highest"
    figures = {
        "lost accuracy won back, renamed APs": won_back("renamed"),
        "lost accuracy won back, vanished and new APs": won_back("replaced"),
        "inside `radius` after a refresh, renamed APs": pl.col("renamed_refreshed_inside_radius"),
        "the same, vanished and new APs": pl.col("replaced_refreshed_inside_radius"),
        "change in error from refreshing an untouched site": change("unchanged"),
        "change in error, renamed APs and scans from one end": change("wing"),
    }
    for name, figure in figures.items():
        values = data["changed-aps"].select(figure).to_series()
        yield name, *(f"{value:.0%}" for value in (values.min(), values.median(), values.max()))
