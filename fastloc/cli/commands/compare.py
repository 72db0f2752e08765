import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import click

import fastloc
from fastloc.base.errors import InputError
from fastloc.base.files import make_folder, write_atomically
from fastloc.cli import options
from fastloc.cli.plans import PlanOptions, with_plan_options
from fastloc.cli.reading import with_read_options
from fastloc.cli.study_file import Entry, apply_study_file
from fastloc.cli.terminal import print_result

if TYPE_CHECKING:
    from fastloc.study.method import Method
    from fastloc.survey.readers import ReadOptions

# How each kind of output starts. Any other file of that name may be the user's own work.
_OUTPUTS = {
    ".csv": (b"site,method,seed,data_hash,", "a study's CSV"),
    ".html": (b"<!doctype html>", "a report"),
    ".json": (b'{\n  "versions": {\n    "fastloc"', "a study's JSON"),
    ".md": (b"<!-- fastloc study -->", "a study's summary"),
    ".tex": (b"% fastloc study;", "a study's summary"),
}


class _Site(NamedTuple):
    name: str
    files: list[Path]
    dataset: str | None = None


@click.command()
@click.argument("train", type=Path, required=False)
@click.argument("test", type=Path, required=False)
@options.path(
    "--config",
    is_eager=True,
    expose_value=False,
    callback=apply_study_file,
    help="Take the options from this TOML study file.",
)
@options.repeatable(
    "--site",
    "sites",
    type=click.UNPROCESSED,
    metavar="NAME|TRAIN[,TEST]",
    help="A named data set such as tut1, or survey files",
)
@options.repeatable(
    "-m",
    "--method",
    "methods",
    type=click.UNPROCESSED,
    help="Such as knn:k=3, my_module:MyMethod, site.floc or predictions.csv",
)
@click.option("--baseline", metavar="METHOD", help="The method that the summary is relative to.")
@options.window
@options.hold_out
@options.folds
@options.per_point
@options.repeatable("--seed", type=int, default=[0], help="The random seed")
@options.as_json
@click.option("--details", is_flag=True, help="Print the tables of every site and seed.")
@options.repeatable(
    "--save", type=Path, metavar="FILE", help="Write .md, .tex, .json, .csv or .html"
)
@options.path("--csv", help="Also write the rows as CSV.")
@options.path("--report", help="Also write an HTML report.")
@options.path("--figures", metavar="FOLDER", help="Also save the figures.")
@click.option("--figure-format", type=click.Choice(["svg", "png", "pdf"]), default="svg")
@click.option("--seconds", default=1.0, help="How long to time each method.")
@click.option("--watts", default=10.0, help="The power of a busy core, for estimating energy.")
@click.option("--scan-rate", type=float, metavar="HZ", help="A device's scans per second.")
@click.option("--scan-joules", type=float, metavar="J", help="The energy of one of its scans.")
@click.option("--battery-wh", type=float, metavar="WH", help="The capacity of its battery.")
@options.repeatable(
    "--target", "targets", metavar="CHIP", help="Count instructions on this emulated chip"
)
@click.option("--jobs", default=1, help="The number of processes; -1 for one per core.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
@options.path("--resume", metavar="FOLDER", help="Keep finished work here, and skip what is done.")
@with_plan_options
@with_read_options
def compare(
    train: Path | None,
    test: Path | None,
    methods: tuple[str | Entry, ...],
    sites: tuple[str | Entry, ...],
    hold_out: str,
    as_json: bool,
    details: bool,
    save: tuple[Path, ...],
    csv: Path | None,
    report: Path | None,
    figures: Path | None,
    figure_format: str,
    plan: PlanOptions,
    reading: "ReadOptions",
    **study_options: Any,
) -> None:
    """Compare methods on accuracy, size, speed and energy.

    Without TEST, it tests on part of TRAIN: whole days, devices, walks, points or visits.
    """
    from fastloc.study.comparison import DEFAULT_METHODS

    chosen = [_site_of_files([path for path in (train, test) if path])] if train else []
    chosen += map(_site, sites)
    if not chosen:
        raise InputError("there is nothing to compare on; name a survey file, or give --site")
    with redirect_stdout(sys.stderr):  # what a user's module prints must not get into the JSON
        candidates = list(map(_method, methods or DEFAULT_METHODS))
    inputs = [path for site in chosen for path in site.files]
    options.check_outputs([csv, report, *save], inputs)
    for path, suffix in [(csv, ".csv"), (report, ".html"), *((p, p.suffix.lower()) for p in save)]:
        if suffix not in _OUTPUTS:
            raise InputError(f"{path}: a study is saved as {', '.join(_OUTPUTS)}; use one of those")
        options.check_replaceable(path, *_OUTPUTS[suffix])
    is_drawn = report or figures or any(path.suffix.lower() == ".html" for path in save)
    study_options["floor_plan"] = plan.open([] if chosen[1:] else inputs, is_drawn, "--report FILE")
    if figures:
        make_folder(figures)

    surveys = _surveys(chosen, reading)
    with redirect_stdout(sys.stderr):
        study = fastloc.compare(surveys, methods=candidates, split=hold_out, **study_options)
    try:
        if csv:
            write_atomically(csv, study.to_csv())
        if report:
            write_atomically(report, study.to_html())
        for path in save:
            study.save(path)
        if figures:
            study.save_figures(figures, figure_format)
    finally:  # print the results even if saving them failed
        print_result(study.to_json().rstrip() if as_json else study.details() if details else study)


def _surveys(sites: list[_Site], reading: "ReadOptions") -> dict[str, Any]:
    """Read the sites as `fastloc.compare` takes them. Sites with the same name get a number."""
    names, surveys = [site.name for site in sites], dict[str, Any]()
    for number, (name, files, dataset) in enumerate(sites, 1):
        parts = [options.read_survey([file], reading) for file in files]
        unique = name if names.count(name) == 1 else f"{name} ({number})"
        surveys[unique] = dataset or (parts[0] if len(parts) == 1 else tuple(parts))
    return surveys


def _site(given: str | Entry) -> _Site:
    name, value, folder = given if isinstance(given, Entry) else (None, given, Path())
    parts = value.split(",", 1) if isinstance(value, str) else value
    if not (
        isinstance(parts, list) and len(parts) in (1, 2) and all(isinstance(p, str) for p in parts)
    ):
        raise InputError(f'{value!r} is not a site; give a name, a file, or ["TRAIN", "TEST"]')
    files = [folder / Path(part).expanduser() for part in parts]
    if len(parts) == 1 and parts[0].isalnum() and not files[0].exists():
        dataset = fastloc.datasets.describe(parts[0]).name
        return _Site(name or dataset, [], dataset)
    return _site_of_files(files, name)


def _site_of_files(files: list[Path], name: str | None = None) -> _Site:
    """Name the site by its folder and file only, so that a report reveals no full path."""
    return _Site(name or Path(*files[0].parts[-2:]).as_posix(), files)


def _method(given: str | Entry) -> "Method":
    from fastloc.study.method import Method

    name, value, folder = given if isinstance(given, Entry) else (None, given, Path())
    if isinstance(value, dict):
        settings = dict(value)
        value = settings.pop("method", name), settings
    return Method.of(value, name, folder)
