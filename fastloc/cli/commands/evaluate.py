from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import fastloc
from fastloc.base.errors import InputError
from fastloc.base.text import printable
from fastloc.cli import options
from fastloc.cli.plans import PlanOptions, with_plan_options
from fastloc.cli.reading import with_read_options
from fastloc.cli.terminal import print_json, print_result

if TYPE_CHECKING:
    from fastloc.survey.readers import ReadOptions


@click.command()
@click.argument("subject", metavar="MODEL", type=Path)
@click.argument("files", metavar="TEST...", type=Path, nargs=-1)
@options.window
@click.option("--track", is_flag=True, help="Score the fixes of a tracker.")
@options.as_json
@click.option("-m", "--method", default="auto", help="With a survey: the method, as in knn:k=3.")
@options.hold_out
@options.folds
@options.per_point
@options.seed
@click.option(
    "--learning-curve", "with_curve", is_flag=True, help="With a survey: would more scans help?"
)
@options.path("--figure", help="Draw the errors, or the tracks, to this svg, png or pdf.")
@with_plan_options
@with_read_options
def evaluate(
    subject: Path,
    files: tuple[Path, ...],
    window: int,
    track: bool,
    as_json: bool,
    method: str,
    hold_out: str,
    folds: int | None,
    per_point: int | None,
    seed: int,
    with_curve: bool,
    figure: Path | None,
    plan: PlanOptions,
    reading: "ReadOptions",
) -> None:
    """Measure a model's accuracy on test scans.

    If MODEL is a survey, it first trains a model on that survey. If there is also no TEST, it
    tests on part of the survey: whole days, devices, walks, points or visits.
    """
    from fastloc.study.accuracy.evaluation import Report, drift_of
    from fastloc.study.accuracy.outcomes import Outcomes
    from fastloc.study.accuracy.tracking import Tracked
    from fastloc.study.cost import machine
    from fastloc.study.learning_curve import learning_curve
    from fastloc.study.method import Method
    from fastloc.study.problem import Design, Problem, data_hash

    options.check_figure_output(figure, [subject, *files, *filter(None, [plan.image])])
    floor_plan, curve = plan.open(files or [subject], figure, "--figure FILE"), None
    pairs: Iterable[tuple[Any, fastloc.Survey]]
    if options.is_model_file(subject):
        if not files:
            raise InputError(f"{subject}: is a model; also name a file of labelled test scans")
        if (method, hold_out, folds, per_point, with_curve) != ("auto", "auto", None, None, False):
            raise InputError(f"{subject}: is already trained; options for training need a survey")
        model = fastloc.load(subject)
        test = options.read_survey(files, reading | {"like": model})
        pairs, training_seed = [(model, test)], model.note.get("seed")
        name, split, digest = model.method, "a separate test survey", data_hash(test)
    else:
        if not (chosen := Method.of(method)).learns:
            raise InputError(f"{method}: is already trained; to score it, use fastloc compare")
        surveys = (
            options.read_survey([subject], reading),
            options.read_survey(files, reading) if files else None,
        )
        problem = Problem.of(
            subject.name, *surveys, Design(window, hold_out, folds, per_point), seed
        )
        train = partial(chosen.train, seed=seed)
        curve = learning_curve(problem.pairs(), train, window) if with_curve else None
        pairs, training_seed = ((train(survey), test) for survey, test in problem.pairs()), seed
        name, split, digest = chosen.name, problem.split, problem.data_hash

    parts = []
    for trained, test in pairs:
        parts.append(Outcomes.of(Tracked(trained) if track else trained, test, window))
    outcomes = Outcomes.pooled(parts)
    report = Report.of(outcomes, window)
    if files and isinstance(trained, fastloc.Model):
        report = replace(report, drift=drift_of(trained, test))
    if figure:
        from fastloc.study.report.figures import save_figure
        from fastloc.study.report.maps import draw_errors, draw_tracks

        save_figure((draw_tracks if track else draw_errors)(outcomes, floor_plan), figure)
    if as_json:
        origin = {"method": name, "split": split, "seed": training_seed, "data_hash": digest}
        environment = {"versions": machine.versions(), "cpu": machine.cpu_name()}
        extras = {"tracked": track, "learning_curve": curve and curve.as_dict()}
        print_json(origin | environment | report.as_dict() | extras)
    else:
        title = f"{printable(name)}{', tracked' * track}; {split}"
        print_result(f"{title}\n{report}" + (f"\n\n{curve}" if curve else ""))
