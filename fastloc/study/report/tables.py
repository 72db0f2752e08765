"""The tables of one site and seed, and a study's rows as CSV."""

import csv
import io
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np

from fastloc.base.text import byte_size, duration, energy
from fastloc.study.accuracy.evaluation import Report
from fastloc.study.cost.fix_cost import BatteryUse, FixCost
from fastloc.study.report.markup import TextTable
from fastloc.study.runs import Row
from fastloc.survey.formulas import guard

Layout = dict[str, tuple[str, Callable[[Any], str]]]  # each column's attribute and its format

_NOT_IN_CSV = {
    "intervals",
    "confusion",
    "cdf",
    "error_map",
    "by_device",
    "drift",
    "chips",
    "errors",
    "unit_errors",
}
_PARTS = {"accuracy": Report, "cost": FixCost, "battery": BatteryUse}
_INTERVALS = {"accuracy": ["mean"], "cost": ["p50_seconds", "cpu_seconds", "energy_joules"]}


def result_tables(rows: Sequence[Row]) -> dict[str, TextTable]:
    """Format the rows as tables of accuracy and cost, by title. Drop empty columns and tables."""
    metres, share = "{:.2f}".format, "{:.1%}".format
    estimated = "estimated " * any(row.cost.energy_estimated for row in rows if row.cost)
    accuracy: Layout = {
        "mean m": ("accuracy.mean", metres),
        "95% interval": ("accuracy.intervals", partial(_interval, "mean", metres)),
        "scans a fix": ("accuracy", _short_windows),
        "of fixes": ("accuracy", _scored_share),
        "median": ("accuracy.median", metres),
        "p75": ("accuracy.p75", metres),
        "p95": ("accuracy.p95", metres),
        "IPIN": ("accuracy.ipin_score", metres),
        "zone": ("accuracy.zone_hit_rate", share),
        "floor": ("accuracy.floor_hit_rate", share),
        "building": ("accuracy.building_hit_rate", share),
        "no fix": ("accuracy.no_fix_share", share),
    }
    training: Layout = {
        "training": ("training_seconds", duration),
        "peak memory": ("peak_memory_bytes", byte_size),
        "model": ("model_bytes", byte_size),
    }
    latency: Layout = {
        "p50": ("cost.p50_seconds", duration),
        "95% interval": ("cost.intervals", partial(_interval, "p50_seconds", duration)),
        "p99": ("cost.p99_seconds", duration),
        "cold p50": ("cost.cold_p50_seconds", duration),
        "cold p99": ("cost.cold_p99_seconds", duration),
        "batch fixes/s": ("cost.fixes_per_second", "{:,.0f}".format),
        "noisy": ("cost.noise", lambda _: "yes"),
    }
    resources: Layout = {
        "CPU": ("cost.cpu_seconds", duration),
        "CPU interval": ("cost.intervals", partial(_interval, "cpu_seconds", duration)),
        f"{estimated}energy": ("cost.energy_joules", energy),
        "energy interval": ("cost.intervals", partial(_interval, "energy_joules", energy)),
        "instructions": ("cost.instructions", "{:,.0f}".format),
        "working memory": ("cost.working_memory_bytes", byte_size),
    }
    battery: Layout = {
        f"{estimated}energy, cold": ("battery.computing_joules", energy),
        "share of scan and fix": ("battery.computing_share", _small_share),
        "energy per day": ("battery.computing_joules_per_day", energy),
        "battery per day": ("battery.computing_battery_per_day", _small_share),
        "and for scans": ("battery.scanning_battery_per_day", _small_share),
    }
    scored, timed = [row for row in rows if row.accuracy], [row for row in rows if row.cost]
    chips = dict.fromkeys(chip for row in rows for chip in row.chips)
    tables = {
        "Accuracy": _table(scored, accuracy),
        "Training": _table(scored, training),
        "The time of a fix": _table(timed, latency),
        "The resources of a fix": _table(timed, resources),
        **{f"On an emulated {chip}": _chip_table(rows, chip) for chip in chips},
        "Battery": _table([row for row in rows if row.battery], battery),
    }
    return {title: table for title, table in tables.items() if len(table.header) > 1}


def as_csv(rows: Sequence[Row], shared: Mapping[str, object]) -> str:
    """Return a line for each row, which ends with the `shared` columns."""
    records = [_flattened(row) | dict(shared) for row in rows]
    text = io.StringIO()
    writer = csv.DictWriter(text, dict.fromkeys(name for record in records for name in record))
    writer.writeheader()
    writer.writerows({name: _cell(value) for name, value in record.items()} for record in records)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    return guard(value) if isinstance(value, str) else value


def _flattened(row: Row) -> dict[str, Any]:
    record = {name: value for name, value in vars(row).items() if name not in _PARTS}
    for part, kind in _PARTS.items():
        record |= {item.name: getattr(getattr(row, part), item.name, None) for item in fields(kind)}
        intervals = getattr(getattr(row, part), "intervals", {})
        for name in _INTERVALS.get(part, ()):
            record[f"{name}_low"], record[f"{name}_high"] = intervals.get(name, (None, None))
    for chip, cost in row.chips.items():
        record |= {f"{chip}_{name}": value for name, value in vars(cost).items()}
    record |= {"training_cpu": row.cpu, "cpu": row.cost.cpu if row.cost else row.cpu}
    return {name: value for name, value in record.items() if name not in _NOT_IN_CSV}


def _table(rows: list[Row], layout: Layout) -> TextTable:
    cells = {"method": [row.method for row in rows]}
    for title, (path, style) in layout.items():
        column = ["" if value is None else style(value) for value in map(attrgetter(path), rows)]
        if any(column):
            cells[title] = [cell or "-" for cell in column]
    return TextTable(list(cells), [list(row) for row in zip(*cells.values(), strict=True)])


def _chip_table(rows: Sequence[Row], chip: str) -> TextTable:
    costs = {row.method: row.chips[chip] for row in rows if chip in row.chips}
    cells = [[name, f"{c.instructions:,}", byte_size(c.ram_bytes)] for name, c in costs.items()]
    return TextTable(["method", f"instructions on an emulated {chip}", "RAM"], cells)


def _interval(name: str, style: Callable[[float], str], intervals: dict[str, list[float]]) -> str:
    return " to ".join(map(style, intervals.get(name, ())))


def _small_share(share: float) -> str:
    return f"{np.format_float_positional(100 * share, 3, fractional=False, trim='-')}%"


def _short_windows(report: Report) -> str:
    return f"{report.scans_per_fix:.1f}" if report.scans_per_fix < report.window else ""


def _scored_share(report: Report) -> str:
    """Format the fraction of fixes that have an error, if it is not all, as for a hybrid."""
    share = report.scored_positions / report.fixes
    return f"{share:.0%}" if 0 < share < 1 else ""
