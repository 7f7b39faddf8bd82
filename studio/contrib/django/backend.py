"""The email backend."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from operator import methodcaller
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

        messages: list[Any] = []
        jobs, sent = [], 0
        try:
            for message in filter(methodcaller("recipients"), email_messages):
                with self._failing():
                    jobs.append(job_of(message, **self._fields))
                    messages.append(message)
        finally:
            # As with SMTP, the messages before a bad one go. Each write waits for the disk, so
            # they go together.
            results = []
            with self._failing():
                results = enqueue(mail_queue(), jobs) if jobs else []
        for message, result in zip(messages, results, strict=False):
            message.job_id = result.id
            with self._failing():
                if result.error:
                    raise result.error
                sent += 1
        return sent

    @contextmanager
    def _failing(self) -> Iterator[None]:
        from studio.worker import QueueError

        try:
            yield
        except QueueError as error:
            if not self.fail_silently:
                raise
            # Not as an error, which Django would try to email to the admins.
            logger.warning("An email was not queued: %s", type(error).__name__)


def mail_queue() -> "MailQueue":
    """The queue that the `MAILSTUDIO` setting names."""
    from studio.contrib.django.conf import mail_settings

    return mail_settings().queue
