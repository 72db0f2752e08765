from pathlib import Path
from typing import TYPE_CHECKING

import click

import fastloc
from fastloc.base.errors import InputError
from fastloc.base.text import printable
from fastloc.cli import options
from fastloc.cli.reading import with_read_options
from fastloc.cli.terminal import print_json, print_result

if TYPE_CHECKING:
    from fastloc.survey.readers import ReadOptions


@click.command()
@click.argument("subject", metavar="MODEL", type=Path)
@click.argument("files", metavar="TEST...", type=Path, nargs=-1)
@options.window
@options.as_json
@click.option("-m", "--method", default="auto", help="With a survey: the method, as in knn:k=3.")
@options.hold_out
@options.folds
@options.per_point
@options.seed
@with_read_options
def evaluate(
    subject: Path,
    files: tuple[Path, ...],
    window: int,
    as_json: bool,
    method: str,
    hold_out: str,
    folds: int | None,
    per_point: int | None,
    seed: int,
    reading: "ReadOptions",
) -> None:
    """Measure a model's accuracy on test scans.

    If MODEL is a survey, it first trains a model on that survey. If there is also no TEST, it
    tests on part of the survey: whole days, devices, walks, points or visits.
    """
    from fastloc.study.cost import machine
    from fastloc.study.method import Method
    from fastloc.study.runs import Design, Problem, cross_validate, data_hash

    if options.is_model_file(subject):
        if not files:
            raise InputError(f"{subject}: is a model; also name a file of labelled test scans")
        if (method, hold_out, folds, per_point) != ("auto", "auto", None, None):
            raise InputError(f"{subject}: is already trained; options for training need a survey")
        model = fastloc.load(subject)
        test = options.read_survey(files, reading | {"like": model})
        report = fastloc.evaluate(model, test, window)
        name, split, digest = model.method, "a separate test survey", data_hash(test)
        training_seed = model.note.get("seed")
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
        report = cross_validate(problem, chosen)
        name, split, digest = chosen.name, problem.split, problem.data_hash
        training_seed = seed
    if as_json:
        origin = {"method": name, "split": split, "seed": training_seed, "data_hash": digest}
        environment = {"versions": machine.versions(), "cpu": machine.cpu_name()}
        print_json(origin | environment | report.as_dict())
    else:
        print_result(f"{printable(name)}; {split}\n{report}")
