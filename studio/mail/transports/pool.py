"""The connections of one transport, lent to threads, and no more of them than the server allows."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from studio.mail.delivery import About, Delivery, DeliveryError, Transport
from studio.mail.transports.smtp.connection import Outgoing, SmtpConnection

#: How long after a server objected one more connection is tried.
REGROW_SECONDS = 20.0
#: How long a message waits for the connection that has sent its envelope ahead.
PROMISE_SECONDS = 2.0


@dataclass(eq=False)
class _Sending:
    """A thread's claim on a connection."""

    outgoing: Outgoing
    connection: Transport | None = None
    #: Until then it takes no other connection than the one that was promised to it.
    promised_until: float = 0.0
    #: The message that its connection goes to next.
    successor: "_Sending | None" = None


class Pool:
    """A transport that threads can share. It opens up to `size` connections, as they are needed."""

    def __init__(self, connect: Callable[[], Transport], size: float) -> None:
        self._connect = connect
        self._idle = [connect()]
        self.name = self._idle[0].name
        #: It is faster with a message waiting for each connection.
        self.pipelines = False
        self._size = size
        self._busy = 0
        self._limit = math.inf
        self._limited_at = 0.0
        self._waiting: deque[_Sending] = deque()
        self._changed = threading.Condition()

    def send(self, outgoing: Outgoing, before_handover: Callable[[], object] | None) -> Delivery:
        message, recipients = outgoing
        while True:
            connection = self._borrow(sending := _Sending(outgoing))
            if isinstance(connection, SmtpConnection):
                connection.claim_next = partial(self._promise, sending)
                self.pipelines |= connection.is_distant
            try:
                return connection.send(
                    message, recipients=recipients, before_handover=before_handover
                )
            except DeliveryError as error:
                if error.about is not About.CONNECTIONS:
                    raise
                connection.close()
                sending.connection = None
                if not self._shrink():
                    raise
            finally:
                self._give_back(sending)

    def close(self) -> None:
        with self._changed:
            idle, self._idle = self._idle, []
        for connection in idle:
            connection.close()

    def _borrow(self, sending: _Sending) -> Transport:
        with self._changed:
            self._waiting.append(sending)
            try:
                while not sending.connection:
                    if self._busy < self._allowed() and time.monotonic() > sending.promised_until:
                        sending.connection = self._idle.pop() if self._idle else self._connect()
                        self._busy += 1
                    else:
                        self._changed.wait(PROMISE_SECONDS)
            finally:
                self._waiting.remove(sending)
            return sending.connection

    def _promise(self, sending: _Sending) -> Outgoing | None:
        """Promise this connection to the message that has waited longest."""
        with self._changed:
            free = (each for each in self._waiting if not (each.promised_until or each.connection))
            sending.successor = next(free, None)
            if not sending.successor:
                return None
            sending.successor.promised_until = time.monotonic() + PROMISE_SECONDS
            return sending.successor.outgoing

    def _give_back(self, sending: _Sending) -> None:
        with self._changed:
            if sending.connection and sending.successor and not sending.successor.connection:
                sending.successor.connection = sending.connection
            else:
                self._busy -= 1
                self._idle += filter(None, [sending.connection])
            self._changed.notify_all()

    def _allowed(self) -> float:
        regrown = (time.monotonic() - self._limited_at) // REGROW_SECONDS
        return min(self._limit + regrown, self._size)

    def _shrink(self) -> bool:
        """Make do with the other connections. False: there are none, so others crowd the server."""
        with self._changed:
            others = min(self._busy - 1 + len(self._idle), self._allowed() - 1)
            crowded = others > 0 or self._busy > 1
            self._limit, self._limited_at = max(others, 1), time.monotonic()
            return crowded
