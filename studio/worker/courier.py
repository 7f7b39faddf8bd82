"""A worker's transports, each at its own rate, and how long to wait when none will take mail."""

import threading
import time
from collections.abc import Callable, Sequence
from math import inf

from studio.mail import About, Delivery, Failover, Failure, Message, TransportSource
from studio.mail.rate import rate_of
from studio.worker.core.settings import WorkerSettings
from studio.worker.errors import AttemptError, Code
from studio.worker.features.circuit_breaker import OutageReports
from studio.worker.store import QueueStore

#: A burst waits for an outage that is over within this time.
BURST_OUTAGE_SECONDS = 5.0
#: Under a rate, a worker holds the jobs for this much time, so that urgent mail can overtake.
RATE_LIMIT_WINDOW = 0.5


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
        self._connections = settings.concurrency
        self._stopping = stopping
        self._reports = OutageReports(queue)
        self._failover = Failover(
            transports,
            connections=settings.concurrency,
            first_pause=settings.policy.first_pause,
            on_outage=self._reports.changed,
        )
        #: By each transport's name, first choice first.
        self.rates = {
            name: rate_of(name, source if isinstance(source, str) else "", settings.rate)
            for name, source in zip(self._failover.names, transports, strict=True)
        }
        slowest = min(rate.per_second or inf for rate in self.rates.values())
        self.max_waiting = max(slowest * RATE_LIMIT_WINDOW, 2)
        self._limited_until = 0.0

    def send(
        self,
        message: Message,
        recipients: Sequence[str] | None,
        check: Callable[[], object],
        before_handover: Callable[[], object],
    ) -> Delivery:
        def before_send(transport: str) -> None:
            if (rate := self.rates[transport]).per_second:
                self._wait_for_rate_limit(
                    transport, rate.interval(len(recipients or message.recipients))
                )
            check()

        delivery = self._failover.send(
            message, recipients=recipients, before_handover=before_handover, before_send=before_send
        )
        self._reports.delivered(delivery.transport or "", message.sender.email)
        return delivery

    def threads(self) -> int:
        return self._connections * (2 if self._failover.pipelines else 1)

    def pause(self) -> float:
        """Seconds for which no job should be started, since it would only be put back."""
        outage = self._failover.total_outage()
        return max(self._limited_until - time.monotonic(), outage.remaining if outage else 0.0)

    def is_stuck(self) -> bool:
        """Whether the pause is too long for a burst, or will not end by itself."""
        if (outage := self._failover.total_outage()) is None:
            return self.pause() > self._patience
        error = outage.error
        is_locked_out = error.failure is Failure.NEEDS_OPERATOR and error.about is About.SERVER
        return is_locked_out or outage.until - outage.since > BURST_OUTAGE_SECONDS

    def awaits_retries(self) -> bool:
        return self._failover.awaits_suspects()

    def close(self) -> None:
        self._failover.close()

    def _wait_for_rate_limit(self, transport: str, interval: float) -> None:
        wait = self._driver.reserve(transport, interval, self._patience)
        if wait > self._patience:
            self._limited_until = time.monotonic() + wait - self._patience / 2
            raise AttemptError(Code.RATE_LIMITED, f"the rate limit allows no send for {wait:.0f} s")
        if wait and self._stopping.wait(wait):
            raise AttemptError(Code.INTERRUPTED, "the worker was stopped")
