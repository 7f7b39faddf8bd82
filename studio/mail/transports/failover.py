"""Several transports as one: each message goes to the first that will take it."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from math import inf
from typing import Self

from studio.mail.delivery import Delivery, DeliveryError, Failure, Transport, envelope
from studio.mail.errors import TransportUrlError
from studio.mail.message import Message
from studio.mail.transports.breaker import ALL_MAIL, CircuitBreaker, Outage
from studio.mail.transports.pool import Pool
from studio.mail.transports.table import open_transport

#: A URL, or a function that makes a transport for one thread.
TransportSource = str | Callable[[], Transport]

#: How long a message that has nowhere else to go waits for another's probe to end.
PROBE_PATIENCE = 5.0


class CircuitOpenError(DeliveryError):
    """Every transport's circuit is open for the message. `__cause__` is the last one's reason.

    Try again after `retry_after` seconds.
    """

    def __init__(
        self, errors: list[DeliveryError], retry_after: float, is_total: bool, was_tried: bool
    ) -> None:
        #: No other message would go either.
        self.is_total = is_total
        last = self.__cause__ = errors[-1]
        #: The last transport refused this very message, and for good.
        self.was_rejected = was_tried and last.failure is Failure.PERMANENT
        # A refusal that opens a circuit is not final, whatever its code said.
        final = last.failure in (Failure.PERMANENT, Failure.UNKNOWN)
        super().__init__(
            Failure.TEMPORARY if final else last.failure,
            " ".join(map(str, errors)),
            about=last.about,
            reason=last.reason,
            retry_after=retry_after,
        )


class Failover:
    """A transport that threads can share. A message whose fate is unknown goes to no other.

    Each transport gets at most `connections`.
    `on_outage(name, outage, is_open)` is called when an outage starts, is prolonged or ends.
    """

    def __init__(
        self,
        transports: Iterable[TransportSource],
        *,
        connections: float = inf,
        first_pause: float = 1.0,
        on_outage: Callable[[str, Outage, bool], object] = lambda *_: None,
    ) -> None:
        openers = (partial(open_transport, t) if isinstance(t, str) else t for t in transports)
        pools = [Pool(opener, connections) for opener in openers]
        if not pools:
            raise TransportUrlError("Give at least one transport.")
        #: Two accounts at one provider have one name, so the later ones are numbered.
        self.names: list[str] = []
        for number, pool in enumerate(pools, 1):
            self.names.append(f"{pool.name}#{number}" if pool.name in self.names else pool.name)
        self.name = ", ".join(self.names)
        self._routes = [
            (name, pool, CircuitBreaker(first_pause, partial(on_outage, name)))
            for name, pool in zip(self.names, pools, strict=True)
        ]

    def send(
        self,
        message: Message,
        *,
        recipients: Iterable[str] | None = None,
        before_handover: Callable[[], object] | None = None,
        before_send: Callable[[str], object] = lambda name: None,
    ) -> Delivery:
        """`before_send` is given the name of each transport that is tried, and may wait or raise.

        `before_handover` is called again if the message is refused after it and then tried anew.
        """
        recipients = envelope(message, recipients)
        errors, delays, was_tried = [], [], False
        for name, pool, breaker in self._routes:
            outage = breaker.outage_for(message)
            patience = PROBE_PATIENCE if name == self.names[-1] else 0
            probe = outage.probing if outage and not outage.remaining else None
            if probe and not probe.acquire(timeout=patience):
                probe = None
            started = time.monotonic()
            try:
                # Another message's probe may have ended while this one waited for it.
                outage = breaker.outage_for(message)
                if outage and (outage.remaining or not probe):
                    errors.append(outage.error)
                    was_tried = False
                else:
                    was_tried = True
                    before_send(name)
                    started = time.monotonic()
                    sent = pool.send((message, recipients), before_handover)
                    breaker.succeeded(message, started)
                    return replace(sent, transport=name)
            except DeliveryError as error:
                outage = breaker.failed(message, error, started)
                if not outage or error.failure is Failure.UNKNOWN:
                    raise
                errors.append(error)
            finally:
                if probe:
                    probe.release()
            delays.append(breaker.delay(outage))
        raise CircuitOpenError(errors, min(delays), self.total_outage() is not None, was_tried)

    def total_outage(self) -> Outage | None:
        """If no transport takes any mail just now, the outage whose pause is over first."""
        outages = [breaker.outages.get(ALL_MAIL) for _, _, breaker in self._routes]
        paused = [outage for outage in outages if outage and outage.remaining]
        return min(paused, key=lambda each: each.until) if len(paused) == len(outages) else None

    @property
    def pipelines(self) -> bool:
        return any(pool.pipelines for _, pool, _ in self._routes)

    def awaits_suspects(self) -> bool:
        return any(breaker.awaits_suspects() for _, _, breaker in self._routes)

    def close(self) -> None:
        for _, pool, _ in self._routes:
            pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
