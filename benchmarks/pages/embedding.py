import polars as pl

from benchmarks.pages.charts import bar_figure, draw_bars
from fastloc.base.text import byte_size

EXPERIMENTS = {
    "chips": "speed.chips:every_method",
    "calls": "speed.embedding:calls",
    "bindings": "speed.bindings:calls",
    "emlearn": "peers.embedding:against_emlearn",
    "tl2cgen": "peers.embedding:against_tl2cgen",
}


def figures(data):
    runs = data["chips"].drop_nulls("instructions").filter(pl.col("max_kb").is_null())
    rows = runs.filter(processor="Cortex-M4").sort("instructions", maintain_order=True)
    figure, *panels = bar_figure(len(rows), panels=3)
    ram = rows["scratch_bytes"] + rows["stack_bytes"]
    columns = {
        "Instructions for one fix": (rows["instructions"], "{:,}".format),
        "Flash (model and code)": (rows["model_bytes"] + rows["code_bytes"], byte_size),
        "RAM": (ram, byte_size),
    }
    for axes, (title, (values, text)) in zip(panels, columns.items(), strict=True):
        draw_bars(axes, rows["method"], {"": values}, text, title)
        axes.margins(x=0.35)
    return {"embedding": figure}


def table(data):
    yield "`auto`", "processor", "model", "code", "RAM", "instructions for one fix"
    for row in data["chips"].drop_nulls(["max_kb", "instructions"]).iter_rows(named=True):
        sizes = row["model_bytes"], row["code_bytes"], row["scratch_bytes"] + row["stack_bytes"]
        model = f"{row['site']}, `max_kb={row['max_kb']}`"
        yield model, row["processor"], *map(byte_size, sizes), f"{row['instructions']:,}"
