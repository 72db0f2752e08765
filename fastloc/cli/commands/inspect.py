from pathlib import Path
from typing import TYPE_CHECKING

import click

import fastloc
from fastloc.cli import options
from fastloc.cli.plans import PlanOptions, with_plan_options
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
@options.path("--figure", help="Draw the coverage, or the recent scans, to this svg, png or pdf.")
@with_plan_options
@with_read_options
def inspect(
    files: tuple[Path, ...],
    curves: Path | None,
    as_json: bool,
    figure: Path | None,
    plan: PlanOptions,
    reading: "ReadOptions",
) -> None:
    """Describe a model or a survey, or check a model against recent scans.

    For a survey, it lists likely problems. RECENT scans need no labels: it says which APs have
    changed, whether to refresh, and where to survey again.
    """
    from fastloc.study.report import descriptions

    inputs = [*files, *filter(None, [plan.image])]
    options.check_outputs([curves, figure], inputs)
    for output in curves, figure:
        options.check_figure_output(output, inputs)
    model = fastloc.load(files[0]) if curves or options.is_model_file(files[0]) else None
    floor_plan = plan.open(files[1:] if model else files, figure, "--figure FILE")
    if model is None:
        survey = options.read_survey(files, reading)
        facts = descriptions.survey_facts(survey)
        text = descriptions.describe_survey(facts)
    elif files[1:]:
        survey = options.read_survey(files[1:], reading | {"like": model})
        health = model.check(survey)
        facts, text = health.as_dict(), str(health)
    else:
        facts = descriptions.model_facts(model)
        text = descriptions.describe_model(facts)

    if curves and model:
        from fastloc.study.curves import draw_curves
        from fastloc.study.report.figures import save_figure

        save_figure(draw_curves(model), curves)
    if figure:
        from fastloc.study.report.figures import save_figure
        from fastloc.study.report.maps import draw_coverage, draw_health

        site = model or survey
        if model and files[1:]:
            fixes = model.locate_many(survey)
            drawing = draw_health(health, site.places, fixes, site.degrees, floor_plan)
        else:
            drawing = draw_coverage(site.places, site.degrees, floor_plan)
        save_figure(drawing, figure)
    if as_json:
        print_json(facts)
    else:
        print_result(text)
