"""A thread pool for divide-and-conquer work, without recursion."""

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
    unfinished: int = 0  # the number of subtasks that are not finished


class ThreadPool(ThreadPoolExecutor):
    """An executor that can also run a tree of tasks. The caller is one of the `size` threads."""

    def __init__(self, size: int) -> None:
        super().__init__(size, "fastloc")
        self._size = size

    def run(
        self,
        root: Task,
        divide: Callable[[Task], list[tuple[int, Task]]],
        finish: Callable[[Task], None],
    ) -> None:
        """Run the task `root` and all its subtasks.

        `divide(task)` returns the subtasks as (size, subtask) pairs. `finish(task)` is called
        after all of them have finished. The largest subtask starts first, which balances the load.
        After an error or an interrupt, no more subtasks start.
        """
        queue: PriorityQueue[tuple[float, int, _Job | None]] = PriorityQueue()
        tie_breakers, lock = itertools.count(), threading.Lock()

        def stop() -> None:
            queue.put((-math.inf, next(tie_breakers), None))

        def was_last_subtask(parent: _Job) -> bool:
            with lock:
                parent.unfinished -= 1
                return parent.unfinished == 0

        def advance(job: _Job) -> None:
            parts = divide(job.task)
            job.unfinished = len(parts)
            for size, part in parts:
                queue.put((-size, next(tie_breakers), _Job(part, job)))
            while not parts:
                finish(job.task)
                if job.parent is None:
                    stop()
                if job.parent is None or not was_last_subtask(job.parent):
                    return
                job = job.parent

        def serve() -> None:
            try:
                while job := queue.get()[-1]:
                    advance(job)
            finally:
                stop()  # each thread that stops also stops the next one

        try:
            advance(_Job(root, None))
            others = [self.submit(serve) for _ in range(self._size - 1)]
            serve()
            for other in others:
                other.result()
        finally:
            stop()
