"""Draw the tutorial's pictures from simulated data: `python docs/images/draw.py [FOLDER]`."""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle

import fastloc
from fastloc.study.report.maps import draw_coverage
from fastloc.survey.editing import drop_places
from fastloc.survey.simulation import ROOM_METRES

COLUMNS, ROWS = 4, 3  # of rooms
EXAMPLE = 300  # the test scan that the tutorial locates
BLUE, ORANGE, GREY = "#0b6e99", "#d9480f", "#999999"


def floor_plan(axes, title):
    width, depth = COLUMNS * ROOM_METRES, ROWS * ROOM_METRES
    axes.set(title=title, xlim=(0, width), ylim=(0, depth), xlabel="x (m)", aspect="equal")
    axes.set_xticks(np.linspace(0, width, COLUMNS + 1))
    axes.set_yticks(np.linspace(0, depth, ROWS + 1))
    axes.grid(color="#444444")
    axes.set_axisbelow(True)


def draw_survey(survey):
    figure = Figure((10, 2.9), layout="constrained")
    panels = figure.subplots(1, 3, sharey=True)
    points, point_of_scan = np.unique(survey.position, axis=0, return_inverse=True)
    rss = np.ma.masked_invalid(survey.rss)
    means = np.ma.stack([rss[point_of_scan == point].mean(axis=0) for point in range(len(points))])
    for axes, ap in zip(panels, (0, 4, 7), strict=True):
        floor_plan(axes, f"AP {survey.aps[ap]}")
        axes.scatter(*points.T, s=110, facecolors="none", edgecolors=GREY, linewidths=0.5)
        dots = axes.scatter(*points.T, s=110, c=means[:, ap], vmin=-95, vmax=-35)
    panels[0].set_ylabel("y (m)")
    figure.colorbar(dots, ax=panels, label="mean RSSI (dBm)", shrink=0.85)
    figure.suptitle("The simulated survey. At an empty circle, the AP was never heard.")
    return figure


def draw_fix(survey, test, model):
    figure = Figure((10, 3.6), layout="constrained")
    bars, plan = figure.subplots(1, 2, width_ratios=(2, 3))
    scan, weakest = test.scan(EXAMPLE), -100
    names = [ap[-2:] for ap in scan]
    bars.bar(names, np.subtract([*scan.values()], weakest), bottom=weakest, color=BLUE)
    bars.set(title="The scan (simulated)", xlabel="AP (end of its BSSID)", ylabel="RSSI (dBm)")

    fix = model.locate(scan)
    floor_plan(plan, f"The fix: {fix.zone}")
    plan.plot(*np.unique(survey.position, axis=0).T, ".", color=GREY, label="reference point")
    plan.plot(*test.position[EXAMPLE], "*", color=ORANGE, markersize=13, label="true position")
    plan.plot(fix.x, fix.y, "o", color=BLUE, label="fix")
    plan.add_patch(Circle((fix.x, fix.y), fix.radius, color=BLUE, alpha=0.2, label="radius"))
    plan.set_ylabel("y (m)")
    plan.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return figure


def draw_errors(test, model):
    figure = Figure((10, 3.6), layout="constrained")
    plan, cdf = figure.subplots(1, 2, width_ratios=(3, 2))
    first_scans = test[np.unique(test.position, axis=0, return_index=True)[1]]
    truth, fixes = first_scans.position, model.locate_many(first_scans).position
    floor_plan(plan, "One scan from each test position (simulated)")
    plan.plot(*np.transpose([truth, fixes], (2, 0, 1)), color=GREY)
    plan.plot(*truth.T, "*", color=ORANGE, label="true position")
    plan.plot(*fixes.T, ".", color=BLUE, label="fix")
    plan.set_ylabel("y (m)")
    plan.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)

    cdf.plot(fastloc.evaluate(model, test).cdf, range(101), color=BLUE)
    cdf.set(title=f"All {len(test)} test scans", xlabel="error (m)", xlim=(0, None), ylim=(0, 101))
    cdf.set_ylabel("fixes within this error (%)")
    cdf.grid(alpha=0.3)
    return figure


def main(folder):
    survey, test = fastloc.simulate(points=108, aps=8, rooms=12, per_point=10, headings=0)
    model = fastloc.train(survey)
    figures = {
        "survey": draw_survey(survey),
        "fix": draw_fix(survey, test, model),
        "errors": draw_errors(test, model),
        "coverage": draw_coverage(drop_places(survey, ["room 6", "room 7"]).places, degrees=False),
    }
    for name, figure in figures.items():
        figure.savefig(folder / f"{name}.png", dpi=100)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
