from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import fastloc
from fastloc.cli.options import AsJson, is_model_file, read_survey
from fastloc.cli.reading import with_read_options
from fastloc.cli.terminal import show, show_json

if TYPE_CHECKING:
    from fastloc.survey.readers import ReadOptions


@with_read_options
def inspect(
    reading: "ReadOptions",
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE", help="A model, or the files of one survey.")
    ],
    as_json: AsJson = False,
) -> None:
    """Describe a model, or a survey and its weak spots."""
    from fastloc.study import descriptions

    if len(files) == 1 and is_model_file(files[0]):
        facts = descriptions.model_facts(fastloc.load(files[0]))
        describe = descriptions.describe_model
    else:
        facts = descriptions.survey_facts(read_survey(files, reading))
        describe = descriptions.describe_survey
    if as_json:
        show_json(facts)
    else:
        show(describe(facts))
