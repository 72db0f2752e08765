from pathlib import Path
from typing import TYPE_CHECKING

import click

import fastloc
from fastloc.base.errors import InputError
from fastloc.base.text import printable
from fastloc.cli import options
from fastloc.cli.reading import with_read_options
from fastloc.cli.terminal import print_result

if TYPE_CHECKING:
    from fastloc.survey.readers import ReadOptions


@click.command()
@click.argument("survey_file", metavar="SURVEY", type=Path)
@click.argument("files", metavar="RECENT...", type=Path, nargs=-1, required=True)
@options.path("-o", "--output", required=True, help="The new survey: .jsonl, .csv or .parquet.")
@click.option("--force", is_flag=True, help="Replace the output if it exists and is not an input.")
@with_read_options
def refresh(
    survey_file: Path, files: tuple[Path, ...], output: Path, force: bool, reading: "ReadOptions"
) -> None:
    """Update a survey from recent scans, which need no labels.

    It learns new APs and changed levels, and writes a survey to train on. SURVEY is never changed.
    """
    from fastloc.survey.writers import format_of, write

    format_of(output)
    options.check_outputs([output], [survey_file, *files])
    if not force and output.is_file() and output.stat().st_size:
        raise InputError(f"{output}: exists, and may be a survey; add --force to replace it")
    survey = options.read_survey([survey_file], reading)
    recent = options.read_survey(files, reading | {"like": survey})
    fresh = fastloc.refresh(survey, recent)
    write(fresh, output)
    changes = [note for note in fresh.notes if note not in recent.notes]
    wrote = f"Wrote {len(fresh):,} scans of {len(fresh.aps):,} APs to {output}."
    print_result("\n".join(map(printable, [*changes, wrote])))
