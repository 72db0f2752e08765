"""Parse the command line with Click, and run the subcommand that it names."""

from collections.abc import Sequence
from importlib import import_module

import click

import fastloc
from fastloc.base.errors import InputError

COMMANDS = (
    "demo",
    "record",
    "convert",
    "train",
    "locate",
    "evaluate",
    "compare",
    "inspect",
    "refresh",
    "export",
)


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"fastloc.cli.commands.{name}"), name)
        return command


_GROUP = _LazyGroup(
    help=fastloc.__doc__,
    context_settings={
        "help_option_names": ["-h", "--help"],
        "max_content_width": 100,
        "show_default": True,
    },
)
click.version_option(fastloc.__version__, message="fastloc %(version)s")(_GROUP)


def run_command(arguments: Sequence[str] | None) -> None:
    """Run a subcommand. Click's own errors are raised as `InputError` or `KeyboardInterrupt`."""
    try:
        _GROUP.main(arguments, "fastloc", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        print(error.format_message())
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "fastloc"
        raise InputError(f"{error.format_message()} See `{command} --help`.") from error
    except click.Abort as error:
        raise KeyboardInterrupt from error
