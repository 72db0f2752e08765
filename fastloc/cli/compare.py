from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import fastloc
from fastloc.base.errors import InputError
from fastloc.base.files import make_folder, write_atomically
from fastloc.cli.options import (
    AsJson,
    Folds,
    HoldOut,
    PerPoint,
    Window,
    check_outputs,
    parse_method,
    read_survey,
)
from fastloc.cli.reading import with_read_options
from fastloc.cli.terminal import show

if TYPE_CHECKING:
    from fastloc.survey.readers import ReadOptions


@with_read_options
def compare(
    reading: "ReadOptions",
    train: Annotated[Path | None, typer.Argument(metavar="TRAIN", help="The survey.")] = None,
    test: Annotated[Path | None, typer.Argument(metavar="TEST", help="Its test scans.")] = None,
    methods: Annotated[
        list[str] | None,
        typer.Option("--method", "-m", help="Such as horus or knn:k=3; repeatable."),
    ] = None,
    window: Window = 1,
    hold_out: HoldOut = "auto",
    folds: Folds = None,
    per_point: PerPoint = None,
    as_json: AsJson = False,
    csv: Annotated[Path | None, typer.Option(help="Also write the rows as CSV.")] = None,
    report: Annotated[Path | None, typer.Option(help="Also write an HTML report.")] = None,
    figures: Annotated[Path | None, typer.Option(help="Also save figures in this folder.")] = None,
    figure_format: Annotated[Literal["svg", "png"], typer.Option(help="Of --figures.")] = "svg",
    seconds: Annotated[float, typer.Option(help="How long to time each method.")] = 1.0,
    watts: Annotated[float, typer.Option(help="Of a busy core, to estimate energy.")] = 10.0,
    sites: Annotated[
        list[str] | None,
        typer.Option("--site", metavar="TRAIN[,TEST]", help="Another site; repeatable."),
    ] = None,
    seeds: Annotated[
        list[int] | None, typer.Option("--seed", help="Repeatable.  [default: 0]")
    ] = None,
    jobs: Annotated[int, typer.Option(help="Processes to share the work; -1 for one a core.")] = 1,
    scheduler: Annotated[str | None, typer.Option(help="The address of a Dask cluster.")] = None,
    resume: Annotated[
        Path | None, typer.Option(help="Keep finished work in this folder, and skip what is there.")
    ] = None,
) -> None:
    """Compare methods on accuracy, size, speed and energy."""
    from fastloc.study.comparison import DEFAULT_METHODS

    named = [[path for path in (train, test) if path]] if train else []
    named += [[Path(name) for name in site.split(",", 1)] for site in sites or []]
    if not named:
        raise InputError("there is nothing to compare on; name a survey file, or give --site")
    check_outputs([csv, report], [path for files in named for path in files])
    if figures:
        make_folder(figures)
    entrants = [parse_method(method) for method in methods or DEFAULT_METHODS]

    surveys = {}
    for (first, *rest), name in zip(named, _site_names(named), strict=True):
        surveys[name] = read_survey([first], reading), read_survey(rest, reading) if rest else None
    study = fastloc.compare(
        surveys,
        methods=entrants,
        window=window,
        split=hold_out,
        folds=folds,
        per_point=per_point,
        seed=seeds or 0,
        seconds=seconds,
        watts=watts,
        jobs=jobs,
        scheduler=scheduler,
        resume=resume,
    )
    try:
        if csv:
            write_atomically(csv, study.to_csv())
        if report:
            write_atomically(report, study.to_html())
        if figures:
            study.save_figures(figures, figure_format)
    finally:  # neither a full disk nor a closed pipe loses the other copy of the results
        show(study.to_json().rstrip() if as_json else study)


def _site_names(sites: list[list[Path]]) -> list[str]:
    """Folder and file, so that a shared report does not give away whole paths."""
    names = [Path(*files[0].parts[-2:]).as_posix() for files in sites]
    return [
        name if names.count(name) == 1 else f"{name} ({at})" for at, name in enumerate(names, 1)
    ]
