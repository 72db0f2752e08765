"""The result of a comparison, and its output as tables, JSON, CSV, figures and a web page."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fastloc.base.errors import InputError
from fastloc.base.files import PathLike, make_folder, write_atomically
from fastloc.base.packages import explain_missing_packages
from fastloc.base.text import columns, printable
from fastloc.study.cost import machine
from fastloc.study.cost.fix_cost import MIN_P99_SAMPLES, ROUNDS, Device
from fastloc.study.problem import Design
from fastloc.study.report.floor_plan import FloorPlan
from fastloc.study.report.site_maps import SiteMaps
from fastloc.study.report.tables import as_csv, result_tables
from fastloc.study.runs import Row

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from fastloc.study.report.summary import Summary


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
    baseline : str or None
        The method that the summary compares the others with, if one was chosen.
    device : Device
        The `scan_rate`, `scan_joules` and `battery_wh` that were given.
    citations : sequence of str
        The citation and licence of each named data set.
    floor_plan : FloorPlan or None
        The picture behind the maps.
    """

    rows: Sequence[Row]
    design: Design
    versions: dict[str, str] = field(default_factory=machine.versions)
    baseline: str | None = None
    device: Device = field(default_factory=Device)
    citations: Sequence[str] = ()
    floor_plan: FloorPlan | None = field(default=None, compare=False)
    _site_maps: dict[str, SiteMaps] = field(default_factory=dict, compare=False)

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
        """Show one site's tables in full, and several sites or seeds as their summary."""
        groups = self.groups()
        if len(groups) == 1 or not (summary := self._default_summary()):
            return self.details()
        failures = Counter((row.method, row.failure) for row in self.rows if row.failure)
        lines = [*groups]
        for (method, reason), count in failures.items():
            lines.append(f"{method} failed in {count} of {len(groups)} runs: {reason}")
        tests, notes = ("\n".join(map(printable, each)) for each in (lines, self.notes()))
        return f"{tests}\n\n{summary}\n{notes}".rstrip()

    def details(self) -> str:
        """Return the tables of every site and seed, as text."""
        blocks = []
        for title, rows in self.groups().items():
            blocks += [
                printable(title),
                *(table.to_text() for table in result_tables(rows).values()),
            ]
            if failed := [(row.method, f"no result: {row.failure}") for row in rows if row.failure]:
                blocks.append(columns(failed))
        return "\n\n".join([*blocks, "\n".join(map(printable, self.notes()))]).rstrip()

    @explain_missing_packages()
    def summary(self, baseline: str | None = None, metric: str = "mean") -> "Summary":
        """Compare every method with a baseline, over all sites and seeds.

        Parameters
        ----------
        baseline : str, optional
            A method's name. The default is the one given to `compare`, or else "knn", or else
            the first method. A method that failed on a site is not chosen by default.
        metric : {"mean", "median", "p75", "p95", "ipin_score"}, default "mean"
            The measure of error.

        Returns
        -------
        Summary
            Ratios, ranks and significance tests. Print it to see the tables.
        """
        from fastloc.study.report.summary import Summary

        return Summary.of(self.rows, baseline or self.baseline, metric)

    def groups(self) -> dict[str, list[Row]]:
        """Group the rows by site and seed. Each key is a title that describes the test."""
        window = f", windows of {self.design.window}" if self.design.window > 1 else ""
        groups: dict[str, list[Row]] = {}
        for row in self.rows:
            title = f"{row.site or 'Survey'}, seed {row.seed}{window}; {row.split}"
            groups.setdefault(title, []).append(row)
        return groups

    def notes(self) -> list[str]:
        """Return sentences that say how time and energy were measured, and credit the data."""
        costs = [row.cost for row in self.rows if row.cost]
        if not costs:
            return list(self.citations)
        cpus, sources, paths, governors = (
            "; ".join(sorted({getattr(cost, name) for cost in costs} - {None}))
            for name in ("cpu", "energy_source", "cpu_path", "governor")
        )
        loads = [cost.load for cost in costs if cost.load is not None]
        conditions = [f"CPU path {paths}"] * bool(paths) + [f"governor {governors or 'unknown'}"]
        conditions += [f"load up to {max(loads):.2f} per core"] if loads else []
        notes = [
            f"Times are for one fix on one thread of {cpus} ({', '.join(conditions)}).",
            f"Their intervals come from {ROUNDS} rounds. Cold fixes follow a cache flush. "
            f"A p99 is withheld below {MIN_P99_SAMPLES} calls.",
            f"Energy is {sources}, and leaves out the radio's scan.",
        ]
        if not any(row.chips or (row.cost and row.cost.instructions) for row in self.rows):
            notes.append(
                "This machine cannot count instructions; to count them under an emulator, add "
                "--target cortex-m4 (targets=)."
            )
        if noise := [cost.noise for cost in costs if cost.noise]:
            notes.append(
                f"{len(noise)} of {len(costs)} timings are noisy (in one, {noise[0]}); "
                "time them for longer, or on an idle machine."
            )
        return [*notes, *self.citations]

    def as_dict(self) -> dict[str, Any]:
        """Return the whole study as a dict that can be written as JSON."""
        summary = self._default_summary()
        return {
            "versions": self.versions,
            "design": self.design._asdict(),
            "device": self.device._asdict(),
            "notes": self.notes(),
            "summary": summary and summary.as_dict(),
            "rows": [row.as_dict() for row in self.rows],
        }

    def to_json(self) -> str:
        """Return the result of `as_dict` as JSON text."""
        return json.dumps(self.as_dict(), indent=2, allow_nan=False) + "\n"

    def to_csv(self) -> str:
        """Return CSV text with a line for each row. Nested results, like the CDF, are left out."""
        versions = {f"{name}_version": number for name, number in self.versions.items()}
        return as_csv(self.rows, {"per_point": self.design.per_point, **versions})

    @explain_missing_packages()
    def to_html(self) -> str:
        """Return a web page that opens on the summary. It needs no other file and no network."""
        from jinja2 import Environment, PackageLoader

        from fastloc.study.report.figures import as_data_url
        from fastloc.study.report.summary_figures import draw_summary

        def embedded(figures: dict[str, "Figure"]) -> dict[str, str]:
            return {name: as_data_url(figure) for name, figure in figures.items()}

        drawn, summary = list(self._first_seeds().values()), self._default_summary()
        sections = [
            {
                "title": title,
                "rows": rows,
                "tables": result_tables(rows),
                "figures": embedded(self._draw_site(rows)) if rows in drawn else {},
            }
            for title, rows in self.groups().items()
        ]
        overview = embedded(draw_summary(summary, self._methods())) if summary else {}
        pages = Environment(loader=PackageLoader("fastloc.study.report"), autoescape=True)
        page = pages.get_template("report.html")
        return page.render(study=self, summary=summary, overview=overview, sections=sections)

    def save(self, path: PathLike) -> None:
        """Write the study to a file.

        Parameters
        ----------
        path : str or path-like
            The suffix chooses the format. .json, .csv and .html have all results; .md and .tex
            have the summary's tables.
        """
        formats = {".json": self.to_json, ".csv": self.to_csv, ".html": self.to_html}
        formats |= {
            ".md": lambda: self.summary().to_markdown(),
            ".tex": lambda: self.summary().to_latex(),
        }
        if (suffix := Path(path).suffix.lower()) not in formats:
            raise InputError(f"{path}: a study is saved as {', '.join(formats)}; use one of those")
        write_atomically(path, formats[suffix]())

    @explain_missing_packages()
    def save_figures(self, folder: PathLike, format: str = "svg") -> list[Path]:
        """Write each figure to a file of its own.

        Parameters
        ----------
        folder : str or path-like
            The folder to write to. It is created if necessary.
        format : {"svg", "png", "pdf"}, default "svg"
            The image format.

        Returns
        -------
        list of Path
            The files written. A site's figures show its first seed. With several sites, their
            names start with the site's, and the summary's figures come first.
        """
        from fastloc.study.report.figures import save_figure
        from fastloc.study.report.summary_figures import draw_summary

        sites, summary = self._first_seeds(), self._default_summary()
        figures = draw_summary(summary, self._methods()) if summary and len(sites) > 1 else {}
        for stem, rows in zip(_file_stems(list(sites)), sites.values(), strict=True):
            prefix = f"{stem}-" if len(sites) > 1 else ""
            figures |= {prefix + name: figure for name, figure in self._draw_site(rows).items()}
        written = [make_folder(folder) / f"{name}.{format}" for name in figures]
        for figure, path in zip(figures.values(), written, strict=True):
            save_figure(figure, path)
        return written

    def _draw_site(self, rows: Sequence[Row]) -> dict[str, "Figure"]:
        from fastloc.study.report.figures import draw_all
        from fastloc.study.report.maps import draw_site

        site = self._site_maps.get(rows[0].site)
        return draw_all(rows, self.floor_plan) | (draw_site(site, self.floor_plan) if site else {})

    def _methods(self) -> list[str]:
        return list(dict.fromkeys(row.method for row in self.rows))

    def _first_seeds(self) -> dict[str, list[Row]]:
        firsts: dict[str, list[Row]] = {}
        for rows in self.groups().values():
            firsts.setdefault(rows[0].site, rows)
        return firsts

    def _default_summary(self) -> "Summary | None":
        """Return the summary, unless the baseline or every method failed."""
        try:
            return self.summary()
        except InputError:
            return None


def _file_stems(sites: list[str]) -> list[str]:
    """Make a safe and distinct start of a file name from each site's name."""
    stems = [re.sub(r"\W+", "-", site).strip("-")[:60] or "site" for site in sites]
    distinct = len({stem.casefold() for stem in stems}) == len(stems)
    return stems if distinct else [f"{stem}-{number}" for number, stem in enumerate(stems, 1)]
