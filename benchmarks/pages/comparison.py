from types import SimpleNamespace

from scipy.stats import gmean

from fastloc.base.text import byte_size, duration
from fastloc.study.report.summary import Summary
from fastloc.study.report.summary_figures import draw_summary
from fastloc.study.runs import Row

EXPERIMENTS = {"runs": "comparison:runs", "overhead": "comparison:overhead"}


def summary_of(data):
    rows = [
        Row(
            *(run[name] for name in ("site", "method", "seed")),
            data_hash="",
            split="",
            cpu="",
            accuracy=SimpleNamespace(mean=run["error_m"], scored_positions=0),
            cost=SimpleNamespace(p50_seconds=run["fix_s"], noise=run["noise"]),
            training_seconds=run["train_s"],
            model_bytes=run["model_bytes"],
        )
        for run in data["runs"].iter_rows(named=True)
    ]
    return Summary.of(rows, "knn", "mean")


def figures(data):
    return draw_summary(summary_of(data))


def table(data):
    summary = summary_of(data)
    costs = "one fix", "training", "model", "instructions on a Cortex-M4"
    yield "method", "error relative to `knn`", *costs
    for method in summary.methods:
        counts = data["runs"].filter(method=method)["m4_instructions"]
        yield (
            method,
            f"{summary.mean_ratios[method]:.2f}",
            duration(summary.fix_seconds[method]),
            duration(summary.training_seconds[method]),
            byte_size(summary.model_bytes[method]),
            "" if counts.has_nulls() else f"{float(f'{gmean(counts):.3g}'):,.0f}",
        )
