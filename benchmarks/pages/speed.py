from benchmarks.pages.charts import bar_figure, draw_by_method
from fastloc.base.text import byte_size, duration

EXPERIMENTS = {
    "sites": "speed.default_method:every_site",
    "release": "speed.against_release:every_site",
    "budgets": "speed.default_method:budgets",
    "training": "speed.default_method:training",
    "knn": "speed.radio_maps:knn",
    "radio-maps": "speed.radio_maps:mannheim",
    "mlp": "speed.onnx_runtime:mlps",
    "methods": "speed.everything:methods",
    "commands": "speed.everything:commands",
    "process": "speed.process:whole_process",
    "first-training": "speed.process:first_training",
    "start-up": "speed.command_line:start_up",
}


def figures(data):
    sites = data["sites"].sort("aps", maintain_order=True)
    figure, time, size = bar_figure(len(sites), panels=2)
    draw_by_method(time, sites, "single_s", duration, "One fix from a Python dict")
    draw_by_method(size, sites, "model_bytes", byte_size, "Size of the model")
    return {"speed": figure}


def table(data):
    yield "UJIIndoorLoc", "mean error", "model", "a fix in a batch", "faster than FAISS"
    for row in data["budgets"].iter_rows(named=True):
        yield (
            f"`{row['method']}`" + (f", `{row['settings']}`" if row["settings"] else ""),
            f"{row['error_m']:.2f}",
            byte_size(row["model_bytes"]),
            duration(row["batch_s"]),
            f"{row['faiss_s'] / row['batch_s']:.0f}×",
        )
