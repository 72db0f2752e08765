from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

import click

import fastloc
from fastloc.base.errors import InputError
from fastloc.base.settings import parse_settings
from fastloc.base.text import byte_size, duration, printable
from fastloc.cli import options
from fastloc.cli.reading import with_read_options
from fastloc.cli.terminal import print_result

if TYPE_CHECKING:
    from fastloc.survey.readers import ReadOptions


@click.command()
@click.argument("files", metavar="SURVEY...", type=Path, nargs=-1, required=True)
@options.path("-o", "--output", required=True, help="The model file to write.")
@click.option("-m", "--method", default="auto", help="Such as forest, boosted-c45 or knn.")
@options.repeatable("--set", "pairs", metavar="NAME=VALUE", help="A setting of the method")
@click.option("--max-kb", type=float, help="The maximum size of the model, in KB.")
@options.per_point
@options.seed
@with_read_options
def train(
    files: tuple[Path, ...],
    output: Path,
    method: str,
    pairs: tuple[str, ...],
    max_kb: float | None,
    per_point: int | None,
    seed: int,
    reading: "ReadOptions",
) -> None:
    """Train a model on one or more survey files."""
    from fastloc.study.report.descriptions import describe_note

    options.check_model_output(output, files)
    settings: dict[str, Any] = {"seed": seed, "max_kb": max_kb} | parse_settings(pairs)
    if taken := settings.keys() & {"survey", "method"}:
        raise InputError(f"{taken.pop()} is not a setting; see `fastloc train --help`")
    survey = options.read_survey(files, reading)
    if per_point:
        survey = survey.sample(per_point, seed)
    start = perf_counter()
    model = fastloc.train(survey, method, **settings)
    elapsed = perf_counter() - start
    model.save(output)
    print_result(describe_note(model.note))
    print_result(
        f"Trained in {duration(elapsed)}; wrote {printable(output)} ({byte_size(model.size)})."
    )
