"""Draw a study's figures. pyplot is not used, because it keeps global state and opens windows."""

import base64
import io
import warnings
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from textwrap import fill
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from fastloc.base.errors import InputError
from fastloc.base.files import PathLike, write_atomically
from fastloc.base.text import duration, printable
from fastloc.study.accuracy.evaluation import Report
from fastloc.study.report.floor_plan import FloorPlan
from fastloc.study.report.fonts import add_fallback_fonts
from fastloc.study.runs import Row

STYLE: Any = {
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.constrained_layout.use": True,
    "figure.figsize": (7.5, 4.2),
    "font.size": 9,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "savefig.dpi": 150,
    "svg.fonttype": "none",  # keep text as text: the viewer's fonts cover more alphabets
    "svg.hashsalt": "fastloc",
    "text.parse_math": False,  # a user's name with $ in it is not a formula
}
FORMATS = ("svg", "png", "pdf")
_MARKERS = "os^DvPX*<>p"
_DASHES = ("-", "--", ":", "-.")
_MAX_FLOORS = 6
_MAX_ZONES = 40
_MAX_BAR_INCHES = 4


def draw_all(rows: Sequence[Row], plan: FloorPlan | None = None) -> dict[str, Figure]:
    """Draw every figure that applies to these rows, which must share a site and a seed."""
    reports = {printable(row.method): row.accuracy for row in rows if row.accuracy}
    located = {name: report for name, report in reports.items() if report.cdf}
    zoned = {name: report for name, report in reports.items() if "zone" in report.confusion}
    timed = [row for row in rows if row.cost and printable(row.method) in (located or zoned)]
    numbers = {printable(row.method): number for number, row in enumerate(rows)}
    figures = {}
    with matplotlib.rc_context(STYLE):
        if located:
            figures["error-cdf"] = _error_cdfs(located, numbers)
        if timed:
            figures["error-against-latency"] = _error_against_latency(timed, numbers, bool(located))
        if located:
            figures["error-map"] = _error_maps(located, plan)
        if zoned and max(len(_zones(report)) for report in zoned.values()) <= _MAX_ZONES:
            figures["zone-confusion"] = _confusion_matrices(zoned)
        for figure in figures.values() if rows[0].site else ():
            figure.suptitle(printable(rows[0].site))
    return figures


def save_figure(figure: Figure, path: PathLike) -> None:
    """Save a figure as SVG, PNG or PDF, according to the file's suffix."""
    if (format := Path(path).suffix.lower()[1:]) not in FORMATS:
        raise InputError(f"{path}: a figure is saved as svg, png or pdf; use one of those")
    write_atomically(path, _rendered(figure, format))


