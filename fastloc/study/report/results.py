"""The result of a comparison, and its output as tables, JSON, CSV, figures and a web page."""

import csv
import io
import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from fastloc.base.errors import InputError
from fastloc.base.files import PathLike, make_folder, write_atomically
from fastloc.base.packages import explain_missing_packages
from fastloc.base.text import byte_size, columns, duration, energy, printable
from fastloc.study.accuracy.evaluation import Report
from fastloc.study.cost import machine
from fastloc.study.cost.timing import ROUNDS, FixCost
from fastloc.study.runs import Design, Row
from fastloc.survey.formulas import guard

_NESTED = {"intervals", "confusion", "cdf", "error_map", "drift", "errors"}


class TextTable(NamedTuple):
    """A table whose cells are already formatted."""

    header: list[str]
    rows: list[list[str]]


@dataclass(frozen=True, repr=False)
class Study:
    """The result of `compare`.

    Print a study to see its tables. Iterate over it to get its rows, or use `study["knn"]` to get
    one method's row.

    Attributes
    ----------
    rows : sequence of Row
        A row for each site, seed and method.
    design : Design
        The `window`, `split`, `folds` and `per_point` that were used.
    versions : dict of str to str
        The versions of Python, fastloc and the main libraries.
    """

    rows: Sequence[Row]
    design: Design
    versions: dict[str, str] = field(default_factory=machine.versions)

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, method: str) -> Row:
        """Return this method's row. The study must have only one site and one seed."""
        found = [row for row in self.rows if row.method == method]
        if len(found) != 1:
            raise InputError(f"the study has {len(found)} rows for {method!r}; use study.rows")
        return found[0]

    def __repr__(self) -> str:
        blocks = []
        for title, rows in self.groups().items():
            blocks.append(printable(title))
            blocks += [
                columns([table.header, *table.rows], "<" + ">" * len(table.header))
                for table in result_tables(rows).values()
            ]
            if failed := [(row.method, f"no result: {row.failure}") for row in rows if row.failure]:
                blocks.append(columns(failed))
        return "\n\n".join([*blocks, "\n".join(map(printable, self.notes()))]).rstrip()

    def groups(self) -> dict[str, list[Row]]:
        """Group the rows by site and seed. Each key is a title that describes the test."""
        window = f", windows of {self.design.window}" if self.design.window > 1 else ""
        groups: dict[str, list[Row]] = {}
        for row in self.rows:
            title = f"{row.site or 'Survey'}, seed {row.seed}{window}; {row.split}"
            groups.setdefault(title, []).append(row)
        return groups

    def notes(self) -> list[str]:
        """Return sentences that say how time and energy were measured."""
        costs = [row.cost for row in self.rows if row.cost]
        if not costs:
            return []
        cpus, sources = (
            "; ".join(sorted({getattr(cost, name) for cost in costs}))
            for name in ("cpu", "energy_source")
        )
        return [
            f"Times are for one fix on one thread of {cpus}.",
            f"The spread is the range of {ROUNDS} rounds' p50. Cold fixes follow a cache flush.",
            f"Energy is {sources}, and leaves out the radio's scan.",
        ]

    def as_dict(self) -> dict[str, Any]:
        """Return the versions, design, notes and rows as a dict that can be written as JSON."""
        return {
            "versions": self.versions,
            "design": self.design._asdict(),
            "notes": self.notes(),
            "rows": [row.as_dict() for row in self.rows],
        }

    def to_json(self) -> str:
        """Return the result of `as_dict` as JSON text."""
        return json.dumps(self.as_dict(), indent=2, allow_nan=False) + "\n"

    def to_csv(self) -> str:
        """Return CSV text with a line for each row. Nested results, like the CDF, are left out."""
        shared: dict[str, object] = {"per_point": self.design.per_point}
        shared |= {f"{name}_version": number for name, number in self.versions.items()}
        records = [_flattened(row) | shared for row in self.rows]
        text = io.StringIO()
        writer = csv.writer(text)
        writer.writerow(records[0])
        for record in records:
            writer.writerow(guard(v) if isinstance(v, str) else v for v in record.values())
        return text.getvalue()

    @explain_missing_packages()
    def to_html(self) -> str:
        """Return a web page of tables and figures. It needs no other file and no network."""
        from jinja2 import Environment, PackageLoader

        from fastloc.study.report.figures import as_data_url, draw_all

        sections = [
            {
                "title": title,
                "rows": rows,
                "tables": result_tables(rows),
                "figures": {name: as_data_url(figure) for name, figure in draw_all(rows).items()},
            }
            for title, rows in self.groups().items()
        ]
        pages = Environment(loader=PackageLoader("fastloc.study.report"), autoescape=True)
        return pages.get_template("report.html").render(study=self, sections=sections)

    def save(self, path: PathLike) -> None:
        """Write the study to a file.

        Parameters
        ----------
        path : str or path-like
            The suffix chooses the format: .json, .csv or .html.
        """
        formats = {".json": self.to_json, ".csv": self.to_csv, ".html": self.to_html}
        if (suffix := Path(path).suffix.lower()) not in formats:
            raise InputError(f"{path}: a study is saved as .json, .csv or .html; use one of those")
        write_atomically(path, formats[suffix]())

    @explain_missing_packages()
    def save_figures(self, folder: PathLike, format: str = "svg") -> list[Path]:
        """Write each figure to a file of its own.

        Parameters
        ----------
        folder : str or path-like
            The folder to write to. It is created if necessary.
        format : {"svg", "png"}, default "svg"
            The image format.

        Returns
        -------
        list of Path
            The files written. With several sites or seeds, their names end in a number.
        """
        from fastloc.study.report.figures import draw_all, save_figure

        groups, written = self.groups().values(), []
        for number, rows in enumerate(groups, 1):
            for name, figure in draw_all(rows).items():
                stem = f"{name}-{number}" if len(groups) > 1 else name
                written.append(make_folder(folder) / f"{stem}.{format}")
                save_figure(figure, written[-1])
        return written


