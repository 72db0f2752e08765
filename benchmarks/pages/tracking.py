from benchmarks.pages.charts import bar_figure, draw_bars

EXPERIMENTS = {"mall-walks": "tracking:mall_walks"}


def figures(data):
    figure, *panels = bar_figure(10, panels=2)
    for axes, walks in zip(panels, data["mall-walks"].partition_by("walks"), strict=True):
        series = {"tracked": walks["tracked_m"], "single fixes": walks["untracked_m"]}
        title = f"Walks: {walks['walks'][0]} ({walks['scans'][0]} scans)"
        draw_bars(axes, walks["method"], series, "{:.1f} m".format, title)
    return {"tracking": figure}


def table(data):
    yield "change in mean error", "all walks", "walks in the surveyed area"
    for walks in data["mall-walks"].partition_by("method"):
        changes = walks["tracked_m"] / walks["untracked_m"] - 1
        yield f"`{walks['method'][0]}`", *(f"{change:+.0%}".replace("-", "−") for change in changes)
