from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fastloc.base.errors import InputError
from fastloc.base.text import printable
from fastloc.cli.options import check_outputs, read_survey
from fastloc.cli.reading import with_read_options
from fastloc.cli.terminal import show

if TYPE_CHECKING:
    from fastloc.survey.readers import ReadOptions


@with_read_options
def convert(
    reading: "ReadOptions",
    files: Annotated[list[Path], typer.Argument(metavar="IN...", help="Surveys in any format.")],
    output: Annotated[
        Path, typer.Argument(metavar="OUT", help=".jsonl (native), .csv, .arff or .parquet.")
    ],
    drop: Annotated[
        list[str] | None,
        typer.Option(metavar="PLACE", help="Leave out a zone, or the point X,Y; repeatable."),
    ] = None,
    rename: Annotated[
        list[str] | None,
        typer.Option(metavar="PLACE=ZONE", help="Places given one name are merged; repeatable."),
    ] = None,
    exclude_ap: Annotated[
        list[str] | None,
        typer.Option(metavar="AP", help="Leave out an AP, or a pattern like '02:*'; repeatable."),
    ] = None,
    fill: Annotated[
        float | None,
        typer.Option(min=-9999, max=9999, help="In CSV and ARFF, write this for an AP not heard."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace OUT if it exists.")] = False,
) -> None:
    """Join, edit and rewrite surveys."""
    from fastloc.survey.editing import drop_places, exclude_aps, rename_places
    from fastloc.survey.writers import format_of, write

    format_of(output)
    if not force:
        check_outputs([output], files)
        if output.is_file() and output.stat().st_size:
            raise InputError(f"{output}: exists, and may be a survey; add --force to replace it")
    names = dict(map(_parse_rename, rename or []))
    survey = drop_places(read_survey(files, reading), drop or [])
    survey = exclude_aps(rename_places(survey, names), exclude_ap or [])
    write(survey, output, unheard=fill)
    show(f"Wrote {len(survey):,} scans of {len(survey.aps):,} APs to {printable(output)}.")


def _parse_rename(pair: str) -> tuple[str, str]:
    place, _, zone = pair.rpartition("=")
    if not (place and zone.strip()):
        raise InputError(f"{pair!r} renames nothing; write OLD=NEW, as in hall=corridor")
    return place, zone.strip()
