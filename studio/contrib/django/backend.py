"""The email backend, and queueing in step with the project's transactions."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from django.core.mail import EmailMessage
from django.core.mail.backends.base import BaseEmailBackend
from django.db import connections

if TYPE_CHECKING:
    from studio.worker import Enqueued, Job, MailQueue

logger = logging.getLogger("mailstudio")


class QueueBackend(BaseEmailBackend):
    """Puts each message in the queue, for `manage.py mailstudio worker` to deliver.

    `queue` and `priority` are for the `OPTIONS` of an entry in `MAILERS`.
    """

    def __init__(
        self, fail_silently: bool = False, queue: str = "default", priority: int = 0, **options: Any
    ) -> None:
        super().__init__(**options)
        self.fail_silently = fail_silently
        self._fields = {"queue": queue, "priority": priority}

    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        from studio.contrib.django.messages import job_of
        from studio.mail import MailError
        from studio.worker import QueueError

        sent = 0
        for message in email_messages:
            try:
                if message.recipients():
                    enqueue(job_of(message, **self._fields), robust=self.fail_silently)
                    sent += 1
            except (QueueError, MailError) as error:
                if not self.fail_silently:
                    raise
                # Not as an error, which Django would try to email to the admins.
                logger.warning("An email was not queued: %s", type(error).__name__)
        return sent


def mail_queue() -> "MailQueue":
    """The queue that the `MAILSTUDIO` setting names."""
    from studio.contrib.django.conf import mail_settings

    return mail_settings().queue


def enqueue(job: "Job", transaction: object = None, robust: bool = False) -> "Enqueued | None":
    """Add a job so that a rollback sends nothing. Gives None if it waits for the commit."""
    queue = mail_queue()

    def add(transaction: object = None) -> "Enqueued":
        [result] = queue.enqueue_many([job], transaction=transaction)
        if result.error:
            raise result.error
        return result

    atomic = [one for one in connections.all(initialized_only=True) if one.in_atomic_block]
    if transaction or not atomic:
        return add(transaction)
    if queue.shares_database(atomic[0]):
        return add(atomic[0])
    job.to_json()  # A bad address must fail now, while the transaction can still roll back.
    atomic[0].on_commit(add, robust)
    return None
