from pathlib import Path
from typing import TYPE_CHECKING

import click

from fastloc.base.errors import InputError
from fastloc.base.text import printable
from fastloc.cli import options
from fastloc.cli.reading import with_read_options
from fastloc.cli.terminal import print_result

if TYPE_CHECKING:
    from fastloc.survey.readers import ReadOptions


@click.command()
@click.argument("files", metavar="IN...", type=Path, nargs=-1, required=True)
@click.argument("output", metavar="OUT", type=Path)
@options.repeatable("--drop", metavar="PLACE", help="Leave out a zone, or the point X,Y")
@options.repeatable(
    "--rename", metavar="PLACE=ZONE", help="Rename a place; equal names merge places"
)
@options.repeatable("--exclude-ap", metavar="AP", help="Leave out an AP, or a pattern like '02:*'")
@click.option(
    "--fill",
    type=click.FloatRange(-9999, 9999),
    metavar="DBM",
    help="In CSV and ARFF, write this for an AP not heard.",
)
@click.option("--force", is_flag=True, help="Replace OUT if it exists.")
@with_read_options
def convert(
    files: tuple[Path, ...],
    output: Path,
    drop: tuple[str, ...],
    rename: tuple[str, ...],
    exclude_ap: tuple[str, ...],
    fill: float | None,
    force: bool,
    reading: "ReadOptions",
) -> None:
    """Join, edit and rewrite surveys.

    OUT is .jsonl (native), .csv, .arff or .parquet.
    """
    from fastloc.survey.editing import drop_places, exclude_aps, rename_places
    from fastloc.survey.writers import format_of, write

    format_of(output)
    if not force:
        options.check_outputs([output], files)
        if output.is_file() and output.stat().st_size:
            raise InputError(f"{output}: exists, and may be a survey; add --force to replace it")
    names = dict(map(_parse_rename, rename))
    survey = drop_places(options.read_survey(files, reading), drop)
    survey = exclude_aps(rename_places(survey, names), exclude_ap)
    write(survey, output, unheard=fill)
    print_result(f"Wrote {len(survey):,} scans of {len(survey.aps):,} APs to {printable(output)}.")


def _parse_rename(pair: str) -> tuple[str, str]:
    place, _, zone = pair.rpartition("=")
    if not (place and zone.strip()):
        raise InputError(f"{pair!r} is not a pair of names; write OLD=NEW, as in hall=corridor")
    return place, zone.strip()
