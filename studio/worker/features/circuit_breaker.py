"""What a worker does when a transport's circuit opens: it tells the operator, and restores jobs.

`studio.mail.transports.breaker` decides when a circuit is open.
"""

import json
import threading
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from studio.mail import DeliveryError
from studio.mail.transports.breaker import ALL_MAIL, LONGEST_PAUSE, SUSPECTS, Outage, Streak
from studio.worker.core.attempt import Attempt
from studio.worker.errors import QueueError
from studio.worker.features import cancelling, digests
from studio.worker.features.notes import Notes
from studio.worker.features.retrying import DIGEST_DELAY
from studio.worker.jobs.audit import Event, log
from studio.worker.jobs.record import Record, State

if TYPE_CHECKING:
    from studio.worker.store import QueueStore

KIND = "resting"


@dataclass(frozen=True, slots=True)
class Resting:
    """A transport whose circuit is open. Times are seconds since the epoch."""

    transport: str
    #: The domain of the one sender whose mail it refuses, or None if it refuses all.
    sender_domain: str | None
    #: The server's words, with addresses masked.
    reason: str
    since: float
    next_try: float

    def __str__(self) -> str:
        whose = f" for a sender at {self.sender_domain}" if self.sender_domain else ""
        wait = max(self.next_try - time.time(), 0)
        return f"{self.transport} is resting{whose} (next try in {wait:.0f} s): {self.reason}"


def resting(notes: Notes) -> list[Resting]:
    return [Resting(**json.loads(text)) for _, text in sorted(notes.all(KIND).items())]


class OutageReports:
    """Logs each outage, and keeps a note of it in the store for `queue stats`."""

    def __init__(self, queue: "QueueStore") -> None:
        self._queue = queue
        #: The keys of the notes that earlier workers left.
        self._inherited: set[str] | None = None

    def changed(self, transport: str, outage: Outage, is_open: bool) -> None:
        key = self._key(transport, outage.scope)
        if not is_open:
            log.warning("%s takes mail again.", transport)
            self._note(key, None)
            return
        offset = time.time() - time.monotonic()
        domain = outage.scope.partition("@")[2] or None
        reason = outage.error.summary
        if outage.scope == SUSPECTS:
            reason += " Only the mail that it has refused waits."
        report = Resting(transport, domain, reason, outage.since + offset, outage.until + offset)
        log.error("%s", report)
        self._note(key, json.dumps(asdict(report)), outage.remaining + LONGEST_PAUSE)

    def delivered(self, transport: str, sender: str) -> None:
        """Delete the notes of earlier workers that this delivery disproves."""
        if self._inherited is None:
            with suppress(QueueError):
                self._inherited = set(self._queue.notes.all(KIND))
        if self._inherited:
            keys = {self._key(transport, scope) for scope in (ALL_MAIL, SUSPECTS, sender)}
            for key in self._inherited & keys:
                self._inherited.discard(key)
                self._note(key, None)

    def _key(self, transport: str, scope: str) -> str:
        return self._queue.keyring.hashes(KIND, f"{transport} {scope}")[0]

    def _note(self, key: str, text: str | None, keep: float | None = None) -> None:
        # The log has it too, and trouble with the store must not change what a send means.
        with suppress(QueueError):
            self._queue.notes.update(KIND, {key: text}, keep)


class JobRestorer:
    """Once a streak of refusals opens the circuit, undoes what its first ones did to their jobs."""

    def __init__(self, queue: "QueueStore") -> None:
        self._driver = queue.driver
        self._notes = queue.notes
        #: For each email in a streak: its jobs before the refusal, and the refusal's event.
        self._refused = WeakKeyDictionary[Streak, list[tuple[list[Record], Event]]]()
        self._lock = threading.Lock()

    def observe(self, attempt: Attempt) -> None:
        # The attempt that opens the circuit has no error if the next transport took its email.
        if not (attempt.error or self._refused):
            return
        cause = attempt.error and attempt.error.__cause__
        streak = cause.streak if isinstance(cause, DeliveryError) else None
        with self._lock:
            if streak and attempt.record.state is not State.DELIVERY_UNKNOWN:
                jobs = [replace(each.record, body=None) for each in digests.members(attempt.lease)]
                self._refused.setdefault(streak, []).append((jobs, attempt.record.trail[-1]))
            opened = [each for each in self._refused if each.opened_circuit]
            emails = [email for each in opened for email in self._refused.pop(each)]
        for (first, *others), refusal in emails:
            with suppress(QueueError):
                # As in a retry, only the last is due, so that no worker takes a part of a digest.
                for each in others:
                    self._restore(each, refusal, DIGEST_DELAY)
                self._restore(first, refusal, 0)

    def _restore(self, before: Record, refusal: Event, delay: float) -> None:
        record = self._driver.get(before.id)
        if record is None or record.trail[-1] != refusal:
            return
        if cancelling.predates_cancel_all(self._notes, record):
            return
        why = "the server refused other mail too, so the account may be at fault"
        waiting = record.after(
            replace(refusal, kind="deferred", at=time.time(), detail=why),
            state=State.WAITING,
            at=time.time() + delay,
            attempts=before.attempts,
            deferrals=before.deferrals,
            refused=before.refused,
            replies=tuple(e for e in record.replies if e in before.replies or e.kind == "sent"),
        )
        if self._driver.swap(record, waiting):
            log.warning("%s is waiting again: %s.", record.id, why)
