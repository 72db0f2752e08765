"""Leaving nothing behind when a process is ended from outside."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_ENDING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_POLL_SECONDS = 0.2


@contextmanager
def cleanup_before_termination() -> Iterator[None]:
    """Let SIGTERM and SIGHUP unwind this block, and only then end the process as they would have.

    A signal that the program handles or ignores, as under nohup, is left alone.
    """
    is_main = threading.current_thread() is threading.main_thread()  # only it can set handlers
    caught = [each for each in _ENDING if is_main and signal.getsignal(each) is signal.SIG_DFL]
    received: list[int] = []

    def unwind(number: int, _: object) -> None:
        if not received:  # a second signal must not cut the cleanup short
            received.append(number)
            raise SystemExit(128 + number)

    try:
        for number in caught:
            signal.signal(number, unwind)
        yield
    finally:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


def exit_with_parent(parent: int) -> None:
    """End this worker soon after its parent, however that ends. An orphan gets a new parent."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_POLL_SECONDS)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
