"""Runs the command in this process."""

import io
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple
from unittest import mock

import pytest

from fastloc.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str


def run(*arguments, stdin=b""):
    with (
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as err,
        mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin))),
        pytest.raises(SystemExit) as exit,
    ):
        main([str(argument) for argument in arguments])
    return Result(exit.value.code, out.getvalue(), err.getvalue())
