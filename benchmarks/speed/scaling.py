"""Find the site size at which trees become faster than each radio map, on simulated sites."""

import argparse
import sys
from functools import partial
from itertools import pairwise

import matplotlib
import numpy as np
from matplotlib.figure import Figure

import fastloc
from benchmarks.timing import duration, on_cpu, print_table, race
from fastloc.study.report.figures import STYLE, save_figure

POINTS = (100, 1000, 10_000, 100_000)
APS = (10, 200, 2000)
TREES = ("forest", "boosted-c45")
MAPS = ("knn", "radar", "horus", "rice", "compass")
PER_POINT = 4
LARGEST_DENSE_TABLE = 100_000_000  # boosted C4.5 trains on a dense table of scans × APs


def methods_for(points, aps, full):
    """`forest` takes a minute on a large site, so there it runs only where boosting cannot."""
    fits = {
        "forest": full or points <= 1000 or aps == APS[-1],
        "boosted-c45": points * PER_POINT * aps <= LARGEST_DENSE_TABLE,
    }
    return [method for method in TREES + MAPS if fits.get(method, True)]


def measure(points, aps, full):
    """Each method's seconds a fix and mean error, and how many trees boosting kept."""
    survey, test = fastloc.simulate(
        points, aps, per_point=PER_POINT, test_points=2000, per_test_point=1
    )
    # The test spots come room by room, which would keep one corner of the model in cache.
    test = test[np.random.default_rng(0).permutation(len(test))]
    print(f"{points:,} points, {aps:,} APs", file=sys.stderr)
    models = {method: fastloc.train(survey, method) for method in methods_for(points, aps, full)}
    batches = {
        name: (on_cpu(partial(model.locate_many, test)), len(test))
        for name, model in models.items()
    }
    errors = {name: fastloc.evaluate(model, test).mean for name, model in models.items()}
    kept = models["boosted-c45"].note["trees"] if "boosted-c45" in models else None
    return {"seconds": race(batches, rounds=3), "error": errors, "boosted trees": kept}


def overtaking(results, aps, tree, baseline):
    """The size from which the tree method stays faster, interpolated between the sizes tried."""
    times = [(points, results[aps, points]["seconds"]) for points in POINTS]
    leads = [(points, np.log(s[baseline] / s[tree])) for points, s in times if tree in s]
    if leads[-1][1] < 0:
        return f"not by {leads[-1][0]:,}"
    for (larger, ahead), (smaller, behind) in pairwise(reversed(leads)):
        if behind < 0:
            points = smaller * (larger / smaller) ** (-behind / (ahead - behind))
            return f"{float(f'{points:.1g}'):,.0f}"
    return f"{POINTS[0]} or fewer"


def print_results(results):
    for figure, style in (("seconds", duration), ("error", "{:.2f} m".format)):
        rows = []
        for (aps, points), result in results.items():
            cells = {name: style(value) for name, value in result[figure].items()}
            if result["boosted trees"] not in (None, 10):
                cells["boosted-c45"] += f" ({result['boosted trees']})"
            rows.append([f"{aps:,}", f"{points:,}", *(cells.get(m, "") for m in TREES + MAPS)])
        print_table(["APs", "points", *TREES, *MAPS], rows)
    print_table(
        ["trees", "APs", *MAPS],
        [
            [tree, f"{aps:,}", *(overtaking(results, aps, tree, baseline) for baseline in MAPS)]
            for tree in TREES
            for aps in APS
            if tree in results[aps, POINTS[-2]]["seconds"]
        ],
    )


def draw(results):
    figure = Figure(figsize=(9, 3.2))
    for axes, aps in zip(figure.subplots(1, len(APS), sharey=True), APS, strict=True):
        for method in TREES + MAPS:
            times = [results[aps, points]["seconds"].get(method, np.nan) for points in POINTS]
            line = "o-" if method in TREES else ".--"
            axes.loglog(POINTS, np.array(times) * 1e6, line, label=method, markersize=4)
        axes.set(title=f"{aps:,} APs (simulated)", xlabel="surveyed points")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.yaxis.set_major_formatter("{x:g}")
    figure.axes[0].set_ylabel("µs a fix, in a batch")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper")
    return figure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--figure", help="also save a figure, as SVG or PNG")
    parser.add_argument("--full", action="store_true", help="train forest on every site")
    options = parser.parse_args()
    results = {
        (aps, points): measure(points, aps, options.full) for aps in APS for points in POINTS
    }
    print_results(results)
    if options.figure:
        with matplotlib.rc_context(STYLE):
            save_figure(draw(results), options.figure)


if __name__ == "__main__":
    main()