def marker_style(number: int) -> dict[str, Any]:
    """Return a method's colour and marker. The shape alone tells methods apart in grey print."""
    style = {"color": f"C{number}", "marker": _MARKERS[number % len(_MARKERS)]}
    return style | {"markeredgecolor": "black", "markeredgewidth": 0.5 + number // len(_MARKERS)}


def time_ticks(shortest: float, longest: float) -> LogLocator:
    """Place enough ticks on a logarithmic axis to read it, even if it spans little."""
    return LogLocator(subs=(1, 2, 5) if longest < 30 * shortest else (1,))


def as_data_url(figure: Figure) -> str:
    """Return a figure as an SVG data URL, to embed it in a web page."""
    return "data:image/svg+xml;base64," + base64.b64encode(_rendered(figure, "svg")).decode()


def _rendered(figure: Figure, format: str) -> bytes:
    image = io.BytesIO()
    # Publishers want TrueType fonts (type 42), but only type 3 can embed every fallback font.
    font_type: Any = {"pdf.fonttype": 3 if format != "svg" and add_fallback_fonts(figure) else 42}
    undated: Any = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
    with matplotlib.rc_context(STYLE | font_type), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(image, format=format, metadata=undated)
    return image.getvalue()


def _error_cdfs(reports: dict[str, Report], numbers: dict[str, int]) -> Figure:
    figure = Figure()
    axes = figure.subplots()
    lines = [
        axes.plot(
            report.cdf or [],
            range(101),
            linestyle=_DASHES[numbers[name] % len(_DASHES)],
            markevery=(10 + 7 * numbers[name] % 20, 20),
            **marker_style(numbers[name]),
        )
        for name, report in reports.items()
    ]
    widest = max(report.p95 or 0 for report in reports.values())
    axes.set(xlim=(0, 1.3 * widest or 1), ylim=(0, 100))
    axes.set(xlabel="error (m)", ylabel="fixes within that error (%)")
    axes.legend([line for (line,) in lines], list(reports), loc="lower right")
    return figure


def _error_against_latency(rows: Sequence[Row], numbers: dict[str, int], in_metres: bool) -> Figure:
    figure = Figure()
    axes = figure.subplots()
    marks = []
    for row in rows:
        at = numbers[printable(row.method)]
        assert row.accuracy is not None
        assert row.cost is not None
        name = "mean" if in_metres else "zone_hit_rate"
        value = getattr(row.accuracy, name)
        values = np.array([value, *row.accuracy.intervals.get(name, (value, value))])
        middle, *ends = values if in_metres else 100 * (1 - values)
        warm, cold = row.cost.p50_seconds, row.cost.cold_p50_seconds
        axes.plot([warm, warm], ends, color=f"C{at}", linewidth=1)
        axes.plot([warm, cold], [middle, middle], ":", color=f"C{at}", linewidth=1)
        axes.plot(cold, middle, markerfacecolor="white", **marker_style(at))
        marks += axes.plot(warm, middle, linestyle="", **marker_style(at))
    axes.set(
        xscale="log", xlabel="median time of one fix: filled with warm caches, hollow with cold"
    )
    axes.set_ylabel(f"{'mean error (m)' if in_metres else 'wrong zone (%)'}, with 95% interval")
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_locator(time_ticks(*axes.get_xlim()))
    axes.xaxis.set_major_formatter(lambda seconds, _: duration(seconds))
    axes.xaxis.set_minor_formatter("")
    figure.legend(marks, [printable(row.method) for row in rows], loc="outside right upper")
    return figure


def _error_maps(reports: dict[str, Report], plan: FloorPlan | None) -> Figure:
    """Draw a panel for each method and floor, with test points coloured by mean error."""
    maps = {name: report.error_map or {} for name, report in reports.items()}
    first = next(iter(maps.values()))
    floors = sorted(set(first["floor"]), key=lambda floor: -first["floor"].count(floor))
    if plan:
        floors = [plan.floor] if plan.floor in floors else floors[:1]
    floors = sorted(floors[:_MAX_FLOORS], key=lambda floor: (floor is None, floor))
    corner = np.array([min(first["x"]), min(first["y"])])
    width, height = np.maximum([max(first["x"]), max(first["y"])] - corner, 1)
    most_across = 6 if height > 1.5 * width else 4 if len(floors) > 1 else 3
    across = len(floors) * min(max(most_across // len(floors), 1), len(maps))
    figure, panels = _grid(len(maps) * len(floors), across, np.clip(height / width, 0.5, 1.8))
    scale = Normalize(0, max(np.percentile(points["error"], 95) for points in maps.values()) or 1)
    for axes, (name, floor) in zip(panels, product(maps, floors), strict=True):
        points = maps[name]
        here = np.array([level == floor for level in points["floor"]])
        x, y = (np.column_stack([points["x"], points["y"]])[here] - corner).T
        dots = axes.scatter(
            x, y, 16, np.array(points["error"])[here], norm=scale, rasterized=len(here) > 300
        )
        axes.set(xlim=np.array([-0.06, 1.06]) * width, ylim=np.array([-0.06, 1.06]) * height)
        title = fill(name, 100 // across) + ("" if floor is None else f"\nfloor {floor}")
        axes.set(aspect="equal", title=title)
        if plan:
            plan.draw(axes, corner)
    figure.supxlabel("metres from the south-west corner of the test points", fontsize=9)
    _add_colour_bar(figure, dots, "mean error (m)", extend="max")
    return figure


def _confusion_matrices(reports: dict[str, Report]) -> Figure:
    zones = list(dict.fromkeys(zone for report in reports.values() for zone in _zones(report)))
    names = ["no fix" if zone is None else printable(zone)[:24] for zone in zones]
    figure, panels = _grid(len(reports), min(len(reports), 3 if len(zones) <= 12 else 2), 1)
    for axes, (name, report) in zip(panels, reports.items(), strict=True):
        counts = np.zeros((len(zones), len(zones)))
        for cell in report.confusion["zone"]:
            counts[zones.index(cell["truth"]), zones.index(cell["answer"])] = cell["count"]
        percentages = 100 * counts / counts.sum(axis=1, keepdims=True).clip(min=1)
        image = axes.imshow(percentages, cmap="Blues", vmin=0, vmax=100, interpolation="none")
        size = 8 if len(zones) <= 12 else 5
        axes.set_xticks(range(len(zones)), names, rotation=90, fontsize=size)
        axes.set_yticks(range(len(zones)), names, fontsize=size)
        axes.set_title(name)
        axes.grid(visible=False)
    figure.supxlabel("answer", fontsize=9)
    figure.supylabel("true zone", fontsize=9)
    _add_colour_bar(figure, image, "share of the zone's scans (%)")
    return figure


def _add_colour_bar(figure: Figure, colours: ScalarMappable, label: str, **options: Any) -> None:
    shrink = min(0.7, _MAX_BAR_INCHES / figure.get_figheight())
    figure.colorbar(colours, ax=figure.axes, label=label, shrink=shrink, aspect=30, **options)


def _zones(report: Report) -> list[Any]:
    zones = {cell[side] for cell in report.confusion["zone"] for side in ("truth", "answer")}
    return sorted(zones, key=lambda zone: (zone is None, len(str(zone)), str(zone)))


def _grid(count: int, across: int, height_to_width: float) -> tuple[Figure, list[Axes]]:
    down, inches = -(-count // across), min(9 / across, 4.5)
    figure = Figure(figsize=(across * inches + 1, down * (inches * height_to_width + 0.3) + 0.4))
    return figure, [figure.add_subplot(down, across, at + 1) for at in range(count)]
