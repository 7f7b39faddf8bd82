"""One attempt at one job: render it, hand it over, and say how that ended."""

import time
from dataclasses import dataclass, replace
from functools import partial
from urllib.parse import quote

from renderers import RenderedEmail
from studio.mail import About, DeliveryError, Message
from studio.worker.core import recipients
from studio.worker.core.attempt import Attempt
from studio.worker.core.diagnosis import diagnose
from studio.worker.core.interfaces import JobSource, Sender
from studio.worker.core.leases import Leases
from studio.worker.core.render_timeout import RenderTimeouts
from studio.worker.core.settings import WorkerSettings
from studio.worker.errors import AttemptError, Code
from studio.worker.jobs.audit import Event
from studio.worker.jobs.job import Job
from studio.worker.jobs.record import Record


@dataclass(frozen=True, slots=True)
class Handler:
    """Leaves each attempt with the record that is to be stored."""

    leases: Leases
    jobs: JobSource
    sender: Sender
    timeouts: RenderTimeouts
    settings: WorkerSettings

    def run(self, attempt: Attempt) -> None:
        attempt.started = time.time()
        try:
            self._recover(attempt)
            if message := self.jobs.prepare(attempt, partial(self._compose, attempt)):
                self._send(attempt, message)
        except Exception as cause:
            self.fail(attempt, diagnose(cause, attempt.record.submitted))

    def fail(self, attempt: Attempt, error: AttemptError) -> None:
        attempt.error = error
        attempt.record = self.settings.policy.settle(
            attempt.record, error, time.time(), attempt.bundle
        )

    def _recover(self, attempt: Attempt) -> None:
        if attempt.record.submitted:
            raise AttemptError(Code.WORKER_LOST, "its worker stopped after the handover began")
        if not attempt.lease.redelivered:
            return
        if attempt.record.redeliveries >= self.settings.policy.max_redeliveries:
            raise AttemptError(Code.CRASHED, "its worker died or stalled each time that it ran")
        # Count at the start, so that jobs which a crashed worker only prefetched are not penalised.
        self._store(attempt, replace(attempt.record, redeliveries=attempt.record.redeliveries + 1))

    def _compose(self, attempt: Attempt, job: Job) -> Message:
        email = job.content or self._render(attempt, job)
        return _addressed(email, job, attempt.record, self.settings.sender)

    def _render(self, attempt: Attempt, job: Job) -> RenderedEmail:
        if (renderer := attempt.renderer) is None:
            raise AttemptError(Code.TEMPLATE_NOT_FOUND, "this worker was started without a bundle")
        with self.timeouts.watching(attempt, renderer.config.limits.timeout):
            email = renderer.render(job.template or "", job.variables, locale=job.locale)
        is_replaced = self.settings.sender and email.sender == renderer.config.sender
        return replace(email, sender=None) if is_replaced else email

    def _send(self, attempt: Attempt, message: Message) -> None:
        def check() -> None:
            attempt.passed_rate_limit = True
            self.jobs.check(attempt)

        def before_handover() -> None:
            # Stored before the handover, so that after a crash nobody sends the email again.
            event = Event("submitted", time.time(), bundle=attempt.bundle)
            self._store(
                attempt, attempt.record.after(event, submitted=True, message_id=message.message_id)
            )

        everyone, deliveries = message.recipients, []
        while True:
            pending = recipients.pending(attempt.record, everyone)
            try:
                sent = self.sender.send(message, pending, check, before_handover)
            except DeliveryError as error:
                attempt.record = recipients.after_refusal(attempt.record, everyone, error.refused)
                raise
            deliveries.append(sent)
            attempt.record = recipients.after_delivery(attempt.record, everyone, sent)
            if not any(each.about is About.BATCH for each in sent.refused):
                break
        attempt.record = recipients.as_sent(attempt.record, everyone, deliveries, attempt.bundle)

    def _store(self, attempt: Attempt, record: Record) -> None:
        """Write under the lease, or end the attempt."""
        if not self.leases.write(attempt.lease.holding(record)):
            raise AttemptError(Code.INTERRUPTED, "the worker lost its lease on the job")
        attempt.record = record


def _addressed(email: RenderedEmail, job: Job, record: Record, sender: str | None) -> Message:
    return Message.compose(
        email,
        to=job.to,
        cc=job.cc,
        bcc=job.bcc,
        shown=job.shown,
        sender=job.sender or (None if email.sender else sender),
        reply_to=job.reply_to,
        return_path=job.return_path,
        subject=job.subject,
        attachments=job.attachments,
        alternatives=job.alternatives,
        headers=job.headers,
        tags=job.tags,
        metadata=job.metadata,
        track_opens=job.track_opens,
        track_clicks=job.track_clicks,
        unsubscribe=job.unsubscribe if isinstance(job.unsubscribe, str) else None,
        # A key can be used again after a day, and inboxes hide a repeated Message-ID.
        message_id=record.message_id or f"{record.id}.{int(record.created * 1e6):x}",
        idempotency_key=quote(record.id),
    )
