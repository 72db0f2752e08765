import polars as pl

from benchmarks.pages.charts import bar_figure, draw_bars

EXPERIMENTS = {"walks": "tracking:walks", "rooms": "tracking:rooms", "cost": "tracking:cost"}
SHOWN = ["auto", "forest", "boosted-c45", "random-forest", "knn", "radar", "horus"]


def figures(data):
    shown = data["walks"].filter(pl.col("method").is_in(SHOWN))
    figure, *panels = bar_figure(3 * len(SHOWN), panels=2)
    for axes, walks in zip(panels, shown.partition_by("site"), strict=True):
        series = {name: walks[f"{name}_m"] for name in ("tracked", "untracked", "smoothed")}
        title = f"Mean error on {walks['site'][0]} ({walks['scans'][0]} scans)"
        draw_bars(axes, walks["method"], series, "{:.1f} m".format, title)
    return {"tracking": figure}


def table(data):
    yield "`auto` in rooms", "fixes", "false switches an hour", "delay of a true one", "right room"
    for row in data["rooms"].filter(method="auto").iter_rows(named=True):
        rates = f"{row['false_switches_per_hour']:.1f}", f"{row['delay_s']:.1f} s"
        yield row["site"], row["fixes"], *rates, f"{row['right_room']:.1%}"
