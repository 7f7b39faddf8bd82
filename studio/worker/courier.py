"""A worker's transports, each at its own rate, and how long to wait when none will take mail."""

import threading
import time
from collections.abc import Callable, Sequence
from math import inf

from studio.mail import About, Delivery, Failover, Failure, Message, TransportSource
from studio.mail.rate import rate_of
from studio.worker.core.settings import WorkerSettings
from studio.worker.errors import AttemptError, Code
from studio.worker.features.circuit_breaker import Rests
from studio.worker.store import QueueStore

#: A burst sits out a rest that is over within this time.
BURST_REST_SECONDS = 5.0
#: Under a rate, a worker holds the jobs for this much time, so that urgent mail can overtake.
LINE_SECONDS = 0.5


class Courier:
    """Sends for all of a worker's threads."""

    def __init__(
        self,
        queue: QueueStore,
        transports: Sequence[TransportSource],
        settings: WorkerSettings,
        stopping: threading.Event,
    ) -> None:
        self._driver = queue.driver
        self._patience = settings.policy.patience
        self._stopping = stopping
        self.rests = Rests(queue, lambda error: self._failover.run_of(error))
        self._failover: Failover = Failover(
            transports, first_pause=settings.policy.first_rest, on_rest=self.rests.changed
        )
        #: By each transport's name, first choice first.
        self.rates = {
            name: rate_of(name, source if isinstance(source, str) else "", settings.rate)
            for name, source in zip(self._failover.names, transports, strict=True)
        }
        slowest = min(rate.per_second or inf for rate in self.rates.values())
        #: How many runs may be waiting for their turn.
        self.longest_line = max(slowest * LINE_SECONDS, 2)
        self._no_turn_until = 0.0

    def send(
        self,
        message: Message,
        recipients: Sequence[str] | None,
        check: Callable[[], object],
        mark: Callable[[], object],
    ) -> Delivery:
        """`check` is called once the message's turn has come, and `mark` before the handover."""

        def before_send(transport: str) -> None:
            if (rate := self.rates[transport]).per_second:
                self._wait_for_turn(transport, rate.interval(len(recipients or message.recipients)))
            check()

        delivery = self._failover.send(
            message, recipients=recipients, before_handover=mark, before_send=before_send
        )
        self.rests.delivered(delivery.transport or "", message.sender.email)
        return delivery

    def pause(self) -> float:
        """Seconds for which no job should be started, since it would only be put back."""
        rest = self._failover.standstill()
        return max(self._no_turn_until - time.monotonic(), rest.remaining if rest else 0.0)

    def is_stuck(self) -> bool:
        """Whether the pause is too long for a burst, or will not end by itself."""
        if (rest := self._failover.standstill()) is None:
            return self.pause() > self._patience
        is_shut_out = (rest.error.failure, rest.error.about) == (
            Failure.NEEDS_OPERATOR,
            About.SERVER,
        )
        return is_shut_out or rest.until - rest.since > BURST_REST_SECONDS

    def close(self) -> None:
        self._failover.close()

    def _wait_for_turn(self, transport: str, interval: float) -> None:
        wait = self._driver.reserve(transport, interval, self._patience)
        if wait > self._patience:
            self._no_turn_until = time.monotonic() + wait - self._patience / 2
            raise AttemptError(Code.RATE_LIMITED, f"the next turn is {wait:.0f} s away")
        if wait and self._stopping.wait(wait):
            raise AttemptError(Code.INTERRUPTED, "the worker was stopped")
