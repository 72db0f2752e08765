"""Arguments that several commands share."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from fastloc.base.errors import InputError

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A model from `fastloc train`.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="Fixes every random choice.")]
Window = Annotated[int, typer.Option(min=1, help="Average this many consecutive scans a fix.")]
PerPoint = Annotated[
    int | None, typer.Option(min=1, help="Train on at most this many scans a point and heading.")
]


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
