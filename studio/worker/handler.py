"""One run of one job: read it, render it, mark it, hand it over, and say how that ended."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from studio.mail import DeliveryError, Failure, Message, Refusal, Transport
from studio.worker.audit import Event
from studio.worker.diagnosis import diagnose, diagnose_refusal
from studio.worker.errors import Code, QueueUnavailableError, RunError
from studio.worker.intake import Enqueued
from studio.worker.job import Job, moment
from studio.worker.leases import Leases
from studio.worker.policy import RetryPolicy
from studio.worker.record import Lease, Record, State
from studio.worker.sealing import Keyring

if TYPE_CHECKING:
    from renderers import Renderer


@dataclass(frozen=True, slots=True)
class Outcome:
    #: The job as it was lent.
    lease: Lease
    #: What is to be stored.
    record: Record
    #: None when nothing went wrong. Its `__cause__` may quote personal data.
    error: RunError | None
    #: None when the job could not be read.
    job: Job | None
    started: float


@dataclass(slots=True)
class _Run:
    """How far a run has got, which decides what a failure means."""

    lease: Lease
    record: Record
    job: Job | None = None
    bundle: str | None = None


@dataclass(frozen=True, slots=True)
class Handler:
    leases: Leases
    keyring: Keyring
    renderer: Callable[[], "Renderer"]
    policy: RetryPolicy
    #: Replaces the config's sender, but not one that a job or an email names.
    sender: str | None
    #: Takes a turn to send, and returns the seconds until it comes.
    take_turn: Callable[[], float]
    enqueue_many: Callable[[Sequence[Job]], Sequence[Enqueued]]
    stopping: threading.Event

    def run(self, lease: Lease, transport: Transport) -> Outcome:
        started = time.time()
        run = _Run(lease, lease.record)
        try:
            renderer = self.renderer()
            run.bundle = renderer.bundle_id
            self._recover(run)
            job = run.job = Job.from_json(self.keyring.open(run.record.id, run.record.body or ""))
            _check_time(job)
            if job.key is not None and run.record.fingerprint is None:
                return Outcome(lease, self._hand_on(run.record, job), None, job, started)
            message = self._compose(job, run.record, renderer)
            self._wait_for_turn()
            _check_time(job)
            return Outcome(lease, self._deliver(run, message, transport), None, job, started)
        except Exception as cause:
            error = diagnose(cause, run.record.submitted)
            record = self.policy.settle(run.record, error, time.time(), run.bundle)
            return Outcome(lease, record, error, run.job, started)

    def _recover(self, run: _Run) -> None:
        if run.record.submitted:
            raise RunError(Code.WORKER_LOST, "its worker died or stalled after the mark")
        if not run.lease.redelivered:
            return
        if run.record.redeliveries >= self.policy.max_redeliveries:
            raise RunError(Code.CRASHED, "its worker died or stalled each time that it ran")
        # Counted here and not when lent: a job that only waited behind a killer is not to blame.
        self._store(run, replace(run.record, redeliveries=run.record.redeliveries + 1))

    def _hand_on(self, record: Record, job: Job) -> Record:
        """Another program put this job in the store, so its key has not been looked at yet."""
        [result] = self.enqueue_many([replace(job, queue=record.queue, priority=record.priority)])
        if result.error:
            raise result.error
        detail = f"{'a duplicate of' if result.duplicate else 'continues as'} {result.id}"
        return record.finished(State.CANCELLED, Event("cancelled", time.time(), detail=detail))

    def _compose(self, job: Job, record: Record, renderer: "Renderer") -> Message:
        email = job.content or renderer.render(
            job.template or "", job.context or {}, locale=job.locale
        )
        is_default = not job.content and email.sender == renderer.config.sender
        return Message.compose(
            email,
            to=job.to,
            cc=job.cc,
            bcc=job.bcc,
            sender=job.sender or (self.sender if is_default or not email.sender else None),
            reply_to=job.reply_to,
            attachments=job.attachments,
            headers=job.headers,
            unsubscribe=job.unsubscribe,
            # A key can be used again after a day, and inboxes hide a repeated Message-ID.
            message_id=record.message_id or f"{record.id}.{int(record.created * 1e6):x}",
        )

    def _wait_for_turn(self) -> None:
        wait = self.take_turn()
        if wait > self.policy.patience:
            raise RunError(Code.RATE_LIMITED, f"the next turn is {wait:.0f} s away", wait)
        if wait and self.stopping.wait(wait):
            raise RunError(Code.INTERRUPTED, "the worker was stopped")

    def _deliver(self, run: _Run, message: Message, transport: Transport) -> Record:
        everyone = message.recipients
        done = {*run.record.delivered, *run.record.refused}
        pending = [each for place, each in enumerate(everyone) if place not in done]

        def mark() -> None:
            event = Event("submitted", time.time(), bundle=run.bundle)
            self._store(run, run.record.after(event, submitted=True, message_id=message.message_id))

        try:
            delivery = transport.send(
                message, recipients=pending if done else None, before_handover=mark
            )
        except DeliveryError as error:
            run.record = _tallied(run.record, everyone, (), error.refused)
            settled = len(run.record.delivered) + len(run.record.refused) == len(everyone)
            # Some had it from an earlier run, and the rest never will: that is as sent as it gets.
            if not (settled and run.record.delivered):
                raise
        else:
            run.record = _tallied(run.record, everyone, delivery.accepted, delivery.refused)
            if later := [
                each for each in delivery.refused if each.failure is not Failure.PERMANENT
            ]:
                raise diagnose_refusal(later, len(everyone))
        return _sent(run)

    def _store(self, run: _Run, record: Record) -> None:
        """Write under the lease, or end the run."""
        try:
            stored = self.leases.write(run.lease.holding(record), patience=self.leases.seconds)
        except QueueUnavailableError:
            stored = False
        if not stored:
            raise RunError(Code.INTERRUPTED, "the run could not keep its lease")
        run.record = record


def _check_time(job: Job) -> None:
    if job.expires_at and moment("expires_at", job.expires_at).timestamp() <= time.time():
        raise RunError(Code.EXPIRED)
    if job.send_at and (early := moment("send_at", job.send_at).timestamp() - time.time()) > 0:
        raise RunError(Code.NOT_DUE, wait=early)


def _tallied(
    record: Record, everyone: Sequence[str], accepted: Iterable[str], refused: Iterable[Refusal]
) -> Record:
    for_good = (each.recipient for each in refused if each.failure is Failure.PERMANENT)
    return replace(
        record,
        delivered=(*record.delivered, *map(everyone.index, accepted)),
        refused=(*record.refused, *map(everyone.index, for_good)),
    )


def _sent(run: _Run) -> Record:
    record = run.record
    event = Event("sent", time.time(), bundle=run.bundle)
    if refused := len(record.refused):
        detail = f"{refused} of {refused + len(record.delivered)} recipients were refused for good"
        event = replace(event, code=Code.REJECTED, detail=detail)
    return record.finished(State.SENT, event, attempts=record.attempts + 1)
