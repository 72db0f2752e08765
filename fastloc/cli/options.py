"""Options that several commands share, and checks on their output files."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import fastloc
from fastloc.base.errors import InputError
from fastloc.cli.terminal import print_note

if TYPE_CHECKING:
    from fastloc.survey.readers import ReadOptions
    from fastloc.survey.survey import Survey

Command = Callable[..., None]
Decorator = Callable[[Command], Command]


def path(*names: str, metavar: str = "FILE", **rest: Any) -> Decorator:
    """Declare an option that takes a path."""
    return click.option(*names, type=Path, metavar=metavar, **rest)


def count(*names: str, least: int = 1, most: int | None = None, **rest: Any) -> Decorator:
    """Declare an option that takes a whole number from `least` to `most`."""
    return click.option(*names, type=click.IntRange(least, most), metavar="N", **rest)


def repeatable(*names: str, help: str, **rest: Any) -> Decorator:
    """Declare an option that can be given several times."""
    return click.option(*names, multiple=True, help=f"{help}; repeatable.", **rest)


model_file = click.argument("model_file", metavar="MODEL", type=Path)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
seed = count("--seed", least=0, default=0, help="The random seed.")
window = count(
    "--window", most=10_000, default=1, help="Average this many consecutive scans for a fix."
)
per_point = count("--per-point", help="Train on at most this many scans per point and heading.")
folds = count("--folds", least=2, help="Without test scans: test each of N parts in turn.")
hold_out = click.option(
    "--hold-out",
    metavar="BY",
    default="auto",
    help="Without test scans: days, devices, walks, points, visits, stretches or shuffled.",
)


def read_survey(files: Sequence[Path], reading: "ReadOptions") -> "Survey":
    """Read the files as one survey, and print the reader's notes."""
    if model := next(filter(is_model_file, files), None):
        raise InputError(f"{model}: is a model, but a survey is needed; check the order of files")
    survey = fastloc.read(files, **reading)
    for note in survey.notes:
        print_note(note)
    return survey


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Before long work, check that each output can be written and is not also another argument."""
    sources, written = {path.resolve() for path in inputs}, set[Path]()
    for output in filter(None, outputs):
        if output.resolve() in sources:
            raise InputError(f"{output}: is also an input; give the output another name")
        if output.resolve() in written:
            raise InputError(f"{output}: is named for two outputs; give each its own name")
        written.add(output.resolve())
        if output.is_dir():
            raise InputError(f"{output}: is a folder; give the name of a file to write")
        if not output.resolve().parent.is_dir():
            raise InputError(f"{output}: cannot be written, as its folder does not exist")


def check_replaceable(output: Path | None, start: bytes, kind: str) -> None:
    """Refuse to replace a file that does not begin with `start`. It might be a survey."""
    if output and output.is_file():
        with output.open("rb") as file:
            if not start.startswith(file.read(len(start))):
                raise InputError(f"{output}: exists and is not {kind}; delete it, or name another")


def check_model_output(output: Path | None, inputs: Iterable[Path] = ()) -> None:
    """Check that a model can be written to `output`, and would replace only a model."""
    from fastloc.compiler.records import MAGIC

    check_outputs([output], inputs)
    check_replaceable(output, MAGIC, "a model")


def check_figure_output(output: Path | None, inputs: Iterable[Path]) -> None:
    """Check that a figure can be written to `output`, and would replace only one of ours."""
    if output is None:
        return
    check_outputs([output], inputs)
    if output.suffix.lower() not in (".svg", ".png", ".pdf"):
        raise InputError(f"{output}: a figure is saved as svg, png or pdf; use one of those")
    # A floor plan is a picture too, so its first bytes prove nothing.
    if output.is_file() and (content := output.read_bytes()) and b"Matplotlib" not in content:
        raise InputError(f"{output}: exists and is not a figure; delete it, or name another")


def is_model_file(path: Path) -> bool:
    """Recognise a model file by its suffix or its first bytes."""
    from fastloc.compiler.records import MAGIC

    if not path.is_file():  # reading would consume the start of a pipe
        return path.suffix == ".floc"
    with path.open("rb") as file:
        return path.suffix == ".floc" or file.read(len(MAGIC)) == MAGIC
