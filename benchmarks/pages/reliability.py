from benchmarks.pages.charts import COLOURS, bar_figure, draw_by_method

EXPERIMENTS = {
    "calibration": "reliability:calibration",
    "unknown-rooms": "reliability:unknown_rooms",
    "drift": "reliability:drift",
}


def figures(data):
    calibration = data["calibration"]
    figure, radius, known = bar_figure(len(calibration), panels=2)
    draw_by_method(radius, calibration, "inside_radius", "{:.0%}".format, "Inside the radius")
    radius.axvline(0.9, color=COLOURS[2], linewidth=1, alpha=0.5, zorder=0)
    radius.set_xticks([0.9], ["target: 90%"])
    draw_by_method(known, calibration, "known", "{:.0%}".format, "Test scans that are known")
    return {"reliability": figure}


def table(data):
    yield "`auto`", "lowest", "median", "highest"
    auto = data["calibration"].filter(method="auto")
    for name, values in {
        "true position inside `radius`": auto["inside_radius"],
        "test scans that are `known`": auto["known"],
        "scans of an unsurveyed room that are not `known`": data["unknown-rooms"]["rejected"],
        "`known`, up to two years after the survey": data["drift"]["auto_known"],
    }.items():
        yield name, *(f"{value:.0%}" for value in (values.min(), values.median(), values.max()))
