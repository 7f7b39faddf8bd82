"""An open queue, as the application and the worker both use it."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from studio.worker import idempotency
from studio.worker.drivers import Driver, open_driver
from studio.worker.errors import NoQueueError, QueueUnavailableError
from studio.worker.features.events import ProviderEvents
from studio.worker.features.history import History
from studio.worker.features.identity import RECHECK_SECONDS, StoreIdentity
from studio.worker.features.links import RecipientLinks
from studio.worker.features.notes import Notes
from studio.worker.features.suppression import Suppressions
from studio.worker.idempotency import CheckedJob, Enqueued
from studio.worker.intake import Intake
from studio.worker.jobs.audit import Event
from studio.worker.jobs.job import Job
from studio.worker.jobs.record import KEEP_FAILED_CONTENT, KEEP_TRAIL, RETRYABLE, Record
from studio.worker.jobs.sealing import Keyring

DEFAULT_URL = "sqlite:///mail.db"


class QueueStore:
    """A queue's driver and secrets, and what is built directly on them."""

    def __init__(
        self,
        url: str | Driver = DEFAULT_URL,
        *,
        bundle: str | os.PathLike[str] | None = None,
        keys: str | Sequence[str] | None = None,
        id_secret: str | None = None,
        fallback: str | None = None,
        pages_url: str | None = None,
    ) -> None:
        # A path, or a variable that is not set, gets the error that shows a right URL.
        self.driver = open_driver(str(url)) if isinstance(url, str | os.PathLike | None) else url
        self.keyring = Keyring(keys, id_secret)
        self.notes = Notes(self.driver)
        self.identity = StoreIdentity(self.driver, self.keyring)
        self.suppressions = Suppressions(self.notes, self.keyring, self.identity)
        self.links = RecipientLinks(
            pages_url, self.driver, self.keyring, self.identity, self.suppressions
        )
        self.history = History(self.driver, self.keyring, self.suppressions)
        self.events = ProviderEvents(self)
        self._intake = Intake(self.keyring, bundle)
        self._spool = None
        if fallback:
            from studio.worker.features.spool import Spool

            self._spool = Spool(fallback, self.driver, self._add)

    def enqueue_many(
        self, jobs: Iterable[Job | Mapping[str, Any]], *, transaction: object = None
    ) -> list[Enqueued]:
        """A result for each job, in order. One that is refused does not stop the others."""
        results: list[Enqueued] = []
        outage = None
        for batch in self._intake.batches(jobs):
            checked = [each for each in batch if isinstance(each, CheckedJob)]
            stored: list[Enqueued] = (
                [outage] * len(checked) if outage else self._store(checked, transaction)
            )
            outage = outage or next(
                (r for r in stored if isinstance(r.error, QueueUnavailableError)), None
            )
            rest = iter(stored)
            results += (next(rest) if isinstance(each, CheckedJob) else each for each in batch)
        return results

    def prepare(self, job: Job) -> CheckedJob:
        """Check and seal a job as it is now, for `enqueue_prepared` to add later."""
        return self._intake.checked(job)

    def check_addable(self, job: CheckedJob) -> None:
        """Raise the error that adding this job now would meet."""
        try:
            self.identity.verify(RECHECK_SECONDS)
            old = self.driver.get(job.record.id)
        except QueueUnavailableError as error:
            if self._spool or isinstance(error, NoQueueError):
                return
            raise
        if old and (conflict := idempotency.conflict(job, old)):
            raise conflict

    def enqueue_prepared(self, job: CheckedJob) -> None:
        [result] = self._store([job], None)
        if result.error:
            raise result.error

    def failed(self) -> Iterator[Record]:
        """The jobs that failed, then those whose delivery is unknown."""
        with suppress(NoQueueError):
            for state in RETRYABLE:
                yield from self.driver.records(state)

    def trail(self, record: Record) -> tuple[Event, ...]:
        return (*record.trail, *self.events.of(record))

    def sweep(self) -> None:
        """Drop the content and trails that have been kept long enough. Workers do it hourly."""
        now = time.time()
        for record in self.failed():
            if record.body is not None and record.at < now - KEEP_FAILED_CONTENT:
                self.identity.verify(RECHECK_SECONDS)
                emptied = replace(self.history.indexed(record), body=None, digest=None)
                self.driver.swap(record, emptied)
        with suppress(NoQueueError):
            self.events.settle_unknown()
            self.driver.purge(now - KEEP_TRAIL)

    def _store(self, jobs: Sequence[CheckedJob], transaction: object) -> list[Enqueued]:
        if self._spool and jobs and transaction is None:
            return self._spool.store(jobs)
        return self._add(jobs, transaction) if jobs else []

    def _add(self, jobs: Sequence[CheckedJob], transaction: object = None) -> list[Enqueued]:
        try:
            if transaction is None:
                self.identity.register()
            else:
                # A write on another connection could wait for the transaction's own lock.
                self.identity.verify(RECHECK_SECONDS, transaction)
        except QueueUnavailableError as error:
            return [Enqueued(None, error=error)] * len(jobs)
        return idempotency.store(self.driver, jobs, transaction)
