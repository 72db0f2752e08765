from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Annotated

import typer

import fastloc
from fastloc.base.errors import InputError
from fastloc.base.text import byte_size, duration, printable
from fastloc.cli.options import PerPoint, Seed, check_outputs, parse_settings, read_survey
from fastloc.cli.reading import with_read_options
from fastloc.cli.terminal import show

if TYPE_CHECKING:
    from fastloc.survey.readers import ReadOptions


@with_read_options
def train(
    reading: "ReadOptions",
    files: Annotated[list[Path], typer.Argument(metavar="SURVEY...", help="Labelled scans.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    method: Annotated[
        str, typer.Option("--method", "-m", help="Such as forest, boosted-c45 or knn.")
    ] = "auto",
    pairs: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A setting of the method; repeatable."),
    ] = None,
    max_kb: Annotated[float | None, typer.Option(help="The most that the model may take.")] = None,
    per_point: PerPoint = None,
    seed: Seed = 0,
) -> None:
    """Train a model on one or more survey files."""
    from fastloc.study.descriptions import describe_note

    check_outputs([output], files)
    settings = parse_settings(pairs or [])
    if taken := settings.keys() & {"survey", "method"}:
        raise InputError(f"{taken.pop()} is not a setting; see `fastloc train --help`")
    survey = read_survey(files, reading)
    if per_point:
        survey = survey.sample(per_point, seed)
    start = perf_counter()
    model = fastloc.train(survey, method, **{"seed": seed, "max_kb": max_kb} | settings)
    elapsed = perf_counter() - start
    model.save(output)
    show(describe_note(model.note))
    show(f"Trained in {duration(elapsed)}; wrote {printable(output)} ({byte_size(model.size)}).")
