"""Giving up on a render that never returns, as when a helper waits for a database for ever.

Python cannot stop a thread. The worker settles its job, starts another and leaves that one behind.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from studio.worker.core.attempt import Run
from studio.worker.errors import Code, RunError

#: A render has hung once it has taken this many times its time limit, which leaves out waiting.
HUNG_FACTOR = 10
#: Once the worker is stopping, a render that has taken this long is put back.
STOPPING_SECONDS = 2.0


class AbandonedThread(BaseException):
    """Ends a thread whose render came back after all."""


class Watchdog:
    """Knows which runs are rendering."""

    def __init__(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        #: Each run's thread, start and allowance. Whoever takes a run out of here settles it.
        self._watched: dict[Run, tuple[threading.Thread, float, float]] = {}

    @contextmanager
    def watching(self, run: Run, time_limit: float) -> Iterator[None]:
        self._watched[run] = threading.current_thread(), time.monotonic(), HUNG_FACTOR * time_limit
        try:
            yield
        finally:
            if self._watched.pop(run, None) is None:
                raise AbandonedThread

    def overdue(self) -> Iterator[tuple[threading.Thread, Run, RunError]]:
        for run, (thread, started, allowance) in self._watched.copy().items():
            taken = time.monotonic() - started
            if taken > allowance:
                error = RunError(Code.HUNG, f"the render, or a helper, hung for {taken:.0f} s")
            elif taken > STOPPING_SECONDS and self._stopping.is_set():
                error = RunError(Code.INTERRUPTED, "the worker was stopped")
            else:
                continue
            if self._watched.pop(run, None):
                yield thread, run, error
