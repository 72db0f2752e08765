"""Run a study's jobs in this process, in workers or on a Dask cluster."""

import os
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import Any, NamedTuple, TypeVar

import joblib

from fastloc.base.errors import FastlocError, InputError
from fastloc.base.progress import with_progress
from fastloc.base.signals import cleanup_before_termination, exit_with_parent
from fastloc.study.cost.machine import exclusive_core
from fastloc.study.external.fingerprint import Fingerprint

Key = TypeVar("Key")
Result = TypeVar("Result")

_CONNECT_SECONDS = 10


class Workers(NamedTuple):
    """Runs independent jobs, in parallel if possible."""

    parallel: joblib.Parallel | None  # None runs the jobs in this process, one at a time

    def run(
        self, jobs: Mapping[Key, Callable[[], Result]], task: str
    ) -> Iterator[tuple[Key, Result]]:
        """Yield each job's key and result as it finishes. `task` is the progress bar's title."""
        if self.parallel is None:
            yield from ((key, jobs[key]()) for key in with_progress(jobs, task))
        elif jobs:
            work = joblib.delayed(_run_on_own_core)
            results = self.parallel(work(*pair, sys.stdout is sys.stderr) for pair in jobs.items())
            yield from (
                result for _, result in zip(with_progress(jobs, task), results, strict=True)
            )


def _run_on_own_core(key: Key, job: Callable[[], Result], to_stderr: bool) -> tuple[Key, Result]:
    """`to_stderr` says that the caller has sent its own standard output to standard error."""
    with exclusive_core(), redirect_stdout(sys.stderr if to_stderr else sys.stdout):
        return key, job()


@contextmanager
def workers(
    jobs: int, scheduler: str | None, code: Collection[Fingerprint] = ()
) -> Iterator[Workers]:
    """Start `jobs` processes, or connect to the Dask `scheduler`. They get the user's `code`."""
    if jobs < 1 and jobs != -1:
        raise InputError(f"jobs is {jobs}; give a number of processes, or -1 for one per core")
    if jobs == 1 and scheduler is None:
        yield Workers(None)
        return
    with cleanup_before_termination(), ExitStack() as stack:
        if scheduler is not None:
            client = stack.enter_context(_connect(scheduler))
            stack.enter_context(joblib.parallel_config("dask", client=client))
            _upload(client, {name for method in code for name in method.own_modules})
        count = min(jobs, joblib.cpu_count()) if scheduler is None else -1
        parallel = joblib.Parallel(
            count,
            batch_size=1,
            return_as="generator_unordered",
            max_nbytes=None,  # or large arrays would travel through temporary files
            initializer=_start_worker,
            initargs=(os.getpid(), [method.code_hash for method in code if method.own_modules]),
        )
        try:
            yield Workers(parallel)
        except BrokenExecutor as error:
            raise FastlocError("a worker died, perhaps out of memory; use fewer jobs") from error


def _start_worker(parent: int, _code_hashes: list[str]) -> None:
    """joblib replaces its workers when these arguments change, so none keeps outdated code."""
    exit_with_parent(parent)


def _upload(client: Any, modules: set[str]) -> None:
    """Send the user's single-file modules, each after those that it imports."""
    for name, module in list(sys.modules.items()):  # a module enters this when it has loaded
        if name in modules - {"__main__"} and not module.__package__ and module.__spec__:
            client.upload_file(module.__file__)


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("a scheduler needs Dask; run pip install 'fastloc[dask]'") from error
    try:
        return Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}; check the address") from error
