"""Several transports as one: each message goes to the first that is not resting."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Self
from weakref import WeakKeyDictionary

from studio.mail.delivery import Delivery, DeliveryError, Failure, Transport, envelope
from studio.mail.errors import TransportUrlError
from studio.mail.message import Message
from studio.mail.transports.health import Health, RefusalRun, Rest
from studio.mail.transports.pool import Pool
from studio.mail.transports.table import open_transport

#: A URL, or a function that makes a transport for one thread.
TransportSource = str | Callable[[], Transport]

#: How long a message that has nowhere else to go waits for another's probe to end.
PROBE_PATIENCE = 5.0


class RestingError(DeliveryError):
    """Every transport is resting, so the message is not at fault. `__cause__` is the last's reason.

    Try again after `retry_after` seconds.
    """

    def __init__(self, errors: list[DeliveryError], retry_after: float, is_total: bool) -> None:
        #: No other message would go either.
        self.is_total = is_total
        last = self.__cause__ = errors[-1]
        # A refusal that rests a transport is not final, whatever its code said.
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

    `on_rest(name, rest, is_resting)` is told when a rest starts, is prolonged or ends.
    """

    def __init__(
        self,
        transports: Iterable[TransportSource],
        *,
        first_pause: float = 1.0,
        on_rest: Callable[[str, Rest, bool], object] = lambda *_: None,
    ) -> None:
        pools = [Pool(partial(open_transport, t) if isinstance(t, str) else t) for t in transports]
        if not pools:
            raise TransportUrlError("Give at least one transport.")
        #: Two accounts at one provider have one name, so the later ones are numbered.
        self.names: list[str] = []
        for number, pool in enumerate(pools, 1):
            self.names.append(f"{pool.name}#{number}" if pool.name in self.names else pool.name)
        self.name = ", ".join(self.names)
        self._runs = WeakKeyDictionary[DeliveryError, RefusalRun]()
        self._routes = [
            (name, pool, Health(first_pause, partial(on_rest, name)))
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
        errors, waits = [], []
        for name, pool, health in self._routes:
            rest = probe = health.rest_for(message)
            patience = PROBE_PATIENCE if name == self.names[-1] else 0
            if rest and (rest.remaining or not rest.probing.acquire(timeout=patience)):
                errors.append(rest.error)
                waits.append(rest.remaining)
                continue
            try:
                # Another message's probe may have failed while this one waited for it.
                if not (rest and rest.remaining and health.rest_for(message)):
                    before_send(name)
                    started = time.monotonic()
                    sent = pool.send(
                        message, recipients=recipients, before_handover=before_handover
                    )
                    health.succeeded(message, started)
                    return replace(sent, transport=name)
                errors.append(rest.error)
            except DeliveryError as error:
                verdict = health.failed(message, error)
                if isinstance(verdict, RefusalRun):
                    self._runs[error] = verdict
                if not isinstance(verdict, Rest) or error.failure is Failure.UNKNOWN:
                    raise
                rest = verdict
                errors.append(error)
            finally:
                if probe:
                    probe.probing.release()
            waits.append(rest.remaining)
        raise RestingError(errors, min(waits), self.standstill() is not None)

    def run_of(self, error: DeliveryError) -> RefusalRun | None:
        """The run of like refusals that an error of `send` is in. It may yet end in a rest."""
        return self._runs.get(error)

    def standstill(self) -> Rest | None:
        """If no transport takes any mail just now, the rest that is over first."""
        rests = [health.rests.get("") for _, _, health in self._routes]
        paused = [rest for rest in rests if rest and rest.remaining]
        return min(paused, key=lambda rest: rest.until) if len(paused) == len(rests) else None

    def close(self) -> None:
        for _, pool, _ in self._routes:
            pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
