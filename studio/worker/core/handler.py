"""One run of one job: read it, render it, hand it over, and say how that ended."""

import time
from dataclasses import dataclass, replace
from urllib.parse import quote

from renderers import RenderedEmail
from studio.mail import About, DeliveryError, Message
from studio.worker.core import tally
from studio.worker.core.attempt import Run
from studio.worker.core.diagnosis import diagnose
from studio.worker.core.leases import Leases
from studio.worker.core.render_timeout import Watchdog
from studio.worker.core.settings import WorkerSettings
from studio.worker.courier import Courier
from studio.worker.dispatcher import Dispatcher
from studio.worker.errors import Code, RunError
from studio.worker.jobs.audit import Event
from studio.worker.jobs.job import Job
from studio.worker.jobs.record import Record


@dataclass(frozen=True, slots=True)
class Handler:
    """Leaves each run with the record that is to be stored."""

    leases: Leases
    dispatcher: Dispatcher
    courier: Courier
    watchdog: Watchdog
    settings: WorkerSettings

    def run(self, run: Run) -> None:
        run.started = time.time()
        try:
            self._recover(run)
            if job := self.dispatcher.admit(run):
                email = job.content or self._render(run, job)
                self._send(run, job, _compose(email, job, run.record, self.settings.sender))
        except Exception as cause:
            self.fail(run, diagnose(cause, run.record.submitted))

    def fail(self, run: Run, error: RunError) -> None:
        run.error = error
        run.record = self.settings.policy.settle(run.record, error, time.time(), run.bundle)

    def _recover(self, run: Run) -> None:
        if run.record.submitted:
            raise RunError(Code.WORKER_LOST, "its worker died or stalled after the mark")
        if not run.lease.redelivered:
            return
        if run.record.redeliveries >= self.settings.policy.max_redeliveries:
            raise RunError(Code.CRASHED, "its worker died or stalled each time that it ran")
        # Counted here and not when lent: a job that only waited behind a killer is not to blame.
        self._store(run, replace(run.record, redeliveries=run.record.redeliveries + 1))

    def _render(self, run: Run, job: Job) -> RenderedEmail:
        if (renderer := run.renderer) is None:
            raise RunError(Code.TEMPLATE_NOT_FOUND, "this worker was started without a bundle")
        with self.watchdog.watching(run, renderer.config.limits.timeout):
            email = renderer.render(job.template or "", job.variables, locale=job.locale)
        is_replaced = self.settings.sender and email.sender == renderer.config.sender
        return replace(email, sender=None) if is_replaced else email

    def _send(self, run: Run, job: Job, message: Message) -> None:
        def mark() -> None:
            event = Event("submitted", time.time(), bundle=run.bundle)
            self._store(run, run.record.after(event, submitted=True, message_id=message.message_id))

        self.dispatcher.publish(run, job, message)
        everyone, deliveries = message.recipients, []
        while True:
            pending = tally.pending(run.record, everyone)
            try:
                sent = self.courier.send(message, pending, lambda: self.dispatcher.check(run), mark)
            except DeliveryError as error:
                run.record = tally.counted(run.record, everyone, (), error.refused)
                raise
            deliveries.append(sent)
            run.record = tally.counted(run.record, everyone, sent.accepted, sent.refused)
            if not any(each.about is About.BATCH for each in sent.refused):
                break
        run.record = tally.as_sent(run.record, everyone, deliveries, run.bundle)

    def _store(self, run: Run, record: Record) -> None:
        """Write under the lease, or end the run."""
        if not self.leases.write(run.lease.holding(record)):
            raise RunError(Code.INTERRUPTED, "the run could not keep its lease")
        run.record = record


def _compose(email: RenderedEmail, job: Job, record: Record, sender: str | None) -> Message:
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
