from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import fastloc
from fastloc.base.errors import InputError
from fastloc.base.files import make_folder, write_atomically
from fastloc.cli import options
from fastloc.cli.reading import with_read_options
from fastloc.cli.terminal import print_result

if TYPE_CHECKING:
    from fastloc.survey.readers import ReadOptions


@click.command()
@click.argument("train", type=Path, required=False)
@click.argument("test", type=Path, required=False)
@options.repeatable("-m", "--method", "methods", help="Such as horus or knn:k=3")
@options.window
@options.hold_out
@options.folds
@options.per_point
@options.as_json
@options.path("--csv", help="Also write the rows as CSV.")
@options.path("--report", help="Also write an HTML report.")
@options.path("--figures", metavar="FOLDER", help="Also save the figures.")
@click.option("--figure-format", type=click.Choice(["svg", "png"]), default="svg")
@click.option("--seconds", default=1.0, help="How long to time each method.")
@click.option("--watts", default=10.0, help="The power of a busy core, for estimating energy.")
@options.repeatable("--site", "sites", metavar="TRAIN[,TEST]", help="Another site")
@options.repeatable("--seed", type=int, default=[0], help="The random seed")
@click.option("--jobs", default=1, help="The number of processes; -1 for one per core.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
@options.path("--resume", metavar="FOLDER", help="Keep finished work here, and skip what is done.")
@with_read_options
def compare(
    train: Path | None,
    test: Path | None,
    methods: tuple[str, ...],
    sites: tuple[str, ...],
    hold_out: str,
    as_json: bool,
    csv: Path | None,
    report: Path | None,
    figures: Path | None,
    figure_format: str,
    reading: "ReadOptions",
    **study_options: Any,
) -> None:
    """Compare methods on accuracy, size, speed and energy.

    Without TEST, it tests on part of TRAIN: whole days, devices, points or stretches of time.
    """
    from fastloc.study.comparison import DEFAULT_METHODS

    named = [[path for path in (train, test) if path]] if train else []
    named += [[Path(name) for name in site.split(",", 1)] for site in sites]
    if not named:
        raise InputError("there is nothing to compare on; name a survey file, or give --site")
    options.check_outputs([csv, report], [path for files in named for path in files])
    options.check_replaceable(csv, b"site,method,seed,data_hash,", "a study's CSV")
    options.check_replaceable(report, b"<!doctype html>", "a report")
    if figures:
        make_folder(figures)
    parsed_methods = [options.parse_method(method) for method in methods or DEFAULT_METHODS]

    surveys = {}
    for (first, *rest), name in zip(named, _site_names(named), strict=True):
        surveys[name] = (
            options.read_survey([first], reading),
            options.read_survey(rest, reading) if rest else None,
        )
    study = fastloc.compare(surveys, methods=parsed_methods, split=hold_out, **study_options)
    try:
        if csv:
            write_atomically(csv, study.to_csv())
        if report:
            write_atomically(report, study.to_html())
        if figures:
            study.save_figures(figures, figure_format)
    finally:  # print the results even if saving them failed
        print_result(study.to_json().rstrip() if as_json else study)


def _site_names(sites: list[list[Path]]) -> list[str]:
    """Name each site by its folder and file only, so that a report reveals no full path."""
    names = [Path(*files[0].parts[-2:]).as_posix() for files in sites]
    return [
        name if names.count(name) == 1 else f"{name} ({at})" for at, name in enumerate(names, 1)
    ]
