"""Maps of one floor: a survey's coverage, a model's health, its errors, and tracks."""

from contextlib import suppress
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection
from matplotlib.figure import Figure
from scipy.spatial import Delaunay, KDTree

from fastloc.base.arrays import Array, Bools, Doubles
from fastloc.base.errors import InputError
from fastloc.base.text import printable
from fastloc.model import Fixes
from fastloc.model.health import Health
from fastloc.study.accuracy.outcomes import Outcomes
from fastloc.study.report.figures import STYLE
from fastloc.study.report.floor_plan import FloorPlan
from fastloc.study.report.site_maps import SiteMaps
from fastloc.survey import groups
from fastloc.survey.places import Frame, Places, group_rows
from fastloc.survey.survey import Survey

_BLUE, _RED = "#0b6e99", "#d9480f"
_MIN_GAP_METRES = 3.0
_GRID_STEPS = 300
_MAX_FIXES = 2000
_MAX_CIRCLES = 300  # more hide the tracks, and are slow to draw
_TRACK_GAP_SECONDS = 30
_TRACK_JUMP_METRES = 15


class _Floor(NamedTuple):
    """The axes of a map, and the floor and building that they show."""

    figure: Figure
    axes: Axes
    floor: float | None
    building: object
    frame: Frame | None  # for positions in degrees

    def has(self, places: Places | Survey | Fixes) -> Bools:
        assert places.position is not None
        here: Bools = ~np.isnan(places.position[:, 0])
        for shown, labels in (self.floor, places.floor), (self.building, places.building):
            if shown is not None and labels is not None:
                here &= labels == shown
        return here

    def metres(self, position: Array | None) -> Doubles:
        assert position is not None
        return position[:, :2] if self.frame is None else self.frame.to_metres(position[:, :2])

    def finish(self, title: str, points: Doubles, plan: FloorPlan | None) -> Figure:
        """Zoom in on the points, and put the plan behind them."""
        low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
        margin = max(0.08 * (high - low).max(), 1)
        xlim, ylim = np.column_stack([low - margin, high + margin])
        self.axes.set(xlim=xlim, ylim=ylim, aspect="equal", xlabel="metres")
        if plan:
            corners = np.reshape(plan.edges, (2, 2))
            if (high < corners.min(axis=0)).any() or (low > corners.max(axis=0)).any():
                raise InputError("no position is on the plan; check its width or its edges")
            plan.draw(self.axes)
        title += "" if self.floor is None else f", floor {self.floor:g}"
        title += "" if self.building is None else f", building {printable(self.building)}"
        self.axes.set_title(title)
        self.figure.set_figheight(1.3 + 6.2 * np.clip(np.ptp(ylim) / np.ptp(xlim), 0.3, 1.2))
        self.figure.legend(loc="outside lower center", ncols=4)
        return self.figure


def draw_site(site: SiteMaps, plan: FloorPlan | None) -> dict[str, Figure]:
    """Draw those of a report's maps that the site has positions for."""
    figures = {}
    with suppress(InputError):
        figures["coverage"] = draw_coverage(site.places, site.degrees, plan)
        if site.tracks:
            title = f"Tracks of {printable(site.tracked_method)}"
            figures["tracks"] = draw_tracks(site.tracks, plan, title)
    return figures


@matplotlib.rc_context(STYLE)
def draw_coverage(places: Places, degrees: bool, plan: FloorPlan | None = None) -> Figure:
    """Draw the surveyed points, and shade the gaps between them."""
    shown = _floor_of(places, degrees, plan)
    points = np.unique(shown.metres(places.position)[shown.has(places)], axis=0)
    shown.axes.plot(*points.T, ".", color=_BLUE, markersize=4, label="surveyed point")
    if len(points) > 3:
        tree = KDTree(points)
        reach = max(_MIN_GAP_METRES, 1.5 * float(np.median(tree.query(points, 2)[0][:, 1])))
        grid = np.stack(np.meshgrid(*np.linspace(points.min(0), points.max(0), _GRID_STEPS).T), -1)
        outline = Delaunay(points - points[0], qhull_options="QJ")  # jiggled, for a corridor
        distance = tree.query(grid)[0] * (outline.find_simplex(grid - points[0]) >= 0)
        if distance.max() > reach:
            shown.axes.contourf(*grid.T, distance.T, [reach, np.inf], colors=_RED, alpha=0.2)
            label = f"gap: over {reach:.0f} m from any point"
            shown.axes.fill([], [], color=_RED, alpha=0.2, linewidth=0, label=label)
    return shown.finish("Coverage", points, plan)


