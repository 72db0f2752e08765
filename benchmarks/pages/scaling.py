from itertools import pairwise

import numpy as np
from matplotlib.figure import Figure

from benchmarks.speed.scaling import APS, LEARNED, MAPS

EXPERIMENTS = {"sites": "speed.scaling:growing_sites"}


def figures(data):
    figure = Figure((8, 3.2))
    for axes, aps in zip(figure.subplots(1, len(APS), sharey=True), APS, strict=True):
        for method in LEARNED + MAPS:
            rows = data["sites"].filter(aps=aps, method=method)
            line = "o-" if method in LEARNED else ".--"
            axes.loglog(rows["points"], rows["batch_s"] * 1e6, line, label=method, markersize=4)
        axes.set(title=f"{aps:,} APs (simulated)", xlabel="reference points")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.yaxis.set_major_formatter("{x:g}")
    figure.axes[0].set_ylabel("one fix in a batch (µs)")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper")
    return {"scaling": figure}


def crossover(times, method, baseline):
    """The number of points from which the method stays faster, by interpolation."""
    leads = list(zip(times["points"], np.log(times[baseline] / times[method]), strict=True))
    if leads[-1][1] < 0:
        return f"over {leads[-1][0]:,}"
    for (larger, ahead), (smaller, behind) in pairwise(reversed(leads)):
        if behind < 0:
            points = smaller * (larger / smaller) ** (-behind / (ahead - behind))
            return f"{float(f'{points:.1g}'):,.0f}"
    return "always"


def table(data):
    yield "points needed to beat", *(f"`{baseline}`" for baseline in MAPS)
    for method in "auto", "boosted-c45":
        for aps in APS:
            times = data["sites"].filter(aps=aps).pivot("method", index="points", values="batch_s")
            yield f"`{method}`, {aps:,} APs", *(crossover(times, method, each) for each in MAPS)
