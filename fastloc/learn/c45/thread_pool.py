"""A thread pool for divide-and-conquer work, without recursion."""

import itertools
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from heapq import heappop, heappush
from queue import SimpleQueue
from typing import Any, TypeVar

Task = TypeVar("Task")


@dataclass
class _Job:
    task: Any
    parent: "_Job | None"
    unfinished: int = 0  # the number of subtasks that are not finished


class _JobQueue:
    """Hands out the largest job first.

    An interrupt can leave the lock of `queue.PriorityQueue` held, and then every thread waits for
    ever. Each call that changes this queue is one C function, which no interrupt can divide.
    """

    def __init__(self) -> None:
        self._heap: list[tuple[int, int, _Job]] = []
        self._tie_breakers = itertools.count()
        self._wakeups: SimpleQueue[None] = SimpleQueue()
        self._closed = False

    def put(self, size: int, job: _Job) -> None:
        heappush(self._heap, (-size, next(self._tie_breakers), job))
        self._wakeups.put(None)

    def get(self) -> _Job | None:
        """Wait for a job. Return None once the queue is closed."""
        self._wakeups.get()
        return None if self._closed else heappop(self._heap)[-1]

    def close(self) -> None:
        """Drop the remaining jobs, and wake one waiting thread."""
        self._closed = True
        self._wakeups.put(None)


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
        queue, lock = _JobQueue(), threading.Lock()

        def was_last_subtask(parent: _Job) -> bool:
            with lock:
                parent.unfinished -= 1
                return parent.unfinished == 0

        def advance(job: _Job) -> None:
            parts = divide(job.task)
            job.unfinished = len(parts)
            for size, part in parts:
                queue.put(size, _Job(part, job))
            while not parts:
                finish(job.task)
                if job.parent is None:
                    queue.close()
                if job.parent is None or not was_last_subtask(job.parent):
                    return
                job = job.parent

        def serve() -> None:
            try:
                while job := queue.get():
                    advance(job)
            finally:
                queue.close()  # each thread that stops also stops the next one

        try:
            advance(_Job(root, None))
            others = [self.submit(serve) for _ in range(self._size - 1)]
            serve()
            for other in others:
                other.result()
        finally:
            queue.close()
