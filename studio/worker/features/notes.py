"""Small texts that a queue's users share through its store, such as pauses and suppressions."""

from collections.abc import Mapping, Sequence

from studio.worker.drivers.protocol import Driver
from studio.worker.errors import NoQueueError


class Notes:
    """Texts by kind and key. A kind is one word."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver

    def get(self, kind: str, key: str) -> str | None:
        return self.all(kind, [key]).get(key)

    def all(
        self, kind: str, keys: Sequence[str] | None = None, transaction: object = None
    ) -> dict[str, str]:
        try:
            return self._driver.notes(kind, keys, transaction)
        except NoQueueError:
            return {}

    def put(self, kind: str, key: str, text: str, keep: float | None = None) -> None:
        """Store a text for `keep` seconds, or for good."""
        self.update(kind, {key: text}, keep)

    def update(self, kind: str, notes: Mapping[str, str | None], keep: float | None = None) -> None:
        self._driver.set_notes(kind, notes, keep)
