"""Running a queue into a list, for an application's tests."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from renderers import Renderer
from studio.mail import Delivery, Message, build_mime
from studio.worker.handler import Outcome
from studio.worker.loop import Worker, WorkerSettings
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
    templates: str | os.PathLike[str] | Renderer,
    sender: str | None,
    options: Mapping[str, Any],
) -> list[Message]:
    renderer = templates if isinstance(templates, Renderer) else Renderer(templates, **options)
    outbox = Outbox()
    outcomes: list[Outcome] = []
    settings = WorkerSettings(concurrency=1, burst=True, sender=sender)
    Worker(queue, lambda: renderer, lambda: outbox, settings, outcomes.append).run()
    for outcome in outcomes:
        if outcome.error and outcome.error.__cause__:
            raise outcome.error.__cause__
    return outbox.messages
