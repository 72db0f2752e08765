from pathlib import Path
from typing import TYPE_CHECKING

import click

import fastloc
from fastloc.cli import options
from fastloc.cli.reading import with_read_options
from fastloc.cli.terminal import print_json, print_result

if TYPE_CHECKING:
    from fastloc.survey.readers import ReadOptions


@click.command()
@click.argument(
    "files", metavar="MODEL [RECENT]... | SURVEY...", type=Path, nargs=-1, required=True
)
@click.option("--curves", type=Path, help="Plot a cascade's validation curves to this svg or png.")
@options.as_json
@with_read_options
def inspect(
    files: tuple[Path, ...], curves: Path | None, as_json: bool, reading: "ReadOptions"
) -> None:
    """Describe a model or a survey, or check a model against recent scans.

    For a survey, it lists likely problems. RECENT scans need no labels: it says which APs have
    changed, whether to refresh, and where to survey again.
    """
    from fastloc.study.report import descriptions

    if curves is not None:
        from fastloc.study.curves import draw_curves
        from fastloc.study.report.figures import save_figure

        options.check_outputs([curves], files)
        start = {".png": b"\x89PNG", ".pdf": b"%PDF"}.get(curves.suffix.lower(), b"<?xml")
        options.check_replaceable(curves, start, "a figure")
        save_figure(draw_curves(fastloc.load(files[0])), curves)
    if files[1:] and options.is_model_file(files[0]):
        model = fastloc.load(files[0])
        health = model.check(options.read_survey(files[1:], reading | {"like": model}))
        print_json(health.as_dict()) if as_json else print_result(str(health))
        return
    if len(files) == 1 and options.is_model_file(files[0]):
        facts = descriptions.model_facts(fastloc.load(files[0]))
        describe = descriptions.describe_model
    else:
        facts = descriptions.survey_facts(options.read_survey(files, reading))
        describe = descriptions.describe_survey
    if as_json:
        print_json(facts)
    else:
        print_result(describe(facts))
