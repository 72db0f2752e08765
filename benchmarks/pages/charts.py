"""The chart that most results pages use."""

import numpy as np
from matplotlib.figure import Figure

COLOURS = "#0b6e99", "#aaaaaa", "#d9480f"


def bar_figure(bars, panels=1, share="y"):
    """A figure that is tall enough for this many bars, and its panels, which share an axis."""
    figure = Figure((7.5, 1 + 0.16 * bars))
    return figure, *np.atleast_1d(
        figure.subplots(1, panels, sharex=share == "x", sharey=share == "y")
    )


def draw_bars(axes, labels, series, text, title):
    """Horizontal bars, one for each label in each of `series`. `text` formats a bar's value."""
    height = 0.8 / len(series)
    for number, (name, values) in enumerate(series.items()):
        rows = np.arange(len(labels)) - 0.4 + (number + 0.5) * height
        bars = axes.barh(rows, values, height, label=name, color=COLOURS[number])
        axes.bar_label(bars, map(text, values), padding=3, fontsize=8)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(title=title, xticks=[], ylim=(len(labels) - 0.5, -0.5))
    axes.margins(x=0.22)
    axes.grid(False)
    axes.spines["bottom"].set_visible(False)
    if len(series) > 1 and not axes.figure.legends:
        axes.figure.legend(loc="outside lower center", ncols=len(series))


def draw_by_method(axes, frame, column, text, title):
    """Bars for each site of a data frame, with a series for each method."""
    table = frame.pivot("method", index="site", values=column).to_dict()
    draw_bars(axes, table.pop("site"), table, text, title)
