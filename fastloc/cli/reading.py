"""The options that every command which reads a survey shares."""

import functools
import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import fastloc
from fastloc.cli.terminal import say

if TYPE_CHECKING:
    from fastloc.survey.survey import Survey


def _options(
    format: Annotated[str | None, typer.Option(help="The format, if it is not recognised.")] = None,
) -> None:
    """Declares the options. Each one that is given goes to `fastloc.read` under the same name."""


class Reader:
    """Reads surveys with the command line's options, and shows what was taken for what."""

    def __init__(self, options: dict[str, Any]) -> None:
        self.options = options

    def __call__(self, files: Path | Sequence[Path]) -> "Survey":
        survey: Survey = fastloc.read(files, **self.options)
        for note in survey.notes:
            say(note)
        return survey


def reads_surveys(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's `read: Reader` parameter with the reading options."""
    shared = inspect.signature(_options).parameters
    own = inspect.signature(command).parameters

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        given = {name: value for name in shared if (value := arguments.pop(name)) is not None}
        command(read=Reader(given), **arguments)

    parameters = [parameter for name, parameter in (own | shared).items() if name != "read"]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
