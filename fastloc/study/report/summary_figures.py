"""The figures of a study's summary."""

from collections.abc import Sequence

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from fastloc.base.text import duration, printable
from fastloc.study.report.figures import STYLE, marker_style, time_ticks
from fastloc.study.statistics import ALPHA, METRICS, Statistics


def draw_summary(summary: Statistics, order: Sequence[str] = ()) -> dict[str, Figure]:
    """Draw the figures that apply, by name. `order` assigns the methods' markers."""
    figures = {}
    with matplotlib.rc_context(STYLE):
        if summary.mean_ratios.keys() & summary.fix_seconds.keys():
            figures["accuracy-against-cost"] = _accuracy_against_cost(
                summary, order or summary.methods
            )
        if summary.critical_difference is not None:
            figures["critical-difference"] = _critical_difference(summary)
    return figures


def tied_groups(ranks: list[float], difference: float) -> list[tuple[int, int]]:
    """Return the first and last index of each largest run of sorted ranks within `difference`."""
    lasts = (np.searchsorted(ranks, np.add(ranks, difference)) - 1).tolist()
    return [
        (first, last)
        for first, last in enumerate(lasts)
        if last > first and last not in lasts[:first]
    ]


def _accuracy_against_cost(summary: Statistics, order: Sequence[str]) -> Figure:
    figure = Figure()
    axes = figure.subplots()
    points = {
        method: (summary.fix_seconds[method], summary.mean_ratios[method])
        for method in summary.mean_ratios
        if method in summary.fix_seconds
    }
    times, errors = np.transpose(sorted(points.values()))
    front = axes.step(times, np.minimum.accumulate(errors), where="post", color="0.75", zorder=1)
    marks = []
    for method, point in points.items():
        marks += axes.plot(*point, linestyle="", markersize=8, **marker_style(order.index(method)))
    axes.axhline(1, color="0.4", linewidth=0.8, linestyle=":")
    axes.set(xscale="log", xlim=(times[0] / 2, times[-1] * 2), xlabel="median time of one fix")
    axes.set_ylabel(f"{METRICS[summary.metric]} relative to {printable(summary.baseline)}")
    axes.xaxis.set_major_locator(time_ticks(times[0], times[-1]))
    axes.xaxis.set_major_formatter(lambda seconds, _: duration(seconds))
    axes.xaxis.set_minor_formatter("")
    if len(summary.sites) > 1:
        axes.set_title(f"Geometric means over {len(summary.sites)} sites")
    labels = [*map(printable, points), "Pareto front"]
    figure.legend(marks + front, labels, loc="outside right upper")
    return figure


def _critical_difference(summary: Statistics) -> Figure:
    """Draw Demšar's diagram. A thick line joins methods whose ranks do not differ significantly."""
    assert summary.critical_difference is not None
    assert summary.friedman_p is not None
    count, difference = len(summary.methods), summary.critical_difference
    ranks = [summary.mean_ranks[method] for method in summary.methods]
    # Nemenyi's test applies only if Friedman's test has found a difference.
    groups = tied_groups(ranks, difference) if summary.friedman_p < ALPHA else [(0, count - 1)]
    left, top = (count + 1) // 2, 0.5 * len(groups) + 1
    figure = Figure((7.5, 1.3 + 0.22 * (top + left)))
    axes = figure.subplots()
    for at, (method, rank) in enumerate(zip(summary.methods, ranks, strict=True)):
        side, row = (-1, at) if at < left else (1, count - 1 - at)
        end = 1 if side < 0 else count
        axes.plot([rank, rank, end], [0, top + row, top + row], "k", linewidth=0.8, clip_on=False)
        axes.annotate(
            f"{printable(method)} ({rank:.2f})",
            (end, top + row),
            (4 * side, 0),
            textcoords="offset points",
            horizontalalignment="right" if side < 0 else "left",
            verticalalignment="center",
        )
    for at, (first, last) in enumerate(groups, 1):
        axes.plot([ranks[first], ranks[last]], [0.5 * at] * 2, "k", linewidth=3.5, clip_on=False)
    axes.set(xlim=(1, count), ylim=(top + left - 0.5, 0), xticks=range(1, count + 1), yticks=[])
    axes.xaxis.set(ticks_position="top", label_position="top")
    axes.set_xlabel(f"mean rank over {len(summary.sites)} sites; 1 is best")
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    axes.grid(visible=False)
    figure.supxlabel(
        f"A thick line joins methods that do not differ significantly. Critical difference: "
        f"{difference:.2f}. Friedman's p: {summary.friedman_p:.2g}.",
        fontsize=8,
    )
    return figure
