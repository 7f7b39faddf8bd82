"""Telling the browser that something has changed."""

import json
import secrets
import threading
from collections.abc import Iterator
from typing import Literal

Topic = Literal["files", "emails"]

_HEARTBEAT_SECONDS = 15


class ChangeFeed:
    """A revision for each topic. No revision recurs, after a restart either."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self.revisions = {"files": secrets.token_hex(6), "emails": secrets.token_hex(6)}

    def publish(self, topic: Topic) -> None:
        with self._changed:
            self.revisions = {**self.revisions, topic: secrets.token_hex(6)}
            self._changed.notify_all()

    def events(self) -> Iterator[str]:
        """Server-sent events. Each holds the whole state, so a reader can miss any but the last."""
        yield "retry: 300\n\n"
        seen: dict[str, str] = {}
        while True:
            # Repeating it now and then is what reveals a closed connection.
            with self._changed:
                if self.revisions == seen:
                    self._changed.wait(_HEARTBEAT_SECONDS)
                seen = self.revisions
            yield f"data: {json.dumps(seen)}\n\n"
