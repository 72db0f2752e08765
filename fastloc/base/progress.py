"""How long work tells a front end what it is doing. The library itself prints nothing."""

import logging
from collections.abc import Callable, Collection, Iterator
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")

log = logging.getLogger("fastloc")

# Called with a task's name, the steps done and the steps in all.
watcher: ContextVar[Callable[[str, int, int], None]] = ContextVar(
    "watcher", default=lambda task, done, total: None
)


def with_progress(items: Collection[Item], task: str) -> Iterator[Item]:
    """Yield the items, and report each to the current watcher."""
    report = watcher.get()
    try:
        for done, item in enumerate(items):
            report(task, done, len(items))
            yield item
    finally:
        report(task, len(items), len(items))
