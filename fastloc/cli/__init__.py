"""The `fastloc` command. Each subcommand has a module of its name.

`--help` loads all of those modules, so they leave heavy imports until the command runs.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

import click

import fastloc
from fastloc.base.errors import FastlocError
from fastloc.cli.streams import OutputClosedError, guarded_streams
from fastloc.cli.terminal import print_note, reporting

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
OUTPUT_CLOSED = 1
BAD_INPUT = 2
INTERRUPTED = 130


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return getattr(import_module(f"{__name__}.{name}"), name) if name in COMMANDS else None


_GROUP = _LazyGroup(
    help=fastloc.__doc__,
    context_settings={
        "help_option_names": ["-h", "--help"],
        "max_content_width": 100,
        "show_default": True,
    },
)
click.version_option(fastloc.__version__, message="fastloc %(version)s")(_GROUP)


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command line, and exit with its status."""
    with guarded_streams(), _exit_status(), _interruptible(), reporting():
        try:
            _GROUP.main(arguments, "fastloc", standalone_mode=False)
        except click.exceptions.NoArgsIsHelpError as error:
            print(error.format_message())
        sys.stdout.flush()


@contextmanager
def _exit_status() -> Iterator[None]:
    try:
        yield
    except (click.Abort, KeyboardInterrupt):
        sys.exit(INTERRUPTED)
    except OutputClosedError as error:
        if error.args:
            print_note(f"fastloc: {error}")
        sys.exit(OUTPUT_CLOSED)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "fastloc"
        _refuse(f"{error.format_message()} See `{command} --help`.")
    except (FastlocError, OSError) as error:
        _refuse(error)
    except MemoryError:
        _refuse("out of memory; use fewer scans or APs, or a smaller method")
    sys.exit(0)


@contextmanager
def _interruptible() -> Iterator[None]:
    """Ctrl-C inside a callback of Numba's compiler is swallowed, and comes out as another error."""
    usual, swallowed = sys.unraisablehook, []

    def notice(event: "sys.UnraisableHookArgs") -> None:
        if event.exc_type is KeyboardInterrupt:
            swallowed.append(event.exc_value)
        else:
            usual(event)

    sys.unraisablehook = notice
    try:
        yield
    except Exception as error:
        if swallowed:
            raise KeyboardInterrupt from error
        raise
    finally:
        sys.unraisablehook = usual


def _refuse(reason: object) -> None:
    print_note(f"fastloc: {reason}")
    sys.exit(BAD_INPUT)
