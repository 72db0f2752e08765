from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import fastloc
from fastloc.base.errors import InputError
from fastloc.base.text import printable
from fastloc.cli.options import (
    AsJson,
    Folds,
    HoldOut,
    PerPoint,
    Seed,
    Window,
    is_model_file,
    parse_method,
    read_survey,
)
from fastloc.cli.reading import with_read_options
from fastloc.cli.terminal import show, show_json

if TYPE_CHECKING:
    from fastloc.survey.readers import ReadOptions


@with_read_options
def evaluate(
    reading: "ReadOptions",
    subject: Annotated[
        Path, typer.Argument(metavar="MODEL", help="A model, or a survey to train one on.")
    ],
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="TEST", help="Labelled scans to test on.")
    ] = None,
    window: Window = 1,
    as_json: AsJson = False,
    method: Annotated[
        str, typer.Option("--method", "-m", help="With a survey: the method, as in knn:k=3.")
    ] = "auto",
    hold_out: HoldOut = "auto",
    folds: Folds = None,
    per_point: PerPoint = None,
    seed: Seed = 0,
) -> None:
    """Measure a model's accuracy on test scans.

    Given a survey in place of the model, it trains one first. Given only a survey, it holds out
    whole days, devices, points or stretches of time, and says which.
    """
    from fastloc.study import machine
    from fastloc.study.trials import Design, Method, Problem, cross_validate, data_hash

    if is_model_file(subject):
        if not files:
            raise InputError(f"{subject}: is a model; also name a file of labelled test scans")
        if (method, hold_out, folds, per_point) != ("auto", "auto", None, None):
            raise InputError(f"{subject}: is already trained; options for training need a survey")
        model = fastloc.load(subject)
        test = read_survey(files, reading)
        report = fastloc.evaluate(model, test, window)
        name, split, digest = model.method, "a separate test survey", data_hash(test)
        seed = model.note.get("seed")
    else:
        entrant = Method.of(parse_method(method))
        surveys = read_survey([subject], reading), read_survey(files, reading) if files else None
        problem = Problem.of(
            subject.name, *surveys, Design(window, hold_out, folds, per_point), seed
        )
        report = cross_validate(problem, entrant)
        name, split, digest = entrant.name, problem.split, problem.data_hash
    if as_json:
        origin = {"method": name, "split": split, "seed": seed, "data_hash": digest}
        machinery = {"versions": machine.versions(), "cpu": machine.cpu_name()}
        show_json(origin | machinery | report.as_dict())
    else:
        show(f"{printable(name)}; {split}\n{report}")
