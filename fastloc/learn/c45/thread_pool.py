"""Threads that share a divide-and-conquer job, without recursion."""

import itertools
import math
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from queue import PriorityQueue
from typing import Any, TypeVar

Task = TypeVar("Task")


@dataclass
class _Job:
    task: Any
    parent: "_Job | None"
    unfinished: int = 0  # of its parts


class ThreadPool(ThreadPoolExecutor):
    """A pool that also runs trees of tasks, in which the calling thread is one of `size`."""

    def __init__(self, size: int) -> None:
        super().__init__(size, "fastloc")
        self._size = size

    def run(
        self,
        root: Task,
        divide: Callable[[Task], list[tuple[int, Task]]],
        finish: Callable[[Task], None],
    ) -> None:
        """Divide each task into (size, part) pairs, and finish it once its parts are finished.

        The largest part goes first, so that the threads end together. After an error or an
        interrupt they start no other part.
        """
        queue: PriorityQueue[tuple[float, int, _Job | None]] = PriorityQueue()
        tickets, lock = itertools.count(), threading.Lock()

        def stop() -> None:
            queue.put((-math.inf, next(tickets), None))

        def completes(parent: _Job) -> bool:
            with lock:
                parent.unfinished -= 1
                return parent.unfinished == 0

        def advance(job: _Job) -> None:
            parts = divide(job.task)
            job.unfinished = len(parts)
            for size, part in parts:
                queue.put((-size, next(tickets), _Job(part, job)))
            while not parts:
                finish(job.task)
                if job.parent is None:
                    stop()
                if job.parent is None or not completes(job.parent):
                    return
                job = job.parent

        def serve() -> None:
            try:
                while job := queue.get()[-1]:
                    advance(job)
            finally:
                stop()  # for the next thread

        try:
            advance(_Job(root, None))
            others = [self.submit(serve) for _ in range(self._size - 1)]
            serve()
            for other in others:
                other.result()
        finally:
            stop()
