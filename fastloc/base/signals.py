"""Clean up temporary files and workers when a signal ends the process."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_TERMINATION_SIGNALS = [
    getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)
]
_POLL_SECONDS = 0.2


@contextmanager
def cleanup_before_termination() -> Iterator[None]:
    """On SIGTERM or SIGHUP, run this block's cleanup code, and then let the signal end the process.

    This changes nothing if the program already handles or ignores the signal, as under nohup.
    """
    is_main = threading.current_thread() is threading.main_thread()  # only it can set handlers
    caught = [
        each
        for each in _TERMINATION_SIGNALS
        if is_main and signal.getsignal(each) is signal.SIG_DFL
    ]
    received: list[int] = []

    def unwind(number: int, _: object) -> None:
        if not received:  # a second signal must not interrupt the cleanup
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
    """Make this worker exit soon after its parent does, even if the parent is killed."""

    def watch() -> None:
        while os.getppid() == parent:  # the system gives an orphan a new parent
            time.sleep(_POLL_SECONDS)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
