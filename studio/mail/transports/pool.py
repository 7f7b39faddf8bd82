"""The connections of one transport, lent to threads, and no more of them than the server allows."""

import math
import threading
import time
from collections.abc import Callable, Iterable

from studio.mail.delivery import About, Delivery, DeliveryError, Transport
from studio.mail.message import Message

#: How long after a server objected one more connection is tried.
REGROW_SECONDS = 20.0


class Pool:
    """A transport that threads can share. It opens a connection when all that it has are busy."""

    def __init__(self, connect: Callable[[], Transport]) -> None:
        self._connect = connect
        self._idle = [connect()]
        self.name = self._idle[0].name
        self._busy = 0
        self._limit = math.inf
        self._limited_at = 0.0
        self._changed = threading.Condition()

    def send(
        self,
        message: Message,
        *,
        recipients: Iterable[str] | None = None,
        before_handover: Callable[[], object] | None = None,
    ) -> Delivery:
        while True:
            connection: Transport | None = self._borrow()
            assert connection is not None
            try:
                return connection.send(
                    message, recipients=recipients, before_handover=before_handover
                )
            except DeliveryError as error:
                if error.about is not About.CONNECTIONS:
                    raise
                connection.close()
                connection = None
                if not self._shrink():
                    raise
            finally:
                self._give_back(connection)

    def close(self) -> None:
        with self._changed:
            idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()

    def _borrow(self) -> Transport:
        with self._changed:
            while self._busy >= self._allowed():
                self._changed.wait()
            connection = self._idle.pop() if self._idle else self._connect()
            self._busy += 1
            return connection

    def _give_back(self, connection: Transport | None) -> None:
        with self._changed:
            self._busy -= 1
            if connection:
                self._idle.append(connection)
            self._changed.notify()

    def _allowed(self) -> float:
        return self._limit + (time.monotonic() - self._limited_at) // REGROW_SECONDS

    def _shrink(self) -> bool:
        """Do with the other connections. False: there are none, so it is not ours that crowd."""
        with self._changed:
            others = min(self._busy - 1 + len(self._idle), self._allowed() - 1)
            crowded = others > 0 or self._busy > 1
            self._limit, self._limited_at = max(others, 1), time.monotonic()
            return crowded
