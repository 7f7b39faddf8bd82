"""The application's side of a queue: adding emails, and looking after those that are in it."""

import os
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Self

from studio.mail import Message
from studio.worker.audit import Event
from studio.worker.errors import Code, JobStateError
from studio.worker.intake import Enqueued
from studio.worker.record import RETRYABLE, Record, State
from studio.worker.store import QueueStore

if TYPE_CHECKING:
    from renderers import Renderer


class MailQueue(QueueStore):
    """Connects on first use. Safe to share between threads and across `fork`.

    With `bundle`, each job is checked against that bundle's emails. `keys` and `id_secret`
    default to MAILSTUDIO_KEYS and MAILSTUDIO_ID_SECRET.
    """

    def enqueue(
        self,
        template: str | None = None,
        context: Mapping[str, Any] | None = None,
        *,
        transaction: object = None,
        **fields: Any,
    ) -> Enqueued:
        """Add one email, or raise a `QueueError`. `fields` are those of `Job`, such as `to`."""
        job = {"template": template, "context": context, **fields}
        [result] = self.enqueue_many([job], transaction=transaction)
        if result.error:
            raise result.error
        return result

    def job_id(self, key: str, *, tenant: str | None = None) -> str:
        """The id of the job that is, or would be, enqueued under this key."""
        return self.keyring.job_id(tenant, key)

    def get(self, job_id: str) -> Record:
        if record := self.driver.get(job_id):
            return record
        raise JobStateError(f"There is no job {job_id} in this queue.")

    def audit(self, job_id: str) -> tuple[Event, ...]:
        return self.get(job_id).trail

    def stats(self) -> dict[str, dict[State, int]]:
        """How many jobs each named queue has in each state."""
        counts = self.driver.counts()
        names = sorted({name for name, _ in counts})
        return {name: {state: counts.get((name, state), 0) for state in State} for name in names}

    def cancel(self, job_id: str) -> None:
        """Drop a job that is waiting, failed or of unknown delivery, or raise `JobStateError`."""

        def cancelled(record: Record) -> Record:
            if record.state is not State.WAITING and record.state not in RETRYABLE:
                raise JobStateError(f"Job {job_id} is {record.state}, so it cannot be cancelled.")
            return record.finished(State.CANCELLED, Event("cancelled", time.time()))

        self._change(job_id, cancelled)

    def retry(self, job_id: str, *, unknown: bool = False) -> None:
        """Queue a failed job afresh. With `unknown`, also one that may have been delivered."""

        def queued(record: Record) -> Record:
            if problem := why_not_retry(record, unknown):
                raise JobStateError(f"Job {job_id} {problem}.")
            event = Event("queued", time.time(), detail="retried on request")
            fresh = dict.fromkeys(("attempts", "deferrals", "redeliveries"), 0)
            return record.after(
                event, state=State.WAITING, at=event.at, unreadable_since=None, refused=(), **fresh
            )

        self._change(job_id, queued)

    def ping(self) -> None:
        """Raise a `QueueError` unless the store is ready for writes."""
        self.driver.renew([], 0)

    def drain(
        self,
        templates: "str | os.PathLike[str] | Renderer",
        *,
        sender: str | None = None,
        **options: Any,
    ) -> list[Message]:
        """For tests: run every due job here, and return the messages instead of sending them.

        `options` go to `Renderer`. If a job cannot be rendered or addressed, its error is raised
        once the rest have run.
        """
        from studio.worker.draining import drain

        return drain(self, templates, sender, options)

    def close(self) -> None:
        self.driver.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _change(self, job_id: str, change: Callable[[Record], Record]) -> None:
        while True:
            record = self.get(job_id)
            if self.driver.swap(record, change(record)):
                return


def why_not_retry(record: Record, unknown: bool) -> str | None:
    if record.state not in RETRYABLE:
        return f"is {record.state}, and only a failed job can be retried"
    if record.body is None:
        return "is too old: its content was dropped. Enqueue it again"
    if record.trail[-1].code == Code.EXPIRED:
        return "has expired. Enqueue it again, with a new key"
    if record.state is State.DELIVERY_UNKNOWN and not unknown:
        return "may have been delivered. To risk a second copy, retry it with --unknown"
    return None