@matplotlib.rc_context(STYLE)
def draw_health(
    health: Health, places: Places, fixes: Fixes, degrees: bool, plan: FloorPlan | None = None
) -> Figure:
    """Draw where the recent scans were located, and the places worth surveying again."""
    shown = _floor_of(places, degrees, plan)
    points = shown.metres(places.position)[shown.has(places)]
    shown.axes.plot(*points.T, ".", color="#888888", markersize=3, label="surveyed place")
    fixes = fixes[:: len(fixes) // _MAX_FIXES + 1]
    for rows, marker, label in (fixes.known, ".", "recent scan"), (~fixes.known, "x", "not known"):
        if len(located := shown.metres(fixes.position)[shown.has(fixes) & rows]):
            shown.axes.plot(*located.T, marker, color=_BLUE, markersize=4, label=label)
    for number, place in enumerate(health.places_to_survey, 1):
        there = place.get("floor"), place.get("building")
        if "x" in place and all(a in (None, b) for a, b in zip(shown[2:4], there, strict=True)):
            x, y = shown.metres(np.array([[place["x"], place["y"]]]))[0]
            ring = {"boxstyle": "circle", "facecolor": _RED, "edgecolor": "white"}
            shown.axes.text(x, y, str(number), color="white", ha="center", va="center", bbox=ring)
    if health.places_to_survey:
        shown.axes.scatter([], [], 80, _RED, label="worth surveying again")
    return shown.finish("Recent scans", points, plan)


@matplotlib.rc_context(STYLE)
def draw_errors(outcomes: Outcomes, plan: FloorPlan | None = None) -> Figure:
    """Draw each true position in the colour of its error, with a line to its fix."""
    shown, rows, truth, fixes = _located(outcomes, plan)
    rows = rows[:: len(rows) // _MAX_FIXES + 1]
    rows = rows[np.argsort(outcomes.error[rows])]  # the worst are drawn on top
    lines = list(np.stack([truth[rows], fixes[rows]], axis=1))
    style = {"colors": "#555555", "linewidths": 0.4, "zorder": 1}
    shown.axes.add_collection(LineCollection(lines, label="to the fix", **style))  # type: ignore[arg-type]
    errors = outcomes.error[rows]
    most = np.nanpercentile(errors, 95) or 1
    x, y = truth[rows].T
    dots = shown.axes.scatter(x, y, 18, errors, vmin=0, vmax=most, label="true position")
    shown.figure.colorbar(dots, label="error (m)", extend="max", shrink=0.7, aspect=30)
    return shown.finish("Errors", truth[rows], plan)


@matplotlib.rc_context(STYLE)
def draw_tracks(outcomes: Outcomes, plan: FloorPlan | None = None, title: str = "Tracks") -> Figure:
    """Draw the true paths and the tracked ones, with the fixes' radii."""
    shown, rows, truth, fixes = _located(outcomes, plan)
    rows, scans = rows[:_MAX_FIXES], outcomes.truth
    ends = np.linalg.norm(np.diff(truth[rows], axis=0), axis=1) > _TRACK_JUMP_METRES
    ends |= np.diff(group_rows(scans.device, size=len(scans))[rows]) != 0
    if scans.time is not None:
        ends |= np.diff(scans.time[rows]) > _TRACK_GAP_SECONDS
    for points, colour, label in (truth, "black", "true path"), (fixes, _RED, "track"):
        broken = np.insert(points[rows], np.flatnonzero(ends) + 1, np.nan, axis=0)
        shown.axes.plot(*broken.T, ".-", color=colour, linewidth=0.8, markersize=2.5, label=label)
    if len(sized := rows[np.isfinite(outcomes.radius[rows])]):
        sized = sized[:: (len(sized) - 1) // _MAX_CIRCLES + 1]
        across = 2 * outcomes.radius[sized]
        circles = EllipseCollection(across, across, 0, units="xy", offsets=fixes[sized])
        circles.set(offset_transform=shown.axes.transData, facecolor=(_BLUE, 0.02), zorder=1)
        circles.set(edgecolor=(_BLUE, 0.25), linewidth=0.5)
        shown.axes.add_collection(circles)
        shown.axes.scatter([], [], 80, "none", edgecolors=_BLUE, label="radius")
    return shown.finish(title, truth[rows], plan)


def _located(outcomes: Outcomes, plan: FloorPlan | None) -> tuple[_Floor, Array, Doubles, Doubles]:
    """The floor, its rows in order of time, and all the true and predicted positions."""
    scans = outcomes.truth
    if outcomes.predicted.position is None:
        raise InputError("a map needs coordinates, and the model has only zones")
    shown = _floor_of(scans.places.take(scans.place_index), scans.degrees, plan)
    order = groups.in_time_order(scans)
    truth, fixes = shown.metres(scans.position), shown.metres(outcomes.predicted.position)
    return shown, order[shown.has(scans)[order]], truth, fixes


def _floor_of(places: Places, degrees: bool, plan: FloorPlan | None) -> _Floor:
    """Start the map of the plan's floor, or else of the floor that has the most of these places."""
    if places.position is None:
        raise InputError("a map needs coordinates, and these scans have only zones")
    if plan and degrees:
        raise InputError("a plan needs positions in metres, and these are in degrees")
    usable = ~np.isnan(places.position[:, 0])
    if plan and plan.floor is not None and places.floor is not None:
        usable &= places.floor == plan.floor
    if not usable.any():
        raise InputError("no position is on the plan's floor; check its number")
    group = group_rows(places.building, places.floor, size=places.size)
    _, _, floor, building = places.take(
        np.flatnonzero(group == np.bincount(group[usable]).argmax())
    )
    figure = Figure()
    return _Floor(
        figure,
        figure.subplots(),
        None if floor is None or np.isnan(floor[0]) or np.ptp(group) == 0 else floor[0],
        None if building is None or len(set(np.asarray(places.building))) == 1 else building[0],
        Frame.around(places.position[:, :2], degrees) if degrees else None,
    )
