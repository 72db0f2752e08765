"""Results go to standard output; notes and progress bars go to standard error."""

import json
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from fastloc.base.progress import log, progress_callback
from fastloc.base.text import printable

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID


def print_note(note: object) -> None:
    """Print one line to standard error."""
    print(printable(note), file=sys.stderr, flush=True)


def print_result(result: object) -> None:
    """Print to standard output."""
    print(result, flush=True)


def print_json(result: object) -> None:
    """Print indented JSON to standard output."""
    print_result(json.dumps(result, indent=2, allow_nan=False))


@contextmanager
def reporting() -> Iterator[None]:
    """Print the library's log messages and, on a terminal, its progress bars."""
    notes, bars, level = _NoteHandler(), _ProgressBars(), log.level
    log.addHandler(notes)
    log.setLevel(logging.INFO)
    token = progress_callback.set(bars.update if sys.stderr.isatty() else progress_callback.get())
    try:
        yield
    finally:
        bars.close()
        progress_callback.reset(token)
        log.setLevel(level)
        log.removeHandler(notes)


class _NoteHandler(logging.Handler):
    """Prints log messages. It skips immediate repeats, which every fold of a study gives."""

    _last = ""

    def emit(self, record: logging.LogRecord) -> None:
        if (note := record.getMessage()) != self._last:
            print_note(note)
            self._last = note


class _ProgressBars:
    """Shows a bar for each unfinished task. Rich is imported when the first bar appears."""

    def __init__(self) -> None:
        self._tasks: dict[str, TaskID] = {}

    @cached_property
    def _display(self) -> "Progress":
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        return Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TextColumn("{task.percentage:>3.0f}%"),
            TimeElapsedColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            refresh_per_second=4,
        )

    def update(self, task: str, done: int, total: int) -> None:
        if done < total:
            if task not in self._tasks:
                self._tasks[task] = self._display.add_task(printable(task))
                self._display.start()
            self._display.update(self._tasks[task], completed=done, total=total)
        elif task in self._tasks:
            self._display.remove_task(self._tasks.pop(task))
            if not self._tasks:
                self._display.stop()

    def close(self) -> None:
        if self._tasks:
            self._display.stop()
