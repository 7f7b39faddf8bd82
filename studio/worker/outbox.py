"""Running a queue into a list, for an application's tests."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from renderers import Renderer
from studio.mail import Delivery, Message, build_mime
from studio.worker.assembly import QueueWorker
from studio.worker.core.attempt import Attempt
from studio.worker.core.settings import WorkerSettings
from studio.worker.errors import Code, QueueConfigError
from studio.worker.store import QueueStore


class Outbox:
    """A transport that keeps what it is given."""

    name = "outbox"

    def __init__(self) -> None:
        self.messages: list[Message] = []

    def send(
        self,
        message: Message,
        *,
        recipients: Iterable[str] | None = None,
        before_handover: Callable[[], object] | None = None,
    ) -> Delivery:
        # A message that could not be encoded in production must not pass here.
        build_mime(message)
        if before_handover:
            before_handover()
        self.messages.append(message)
        return Delivery(tuple(recipients or message.recipients))

    def close(self) -> None:
        pass


def drain(
    queue: QueueStore,
    templates: str | os.PathLike[str] | Renderer | None,
    sender: str | None,
    options: Mapping[str, Any],
) -> list[Message]:
    renderer = (
        templates if isinstance(templates, Renderer | None) else Renderer(templates, **options)
    )
    outbox = Outbox()
    attempts: list[Attempt] = []
    settings = WorkerSettings(concurrency=1, burst=True, sender=sender)
    QueueWorker(queue, lambda: renderer, [lambda: outbox], settings, attempts.append).run()
    for error in filter(None, (attempt.error for attempt in attempts)):
        if error.code is Code.NO_PAGES:
            raise QueueConfigError("A job asks for recipient pages. Give the queue `pages_url`.")
        if error.__cause__:
            raise error.__cause__
    return outbox.messages
