"""The application's side of a queue: adding emails, and looking after those that are in it."""

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self, Unpack, cast

from studio.mail import Address, Message
from studio.worker.drivers.protocol import CONTROLS
from studio.worker.drivers.transactions import check_usable_in_a_thread
from studio.worker.errors import (
    AttemptError,
    JobOverdueError,
    JobStateError,
    NoQueueError,
    QueueConfigError,
)
from studio.worker.features import cancelling, digests, history, pausing, retrying, waiting
from studio.worker.features.circuit_breaker import Resting, resting
from studio.worker.features.identity import RECHECK_SECONDS
from studio.worker.features.pausing import Scope
from studio.worker.features.suppression import Suppression, tenant_label
from studio.worker.idempotency import Enqueued
from studio.worker.jobs.audit import Event
from studio.worker.jobs.job import Context, Job, JobFields
from studio.worker.jobs.record import RETRYABLE, Record, State
from studio.worker.store import QueueStore

if TYPE_CHECKING:
    from renderers import Renderer

    class Accepted(Enqueued):
        """The result of `enqueue`, which raises where it would have no id."""

        id: str


class MailQueue(QueueStore):
    """A queue of emails. It connects on first use, and can be shared by threads and across `fork`.

    With `bundle`, each job is checked against that bundle's emails. `keys` and `id_secret`
    default to MAILSTUDIO_KEYS and MAILSTUDIO_ID_SECRET. `fallback` is the URL of a SQLite file
    that takes jobs while the store is down. `pages_url` is where the recipient pages are served,
    by default MAILSTUDIO_PAGES_URL.
    """

    def enqueue(
        self,
        template: str | None = None,
        context: Context | None = None,
        *,
        transaction: object = None,
        **fields: Unpack[JobFields],
    ) -> "Accepted":
        """Add one email, or raise a `QueueError`. `fields` are those of `Job`, such as `to`."""
        job = {"template": template, "context": context, **fields}
        [result] = self.enqueue_many([job], transaction=transaction)
        if result.error:
            raise result.error
        return cast("Accepted", result)

    async def enqueue_async(
        self,
        template: str | None = None,
        context: Context | None = None,
        *,
        transaction: Any = None,
        **fields: Unpack[JobFields],
    ) -> "Accepted":
        """`enqueue`, with the event loop left free. It joins an asynchronous SQLAlchemy session."""
        import asyncio

        def enqueue(transaction: object) -> "Accepted":
            return self.enqueue(template, context, transaction=transaction, **fields)

        if hasattr(transaction, "run_sync"):
            return cast("Accepted", await transaction.run_sync(enqueue))
        check_usable_in_a_thread(transaction)
        return await asyncio.to_thread(enqueue, transaction)

    def shares_database(self, connection: object) -> bool:
        """Whether this SQL connection is to the queue's database, and so can be a `transaction`."""
        shares = getattr(self.driver, "shares_database", None)
        return bool(shares and shares(connection))

    def job_id(self, key: str, *, tenant: str | None = None) -> str:
        """The id of the job that is, or would be, enqueued under this key."""
        return self.keyring.job_id(tenant, key)

    def get(self, job_id: str) -> Record:
        self._catch_up()
        with suppress(NoQueueError):
            if record := self.driver.get(job_id):
                return record
        raise JobStateError(f"There is no job {job_id} in this queue.")

    def job(self, job_id: str) -> Job:
        """What was enqueued, for as long as it is kept."""
        record = self.get(job_id)
        if record.body is None:
            raise JobStateError(f"Job {job_id} is {record.state}, and its content is not kept.")
        try:
            return digests.opened(record, self.keyring)
        except AttemptError as error:
            raise JobStateError(f"Job {job_id} cannot be read here: {error.detail}.") from error

    def audit(self, job_id: str) -> tuple[Event, ...]:
        return self.trail(self.get(job_id))

    def find(self, address: str | Address, tenant: str | None = None) -> list[history.FoundEmail]:
        """This person's emails, newest first, for as long as their audit is kept."""
        self._index()
        return [
            history.found(record, self.trail(record), place)
            for record, place in self.history.records(address)
            if tenant in (None, record.tenant)
        ]

    def find_suppressions(
        self, address: str | Address, tenant: str | None = None
    ) -> list[Suppression]:
        """Which mail this address is suppressed for, why and since when."""
        self._index()
        entries = self.suppressions.of(self.suppressions.hashes(address))
        return [e for e in entries if not tenant or e.tenant in (None, tenant_label(tenant))]

    def waits(self) -> dict[str, float]:
        """Seconds for which each named queue's oldest due job has waited, unless it is paused."""
        return waiting.waits(self.driver)

    def report_waits(self) -> None:
        """Report `waits` as an OpenTelemetry gauge from this process, as workers do from theirs."""
        from studio.worker.features import telemetry

        telemetry.watch(self.driver)

    def stats(self) -> dict[str, dict[State, int]]:
        """How many jobs each named queue has in each state."""
        self._catch_up()
        try:
            counts = self.driver.counts()
        except NoQueueError:
            return {}
        names = sorted({name for name, _ in counts})
        return {name: {state: counts.get((name, state), 0) for state in State} for name in names}

    def cancel(self, job_id: str) -> None:
        """Drop a job that is waiting, failed or of unknown delivery, or raise `JobStateError`."""

        while True:
            record = self.get(job_id)
            if record.state is not State.WAITING and record.state not in RETRYABLE:
                raise JobStateError(f"Job {job_id} is {record.state}, so it cannot be cancelled.")
            if self.driver.swap(record, cancelling.cancelled(record)):
                return

    def cancel_all(self, *, queue: str | None = None, tenant: str | None = None) -> int:
        """Drop the unsent jobs of a named queue, a tenant or both, and count those that waited."""
        if queue is None and tenant is None:
            raise QueueConfigError("Say whose jobs to cancel, with queue=, tenant= or both.")
        self._catch_up()
        return cancelling.cancel_all(self.driver, self.notes, Scope(queue, tenant))

    def pause(self, *, queue: str | None = None, tenant: str | None = None) -> None:
        """Hold the jobs of a named queue, a tenant or both, or all mail if neither is given."""
        pausing.pause(self.notes, Scope(queue, tenant))

    def resume(self, *, queue: str | None = None, tenant: str | None = None) -> bool:
        """End the pause that was made with the same arguments. False: there was none."""
        return pausing.resume(self.notes, Scope(queue, tenant))

    def paused(self) -> list[Scope]:
        return pausing.paused(self.notes.all(CONTROLS))

    def resting(self) -> list[Resting]:
        """The transports that workers have found to take no mail just now, and why."""
        return resting(self.notes)

    def suppress(
        self,
        address: str | Address,
        queue: str | None = None,
        reason: str = "",
        *,
        tenant: str | None = None,
    ) -> None:
        """Send this address nothing more, or nothing from one named queue, tenant or both."""
        scope = Scope(queue, tenant)
        self.suppressions.add([self.suppressions.hash(address)], scope.queue, scope.tenant, reason)

    def unsuppress(
        self, address: str | Address, queue: str | None = None, *, tenant: str | None = None
    ) -> bool:
        """Undo the `suppress` that had the same `queue` and `tenant`. False: there was none."""
        return self.suppressions.remove(self.suppressions.hashes(address), queue, tenant)

    def is_suppressed(
        self, address: str | Address, queue: str | None = None, *, tenant: str | None = None
    ) -> bool:
        """Whether a job with this `queue` and `tenant` would leave the address out."""
        return bool(self.suppressions.covering(self.suppressions.hashes(address), queue, tenant))

    def change_secret(self, old: str | None) -> None:
        """Make this queue object's `id_secret` the store's, in place of `old`.

        Suppressions and links from before keep working, unless `old` is None, for a lost secret.
        """
        self.identity.change_secret(old)

    def flush(self) -> dict[str, int]:
        """Move the fallback's jobs to the store now. Counts the `forwarded` and the `refused`."""
        if self._spool is None:
            raise QueueConfigError("This queue has no fallback to flush.")
        counts = {"forwarded": 0, "refused": 0}
        with suppress(NoQueueError):
            counts |= self._spool.forward()
        return counts

    def retry(self, job_id: str, *, unknown: bool = False) -> list[str]:
        """Queue a failed job afresh. With `unknown`, also one that may have been delivered.

        The other jobs of a failed digest come with it. The result has the id of each.
        """
        while not retrying.was_retried_with_its_digest(record := self.get(job_id)):
            if problem := retrying.why_not_retry(record, unknown):
                raise JobStateError(f"Job {job_id} {problem}.")
            if ids := retrying.retry(self.driver, record, self._in_digest_with(record)):
                return ids
        return []

    def ping(self, max_wait: float | None = None) -> None:
        """Raise a `QueueError` unless the store takes writes and no job has waited `max_wait`."""
        # An application's SQLite file is ready if it can be created.
        self.driver.add([])
        self.driver.renew([], 0)
        if self.keyring.has_id_secret:
            self.identity.verify()
        if max_wait is None:
            return
        if late := [f"{s:.0f} s in {name}" for name, s in self.waits().items() if s > max_wait]:
            raise JobOverdueError(f"A due job has waited {', '.join(late)}. Is a worker running?")

    def drain(
        self,
        templates: "str | os.PathLike[str] | Renderer | None" = None,
        *,
        sender: str | None = None,
        **options: Any,
    ) -> list[Message]:
        """For tests: run every due job here, and return the messages instead of sending them.

        `options` go to `Renderer`. If a job cannot be rendered or addressed, its error is raised
        once the rest have run.
        """
        from studio.worker.outbox import drain

        try:
            self.driver.queues()
        except NoQueueError:
            return []
        return drain(self, templates, sender, options)

    def close(self) -> None:
        if self._spool:
            self._spool.close()
        self.driver.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _in_digest_with(self, record: Record) -> Iterable[Record]:
        """Records among which are all the others of this job's digest."""
        if not record.digest:
            return ()
        return self.driver.find(record.recipients[:1]) if record.recipients else self.failed()

    def _index(self) -> None:
        self.identity.verify(RECHECK_SECONDS)
        self._catch_up()
        self.history.index_old_data()

    def _catch_up(self) -> None:
        if self._spool:
            self._spool.catch_up()
