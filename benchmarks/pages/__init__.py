"""The manual's results pages, each made from CSV files.

A page's module has:

- `EXPERIMENTS`, the `module:function` that measures each of its CSV files;
- `figures(data)`, its figures by file name, where `data` has a data frame for each CSV file;
- `table(data)`, the rows of its summary table, header first.
"""

import re
from importlib import import_module
from pathlib import Path

import matplotlib
import polars as pl

from fastloc.base.files import write_atomically
from fastloc.study.report.figures import STYLE, save_figure

FOLDER = Path(__file__).parents[2] / "docs" / "results"
NAMES = (
    "comparison",
    "accuracy",
    "reliability",
    "upkeep",
    "tracking",
    "speed",
    "trees",
    "gradient-boosting",
    "boosting",
    "scaling",
    "embedding",
    "reading",
    "boosted-trees",
    "hybrid-zones",
    "filter-cascade",
)
_GENERATED = re.compile(r"(?s)(<!-- generated table -->\n).*?(<!-- end of table -->)")


def module_of(page):
    return import_module(f"{__name__}.{page.replace('-', '_')}")


def csv_file(page, experiment):
    return FOLDER / "data" / page / f"{experiment}.csv"


def markdown_file(page):
    return next(FOLDER.rglob(f"{page}.md"))


def redraw(page):
    """Make the page's figures and table from its CSV files."""
    module, file = module_of(page), markdown_file(page)
    data = {
        name: pl.read_csv(csv_file(page, name), infer_schema_length=None)
        for name in module.EXPERIMENTS
    }
    with matplotlib.rc_context(STYLE):
        for name, figure in module.figures(data).items():
            save_figure(figure, FOLDER / "figures" / f"{name}.png")

    header, *rows = module.table(data)
    lines = (f"| {' | '.join(map(str, row))} |\n" for row in [header, ["---"] * len(header), *rows])
    table, text = "".join(lines), file.read_text("utf-8")
    write_atomically(file, _GENERATED.sub(lambda found: f"{found[1]}\n{table}\n{found[2]}", text))
