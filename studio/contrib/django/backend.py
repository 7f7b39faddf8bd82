"""The email backend."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from django.core.mail import EmailMessage
from django.core.mail.backends.base import BaseEmailBackend

if TYPE_CHECKING:
    from studio.worker import MailQueue

logger = logging.getLogger("mailstudio")


class QueueBackend(BaseEmailBackend):
    """Puts each message in the queue, for `manage.py mailstudio worker` to deliver.

    The message gets its job's id as `job_id`. `queue` and `priority` are for the `OPTIONS` of an
    entry in `MAILERS`.
    """

    def __init__(
        self, fail_silently: bool = False, queue: str = "default", priority: int = 0, **options: Any
    ) -> None:
        super().__init__(**options)
        self.fail_silently = fail_silently
        self._fields = {"queue": queue, "priority": priority}

    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        from studio.contrib.django.messages import job_of
        from studio.contrib.django.transactions import enqueue
        from studio.worker import QueueError

        sent = 0
        for message in email_messages:
            try:
                if message.recipients():
                    job = job_of(message, **self._fields)
                    message.job_id, _ = enqueue(mail_queue(), job)  # type: ignore[attr-defined]
                    sent += 1
            except QueueError as error:
                if not self.fail_silently:
                    raise
                # Not as an error, which Django would try to email to the admins.
                logger.warning("An email was not queued: %s", type(error).__name__)
        return sent


def mail_queue() -> "MailQueue":
    """The queue that the `MAILSTUDIO` setting names."""
    from studio.contrib.django.conf import mail_settings

    return mail_settings().queue
