"""The `fastloc` command. Each subcommand is a module in `commands`.

`--help` imports all those modules, so they import slow libraries only when their command runs.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from fastloc.base.errors import FastlocError
from fastloc.base.packages import explain_missing_packages
from fastloc.cli.streams import OutputClosedError, guarded_streams
from fastloc.cli.terminal import print_note, reporting

OUTPUT_CLOSED = 1
BAD_INPUT = 2
INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command line, and exit with its status."""
    with guarded_streams(), _exit_status(), _interruptible(), reporting():
        with explain_missing_packages():  # Click itself may be missing
            from fastloc.cli.group import run_command

            run_command(arguments)
        sys.stdout.flush()


@contextmanager
def _exit_status() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except OutputClosedError as error:
        if error.args:
            print_note(f"fastloc: {error}")
        sys.exit(OUTPUT_CLOSED)
    except (FastlocError, OSError) as error:
        _exit_with_error(error)
    except MemoryError:
        _exit_with_error("out of memory; use fewer scans or APs, or a smaller method")
    sys.exit(0)


@contextmanager
def _interruptible() -> Iterator[None]:
    """Restore a Ctrl-C that a callback in Numba's compiler turned into another error."""
    original_hook, swallowed = sys.unraisablehook, []

    def notice(event: "sys.UnraisableHookArgs") -> None:
        if event.exc_type is KeyboardInterrupt:
            swallowed.append(event.exc_value)
        else:
            original_hook(event)

    sys.unraisablehook = notice
    try:
        yield
    except Exception as error:
        if swallowed:
            raise KeyboardInterrupt from error
        raise
    finally:
        sys.unraisablehook = original_hook


def _exit_with_error(reason: object) -> None:
    print_note(f"fastloc: {reason}")
    sys.exit(BAD_INPUT)
