"""Report the progress of long tasks through a callback. The library itself prints nothing."""

import logging
from collections.abc import Callable, Collection, Iterator
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

log = logging.getLogger("fastloc")

# It receives the task's name, the number of steps done, and the total number of steps.
progress_callback: ContextVar[Callable[[str, int, int], None]] = ContextVar(
    "progress_callback", default=lambda task, done, total: None
)


def with_progress(items: Collection[Item], task: str) -> Iterator[Item]:
    """Yield the items, and report each step to the current `progress_callback`."""
    report = progress_callback.get()
    try:
        for done, item in enumerate(items):
            report(task, done, len(items))
            yield item
    finally:
        report(task, len(items), len(items))