def result_tables(rows: Sequence[Row]) -> dict[str, TextTable]:
    """Format the rows as tables of accuracy, training and fix cost. Drop empty columns."""
    metres, share = "{:.2f}".format, "{:.1%}".format
    estimated = any(row.cost.energy_estimated for row in rows if row.cost)
    accuracy: dict[str, tuple[str, Callable[[Any], str]]] = {
        "mean m": ("accuracy.mean", metres),
        "95% interval": ("accuracy.intervals", _interval),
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
    training: dict[str, tuple[str, Callable[[Any], str]]] = {
        "training": ("training_seconds", duration),
        "peak memory": ("peak_memory_bytes", byte_size),
        "model": ("model_bytes", byte_size),
    }
    fix: dict[str, tuple[str, Callable[[Any], str]]] = {
        "p50": ("cost.p50_seconds", duration),
        "spread": ("cost.latency_spread", "{:.0%}".format),
        "p99": ("cost.p99_seconds", duration),
        "cold p50": ("cost.cold_p50_seconds", duration),
        "cold p99": ("cost.cold_p99_seconds", duration),
        "batch fixes/s": ("cost.fixes_per_second", "{:,.0f}".format),
        "CPU": ("cost.cpu_seconds", duration),
        "estimated energy" if estimated else "energy": ("cost.energy_joules", energy),
    }
    scored, timed = [row for row in rows if row.accuracy], [row for row in rows if row.cost]
    parts = {"Accuracy": (scored, accuracy), "Training": (scored, training), "A fix": (timed, fix)}
    return {name: _table(*part) for name, part in parts.items() if part[0]}


def _table(rows: list[Row], layout: dict[str, tuple[str, Callable[[Any], str]]]) -> TextTable:
    cells = {"method": [row.method for row in rows]}
    for title, (path, style) in layout.items():
        column = ["" if value is None else style(value) for value in map(attrgetter(path), rows)]
        if any(column):
            cells[title] = [cell or "-" for cell in column]
    return TextTable(list(cells), [list(row) for row in zip(*cells.values(), strict=True)])


def _interval(intervals: dict[str, list[float]]) -> str:
    return "{:.2f} to {:.2f}".format(*intervals["mean"]) if "mean" in intervals else ""


def _short_windows(report: Report) -> str:
    return f"{report.scans_per_fix:.1f}" if report.scans_per_fix < report.window else ""


def _scored_share(report: Report) -> str:
    """Format the fraction of fixes that have an error, if it is not all, as for a hybrid."""
    share = report.scored_positions / report.fixes
    return f"{share:.0%}" if 0 < share < 1 else ""


def _flattened(row: Row) -> dict[str, Any]:
    record = {name: value for name, value in vars(row).items() if name not in ("accuracy", "cost")}
    for item in fields(Report):
        if item.name not in _NESTED:
            record[item.name] = getattr(row.accuracy, item.name, None)
    interval = row.accuracy and row.accuracy.intervals.get("mean")
    record["mean_low"], record["mean_high"] = interval or (None, None)
    return (
        record
        | {item.name: getattr(row.cost, item.name, None) for item in fields(FixCost)}
        | {
            "training_cpu": row.cpu,
            "cpu": row.cost.cpu if row.cost else row.cpu,
        }
    )
