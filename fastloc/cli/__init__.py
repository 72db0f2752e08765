"""The `fastloc` command. Each subcommand is the function of its name in the module of its name.

`--help` loads all of those modules, so they leave heavy imports until the command runs.
"""

import io
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

import fastloc
from fastloc.base.errors import FastlocError
from fastloc.cli.terminal import reporting, say

COMMANDS = (
    "demo",
    "record",
    "convert",
    "train",
    "locate",
    "evaluate",
    "compare",
    "inspect",
    "export",
)
BAD_INPUT = 2
INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command line, and exit with its status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        asked = (sys.argv[1:] if arguments is None else arguments)[:1]
        app = _application([name for name in COMMANDS if name in asked] or COMMANDS)
        with reporting():
            app(arguments, prog_name="fastloc")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except (FastlocError, OSError) as error:
        say(f"fastloc: {error}")
        sys.exit(BAD_INPUT)
    except MemoryError:
        say("fastloc: out of memory; use fewer scans or APs, or a smaller method")
        sys.exit(BAD_INPUT)


def _application(commands: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        help=fastloc.__doc__,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    app.callback()(_common_options)
    for name in commands:
        app.command()(getattr(import_module(f"fastloc.cli.{name}"), name))
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print("fastloc", fastloc.__version__)
        raise typer.Exit


def _common_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass
