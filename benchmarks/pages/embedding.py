from benchmarks.pages.charts import bar_figure, draw_bars
from fastloc.base.text import byte_size

EXPERIMENTS = {
    "cortex-m4": "speed.embedding:cortex_m4",
    "budgets": "speed.embedding:budgets",
    "calls": "speed.embedding:calls",
    "emlearn": "peers.embedding:against_emlearn",
    "tl2cgen": "peers.embedding:against_tl2cgen",
}


def figures(data):
    rows = data["cortex-m4"].sort("instructions", maintain_order=True)
    figure, *panels = bar_figure(len(rows), panels=3)
    columns = {
        "Instructions for one fix": (rows["instructions"], "{:,}".format),
        "Flash (model and code)": (rows["model_bytes"] + rows["code_bytes"], byte_size),
        "RAM": (rows["ram_bytes"], byte_size),
    }
    for axes, (title, (values, text)) in zip(panels, columns.items(), strict=True):
        draw_bars(axes, rows["method"], {"": values}, text, title)
        axes.margins(x=0.35)
    return {"embedding": figure}


def table(data):
    yield "`auto` on a Cortex-M4", "model", "code", "RAM", "instructions for one fix"
    for row in data["budgets"].iter_rows(named=True):
        sizes = (byte_size(row[f"{part}_bytes"]) for part in ("model", "code", "ram"))
        yield f"{row['site']}, `max_kb={row['max_kb']}`", *sizes, f"{row['instructions']:,}"
