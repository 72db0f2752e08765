"""Arguments that several commands share."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import fastloc
from fastloc.base.errors import InputError
from fastloc.cli.terminal import say

if TYPE_CHECKING:
    from fastloc.survey.readers import ReadOptions
    from fastloc.survey.survey import Survey

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model from `fastloc train`.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="Fixes every random choice.")]
Window = Annotated[int, typer.Option(min=1, help="Average this many consecutive scans a fix.")]
PerPoint = Annotated[
    int | None, typer.Option(min=1, help="Train on at most this many scans a point and heading.")
]
HoldOut = Annotated[
    str,
    typer.Option(
        metavar="BY", help="Without test scans: auto, days, devices, points, stretches or shuffled."
    ),
]
Folds = Annotated[
    int | None,
    typer.Option(min=2, help="Without test scans: test each of this many parts in turn."),
]


def read_survey(files: Sequence[Path], reading: "ReadOptions") -> "Survey":
    """Read, and say what was taken for what."""
    survey: Survey = fastloc.read(files, **reading)
    for note in survey.notes:
        say(note)
    return survey


def parse_method(text: str) -> tuple[str, dict[str, Any]]:
    """`knn`, or `knn:k=3,metric=euclidean`."""
    name, _, settings = text.partition(":")
    return name.strip(), parse_settings(re.split(r",(?=[^,=]*=)", settings) if settings else [])


def parse_settings(pairs: Iterable[str]) -> dict[str, Any]:
    """`trees=20` and the like. A value is a number, true, false, none, a JSON list or text."""
    settings = {}
    for pair in pairs:
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not (name and equals):
            raise InputError(f"{pair!r} is not a setting; write NAME=VALUE, as in trees=20")
        settings[name.replace("-", "_")] = _parse_value(text)
    return settings


def _parse_value(text: str) -> Any:
    for parse in (int, float, json.loads):
        try:
            return parse(text)
        except ValueError:
            continue
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Before the long work: each output's folder exists, and no output would replace an input."""
    sources = {path.resolve() for path in inputs}
    for output in filter(None, outputs):
        if output.resolve() in sources:
            raise InputError(f"{output}: is also an input; give the output another name")
        if not output.resolve().parent.is_dir():
            raise InputError(f"{output}: cannot be written, as its folder does not exist")


def is_model_file(path: Path) -> bool:
    from fastloc.compiler.layout import MAGIC

    if not path.is_file():  # peeking would eat the start of a pipe
        return path.suffix == ".floc"
    with path.open("rb") as file:
        return path.suffix == ".floc" or file.read(len(MAGIC)) == MAGIC
