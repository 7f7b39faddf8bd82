"""Giving up on a render that never returns, as when a helper waits for a database for ever.

Python cannot stop a thread. The worker settles its job, starts another and leaves that one behind.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from studio.worker.core.attempt import Attempt
from studio.worker.errors import AttemptError, Code

#: A render has hung once it has taken this many times its time limit, which leaves out waiting.
HUNG_FACTOR = 10
#: Once the worker is stopping, a render that has taken this long is put back.
STOPPING_SECONDS = 2.0


class AbandonedThread(BaseException):
    """Ends a thread whose render came back after all."""


class RenderTimeouts:
    """Knows which attempts are rendering."""

    def __init__(self, stopping: threading.Event) -> None:
        self._stopping = stopping
        #: Each one's thread, start and allowance. Whoever removes an attempt here settles it.
        self._watched: dict[Attempt, tuple[threading.Thread, float, float]] = {}

    @contextmanager
    def watching(self, attempt: Attempt, time_limit: float) -> Iterator[None]:
        self._watched[attempt] = (
            threading.current_thread(),
            time.monotonic(),
            HUNG_FACTOR * time_limit,
        )
        try:
            yield
        finally:
            if self._watched.pop(attempt, None) is None:
                raise AbandonedThread

    def overdue(self) -> Iterator[tuple[threading.Thread, Attempt, AttemptError]]:
        for attempt, (thread, started, allowance) in self._watched.copy().items():
            taken = time.monotonic() - started
            if taken > allowance:
                error = AttemptError(Code.HUNG, f"the render, or a helper, hung for {taken:.0f} s")
            elif taken > STOPPING_SECONDS and self._stopping.is_set():
                error = AttemptError(Code.INTERRUPTED, "the worker was stopped")
            else:
                continue
            if self._watched.pop(attempt, None):
                yield thread, attempt, error
