"""Detect a fork after Polars was imported. The child lacks Polars' threads, so a call hangs."""

import os
import sys

from fastloc.base.errors import InputError

_inherited_polars = False


def _after_fork() -> None:
    global _inherited_polars
    _inherited_polars = "polars" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def polars_would_hang() -> bool:
    """Return whether this process was forked from one that had imported Polars."""
    return _inherited_polars


def refuse_if_polars_would_hang() -> None:
    """Raise an `InputError` if Polars cannot run in this process."""
    if _inherited_polars:
        raise InputError(
            "this format needs Polars, which cannot run in a forked process; "
            "start workers with multiprocessing.get_context('spawn')"
        )
