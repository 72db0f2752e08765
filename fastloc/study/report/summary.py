"""The summary of a study, as tables and sentences."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from fastloc.base.text import byte_size, duration, printable
from fastloc.study.report.markup import TextTable, escape_markdown
from fastloc.study.statistics import ALPHA, METRICS, Statistics

_FEW_SITES = 5


class Summary(Statistics):
    """Every method against a baseline, over all sites. `Study.summary` returns one.

    Print it to see its tables. A *grid* is a dict by site of dicts by method, such as
    `summary.ratios["tut1"]["auto"]`. A method that failed on a site has no entry there.

    Attributes
    ----------
    baseline, metric : str
        The method and the measure of error that the ratios refer to.
    sites, methods, seeds : list
        What was compared. The methods are in order of mean rank, best first.
    left_out : list of str
        The methods without a result on any site, as they failed or did not locate every scan.
    zone_sites : list of str
        The sites without coordinates. Their error is the fraction of wrong zones.
    errors, deviations : grid
        The error's mean over the seeds, and its standard deviation if there are several.
    ratios, ranks : grid
        The error divided by the baseline's, and its rank. A method that failed is ranked last.
    p_values : grid
        Wilcoxon's signed-rank test against the baseline, with Holm's correction within each site.
        It pairs the mean errors of held-out units, so it exists only for the metric "mean".
    units : dict of str to int
        The number of held-out units of each site.
    mean_ratios, mean_ranks : dict of str to float
        Each method's geometric mean of its ratios, and the mean of its ranks.
    friedman_p, critical_difference : float or None
        Friedman's test of the ranks, and Nemenyi's critical difference at the 5% level. They need
        at least two sites and three methods.
    fix_seconds, training_seconds, model_bytes : dict of str to float
        Each method's geometric mean over the sites.
    instructions : dict
        The same for the instructions of a fix, by emulated chip and then by method.
    noisy : list of str
        The methods whose timing was noisy in any run.
    """

    def __repr__(self) -> str:
        blocks = [f"{printable(title)}\n\n{t.to_text()}" for title, t in self.tables().items()]
        return "\n\n".join([*blocks, "\n".join(map(printable, self.notes()))]).rstrip()

    def _repr_markdown_(self) -> str:
        return self.to_markdown()

    def as_dict(self) -> dict[str, Any]:
        """Return the attributes as a dict that can be written as JSON."""
        return asdict(self)

    def to_markdown(self) -> str:
        """Return the tables and their notes as Markdown."""
        blocks = [
            f"{escape_markdown(title)}\n\n{t.to_markdown()}" for title, t in self.tables().items()
        ]
        notes = " ".join(map(escape_markdown, self.notes()))
        return "\n\n".join(["<!-- fastloc study -->", *blocks, notes]).rstrip() + "\n"

    def to_latex(self) -> str:
        """Return the tables as LaTeX, to `\\input` into a document that uses booktabs."""
        (title, ratios), (caption, errors) = self.tables().items()
        tables = ratios.to_latex(" ".join([title, *self.notes()])), errors.to_latex(caption)
        return "% fastloc study; needs \\usepackage{booktabs}\n" + "\n\n".join(tables) + "\n"

    def tables(self) -> dict[str, TextTable]:
        """Return the table of ratios and the table of errors, by their captions."""
        metric, seeds = METRICS[self.metric], len(self.seeds)
        over_seeds = (
            f" over {seeds} seeds, ± the standard deviation if it varies" if seeds > 1 else ""
        )
        unit = "" if self.sites == self.zone_sites else " in metres"
        zones = " Percentages are wrong zones." if self.zone_sites else ""
        footer: dict[str, tuple[Mapping[str, float], Callable[[float], str]]] = {
            "geometric mean": (self.mean_ratios, "{:.2f}".format),
            "mean rank": (self.mean_ranks, "{:.2f}".format),
            "time of a fix": (self.fix_seconds, duration),
            "training": (self.training_seconds, duration),
            "model": (self.model_bytes, byte_size),
        }
        for chip, counts in self.instructions.items():
            footer[f"{chip} instructions"] = counts, "{:,.0f}".format
        totals = [
            [name, *(style(values[m]) if m in values else "-" for m in self.methods)]
            for name, (values, style) in footer.items()
            if values
        ]
        return {
            f"The {metric} relative to {self.baseline}; lower is better.": self._grid(
                self._ratio, totals
            ),
            f"The {metric}{unit}{over_seeds}.{zones}": self._grid(self._error, []),
        }

    def notes(self) -> list[str]:
        """Return sentences that say what the tests found, and how to read the tables."""
        notes = []
        if any(self.p_values.values()):
            notes.append(
                f"A star marks a difference from {self.baseline} with p < {ALPHA} (Wilcoxon's "
                "signed-rank test over held-out units, with Holm's correction)."
            )
        if self.friedman_p is not None:
            verdict = "the methods differ" if self.friedman_p < ALPHA else "no difference is shown"
            few = ", and is rough with so few sites" if len(self.sites) < _FEW_SITES else ""
            notes += [
                f"Friedman's test over {len(self.sites)} sites gives p = {self.friedman_p:.2g}"
                f"{few}: {verdict}.",
                f"Nemenyi's critical difference of ranks is {self.critical_difference:.2f}.",
            ]
        if any(len(errors) < len(self.methods) for errors in self.errors.values()):
            notes.append("A method that failed on a site ranks last there, and gets no mean.")
        if self.left_out:
            names = ", ".join(self.left_out)
            notes.append(f"Left out, for failing or for not locating every scan: {names}.")
        if not all(self.ratios.values()):
            notes.append("A site has no ratios if the baseline failed there or made no error.")
        if len(self.sites) > 1 and self.model_bytes:
            notes.append("Costs are geometric means over the sites.")
        if self.noisy:
            names = "all methods" if self.noisy == self.methods else ", ".join(self.noisy)
            notes.append(f"The time of a fix is not reliable for {names}, as a timing was noisy.")
        return notes

    def _grid(self, cell: Callable[[str, str], str], totals: list[list[str]]) -> TextTable:
        rows = [
            [
                site or "survey",
                *(cell(site, m) if m in self.errors[site] else "failed" for m in self.methods),
            ]
            for site in self.sites
        ]
        best = [
            (row, column)
            for row, ranks in enumerate(self.ranks.values())
            for column, method in enumerate(self.methods, 1)
            if ranks[method] == min(ranks.values())
        ]
        return TextTable(["site", *self.methods], rows + totals, best, len(totals))

    def _ratio(self, site: str, method: str) -> str:
        star = "*" if self.p_values[site].get(method, 1) < ALPHA else ""
        return f"{self.ratios[site][method]:.2f}{star}" if self.ratios[site] else f"-{star}"

    def _error(self, site: str, method: str) -> str:
        style = "{:.1%}" if site in self.zone_sites else "{:.2f}"
        values = self.errors[site][method], self.deviations[site].get(method) or None
        return " ± ".join(style.format(value) for value in values if value is not None)
