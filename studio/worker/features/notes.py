"""Small texts that a queue's users share through its store, such as pauses and suppressions."""

from collections.abc import Mapping, Sequence

from studio.worker.drivers.protocol import Driver, extended, is_extended
from studio.worker.errors import NoQueueError


class Notes:
    """Texts by kind and key. A kind is one word. With a driver that keeps none, reads are empty."""

    def __init__(self, driver: Driver) -> None:
        self._driver = driver
        self.supported = is_extended(driver)

    def get(self, kind: str, key: str) -> str | None:
        return self.all(kind, [key]).get(key)

    def all(self, kind: str, keys: Sequence[str] | None = None) -> dict[str, str]:
        try:
            return self._driver.notes(kind, keys) if is_extended(self._driver) else {}
        except NoQueueError:
            return {}

    def put(self, kind: str, key: str, text: str, keep: float | None = None) -> None:
        """Store a text for `keep` seconds, or for good."""
        self.update(kind, {key: text}, keep)

    def delete(self, kind: str, key: str) -> None:
        self.update(kind, {key: None})

    def update(self, kind: str, notes: Mapping[str, str | None], keep: float | None = None) -> None:
        feature = "pauses, cancelling in bulk, suppression or recipient pages"
        extended(self._driver, feature).set_notes(kind, notes, keep)
