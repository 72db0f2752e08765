"""Handle standard streams that are closed, or that write to a full disk."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO

from fastloc.base.errors import InputError


class OutputClosedError(Exception):
    """Standard output is closed. There is no message if that is normal, as after `| head`."""


@contextmanager
def guarded_streams() -> Iterator[None]:
    """Wrap the streams: a failure of standard output raises, one of standard error is ignored."""
    original = sys.stdin, sys.stdout, sys.stderr
    for stream in original:
        if stream is None:  # or the next opened file would get its descriptor, also in workers
            os.set_inheritable(os.open(os.devnull, os.O_RDWR), True)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    guarded: Any = (
        sys.stdin or _ClosedInput(),
        _StrictOutput(sys.stdout),
        _LenientOutput(sys.stderr),
    )
    sys.stdin, sys.stdout, sys.stderr = guarded
    try:
        yield
    finally:
        with suppress(InputError, OutputClosedError):  # the command has failed already
            sys.stdout.flush()
        sys.stdin, sys.stdout, sys.stderr = original


class _ClosedInput:
    def isatty(self) -> bool:
        return False

    @property
    def buffer(self) -> Any:
        raise InputError("standard input is closed; name a file, or send the scans through a pipe")


class _LenientOutput:
    """Discards text that cannot be written. `stream` is None if it was closed at startup."""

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
        self._raise_failure()
        return len(text)

    def flush(self) -> None:
        try:
            self._stream.flush()
        except OSError as error:
            self._give_up(error)
        self._raise_failure()

    def _raise_failure(self) -> None:
        """Do nothing: if standard error fails, there is nowhere to report that."""

    def _give_up(self, error: OSError) -> None:
        self._failure = (
            OutputClosedError()
            if isinstance(error, BrokenPipeError)
            else InputError(f"standard output: cannot be written ({error.strerror})")
        )
        # Python flushes the stream again as it exits, and would print that failure too.
        with suppress(OSError), open(os.devnull, "w") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), self._stream.fileno())


class _StrictOutput(_LenientOutput):
    """Raises an error if text cannot be written."""

    def _raise_failure(self) -> None:
        if self._failure:
            raise self._failure
