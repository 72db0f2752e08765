"""Standard streams that may be closed, or on a full disk."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO

from fastloc.base.errors import InputError


class OutputClosedError(Exception):
    """Nobody reads the results. It has no message where that is usual, as after `| head`."""


@contextmanager
def guarded_streams() -> Iterator[None]:
    """Lost results raise an error that names the stream. Lost notes do not stop the work."""
    usual = sys.stdin, sys.stdout, sys.stderr
    for stream in usual:
        if stream is None:  # or the next file opened would take its place, in workers too
            os.set_inheritable(os.open(os.devnull, os.O_RDWR), True)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    guarded: Any = sys.stdin or _ClosedInput(), _Results(sys.stdout), _Output(sys.stderr)
    sys.stdin, sys.stdout, sys.stderr = guarded
    try:
        yield
    finally:
        with suppress(InputError, OutputClosedError):  # the command has failed already
            sys.stdout.flush()
        sys.stdin, sys.stdout, sys.stderr = usual


class _ClosedInput:
    def isatty(self) -> bool:
        return False

    @property
    def buffer(self) -> Any:
        raise InputError("standard input is closed; name a file, or send the scans through a pipe")


class _Output:
    """Drops what cannot be written. Python gives None for a stream that was closed at the start."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream, self._is_closed = stream or io.StringIO(), stream is None
        self._failure: Exception | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        if self._is_closed:
            self._failure = OutputClosedError("standard output is closed; redirect it to a file")
        try:
            if self._failure is None:
                self._stream.write(text)
        except OSError as error:
            self._give_up(error)
        self._report()
        return len(text)

    def flush(self) -> None:
        try:
            self._stream.flush()
        except OSError as error:
            self._give_up(error)
        self._report()

    def _report(self) -> None:
        """There is nowhere to say that a note was lost."""

    def _give_up(self, error: OSError) -> None:
        self._failure = (
            OutputClosedError()
            if isinstance(error, BrokenPipeError)
            else InputError(f"standard output: cannot be written ({error.strerror})")
        )
        # Python flushes the stream again as it exits, and would print that failure too.
        with suppress(OSError), open(os.devnull, "w") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), self._stream.fileno())


class _Results(_Output):
    def _report(self) -> None:
        if self._failure:
            raise self._failure
