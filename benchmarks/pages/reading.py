from benchmarks.pages.charts import bar_figure, draw_bars
from fastloc.base.text import byte_size, duration

EXPERIMENTS = {
    "wide-tables": "speed.reading:wide_tables",
    "throughput": "speed.reading:throughput",
    "growth": "speed.reading:growth",
    "refusals": "speed.reading:refusals",
    "long-logs": "speed.command_line:long_logs",
}


def figures(data):
    rows = data["wide-tables"]
    figure, axes = bar_figure(2 * len(rows))
    labels = [f"{name} ({byte_size(size)})" for name, size in rows["file", "file_bytes"].rows()]
    series = {"fastloc.read": rows["fastloc_s"], "polars.read_csv": rows["polars_s"]}
    draw_bars(axes, labels, series, duration, "Time to read a wide CSV file")
    return {"reading": figure}


def table(data):
    yield "`fastloc locate` on a log", "scans", "time", "peak memory"
    for suffix, scans, seconds, memory in data["long-logs"].rows():
        yield f"`.{suffix}`", f"{scans:,}", duration(seconds), byte_size(memory)
