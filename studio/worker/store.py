"""An open queue, as the application and the worker both use it."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from studio.worker.drivers import Driver, open_driver
from studio.worker.intake import Enqueued, Intake
from studio.worker.job import Job
from studio.worker.policy import KEEP_FAILED_CONTENT, KEEP_TRAIL
from studio.worker.record import RETRYABLE, Record
from studio.worker.sealing import Keyring

DEFAULT_URL = "sqlite:///mail.db"


class QueueStore:
    def __init__(
        self,
        url: str | Driver = DEFAULT_URL,
        *,
        bundle: str | os.PathLike[str] | None = None,
        keys: str | Sequence[str] | None = None,
        id_secret: str | None = None,
    ) -> None:
        # A path, or a variable that is not set, gets the error that shows a right URL.
        self.driver = open_driver(str(url)) if isinstance(url, str | os.PathLike | None) else url
        self.keyring = Keyring(keys, id_secret)
        self._intake = Intake(self.driver, self.keyring, bundle)

    def enqueue_many(
        self, jobs: Iterable[Job | Mapping[str, Any]], *, transaction: object = None
    ) -> list[Enqueued]:
        """A result for each job, in order. One that is refused does not stop the others."""
        return self._intake.add(jobs, transaction)

    def failed(self) -> Iterator[Record]:
        """The jobs that failed, then those whose delivery is unknown."""
        for state in RETRYABLE:
            yield from self.driver.records(state)

    def sweep(self) -> None:
        """Drop the content and trails that have been kept long enough. Workers do it hourly."""
        now = time.time()
        for record in self.failed():
            if record.body is not None and record.at < now - KEEP_FAILED_CONTENT:
                self.driver.swap(record, replace(record, body=None))
        self.driver.purge(now - KEEP_TRAIL)
