"""The fallback: a local SQLite file that takes jobs while the queue's store is down.

A job keeps its id, so forwarding it is safe to repeat, even if the store had it all along.
"""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from studio.worker.drivers import Driver
from studio.worker.drivers.sqlite import SqliteDriver
from studio.worker.errors import (
    Code,
    QueueConfigError,
    QueueError,
    QueueUnavailableError,
)
from studio.worker.idempotency import CheckedJob, Enqueued, store
from studio.worker.jobs.audit import Event
from studio.worker.jobs.record import KEEP_TRAIL, Record, State, pages

log = logging.getLogger("mailstudio.queue")

RETRY_SECONDS = 1.0
#: After an outage that took this long to show, only the background thread tries the store.
SLOW_SECONDS = 1.0


class Spool:
    """Stands between `enqueue` and `add`, which puts jobs in the store of `driver`."""

    def __init__(
        self, url: str, driver: Driver, add: Callable[[Sequence[CheckedJob]], list[Enqueued]]
    ) -> None:
        if not str(url).startswith("sqlite://"):
            raise QueueConfigError("A fallback is a SQLite file, such as sqlite:///spool.db")
        self._file = SqliteDriver(url)
        if isinstance(driver, SqliteDriver) and driver.path.resolve() == self._file.path.resolve():
            raise QueueConfigError("The fallback must be another file than the queue itself.")
        self._add = add
        self._thread: threading.Thread | None = None
        self._closing = threading.Event()
        self._is_slow = False
        # An earlier process may have left jobs behind.
        self._start_forwarding()

    def store(self, jobs: Sequence[CheckedJob]) -> list[Enqueued]:
        if self._is_slow and self._is_forwarding():
            return self._keep(jobs)
        # What is spooled goes first, so that its keys and its place in line hold.
        started = time.monotonic()
        try:
            if self._has_jobs():
                self.forward(most_pages=1)
            results = self._add(jobs)
        except QueueUnavailableError as error:
            results = [Enqueued(None, error=error)] * len(jobs)
        down = [i for i, r in enumerate(results) if isinstance(r.error, QueueUnavailableError)]
        self._is_slow = bool(down) and time.monotonic() - started > SLOW_SECONDS
        if down and not self._is_forwarding():
            log.warning(
                "Jobs go to %s until the store is back: %s", self._file.path, results[down[0]].error
            )
        for place, result in zip(down, self._keep([jobs[i] for i in down]), strict=True):
            results[place] = result
        return results

    def forward(self, most_pages: int | None = None) -> Counter[str]:
        """Move jobs to the store, and count those that were `forwarded` and `refused`."""
        counts: Counter[str] = Counter()
        for page in islice(pages(self._file.records(State.WAITING)), most_pages):
            results = self._add([CheckedJob(r, [r.fingerprint]) for r in page])
            outages = [r.error for r in results if isinstance(r.error, QueueUnavailableError)]
            if outages:
                raise outages[0]
            self._is_slow = False
            self._file.swap_many(
                [(r, self._after(r, result)) for r, result in zip(page, results, strict=True)]
            )
            counts.update("refused" if result.error else "forwarded" for result in results)
        self._file.purge(time.time() - KEEP_TRAIL)
        return counts

    def catch_up(self) -> None:
        if self._has_jobs():
            self.forward()

    def close(self) -> None:
        self._closing.set()
        if self._thread and self._thread.is_alive():
            self._thread.join()
        self._closing.clear()
        self._file.close()

    def _keep(self, jobs: Sequence[CheckedJob]) -> list[Enqueued]:
        results = store(self._file, jobs)
        self._start_forwarding()
        return [replace(result, spooled=not result.error) for result in results]

    def _after(self, record: Record, result: Enqueued) -> Record:
        if not result.error:
            return record.finished(
                State.CANCELLED, Event("cancelled", time.time(), "", "forwarded")
            )
        log.error("A job stays in %s, as failed: %s", self._file.path, result.error)
        why = "its key is in use for a different message"
        return record.finished(State.FAILED, Event("failed", time.time(), Code.INVALID_JOB, why))

    def _start_forwarding(self) -> None:
        if not self._is_forwarding() and self._has_jobs():
            self._thread = threading.Thread(target=self._keep_forwarding, daemon=True)
            self._thread.start()

    def _keep_forwarding(self) -> None:
        while not self._closing.wait(RETRY_SECONDS) and self._has_jobs():
            with suppress(QueueError):
                self.forward()

    def _is_forwarding(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def _has_jobs(self) -> bool:
        # Trouble with the spool must not stop a job that the store would take.
        try:
            return bool(self._file.queues())
        except QueueError:
            return False
