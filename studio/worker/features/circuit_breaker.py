"""What a worker does about a transport's rests: it tells the operator, and spares the jobs.

`studio.mail.transports.health` decides when a transport rests.
"""

import json
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from studio.mail import DeliveryError
from studio.mail.transports.health import LONGEST_PAUSE, RefusalRun, Rest
from studio.worker.core.attempt import Attempt
from studio.worker.errors import QueueError
from studio.worker.features.notes import Notes
from studio.worker.jobs.audit import Event, log
from studio.worker.jobs.record import Record, State

if TYPE_CHECKING:
    from studio.worker.store import QueueStore

KIND = "resting"


@dataclass(frozen=True, slots=True)
class Resting:
    """A transport that takes no mail just now. Times are seconds since the epoch."""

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


class Rests:
    """One worker's account of its transports' rests."""

    def __init__(
        self, queue: "QueueStore", run_of: Callable[[DeliveryError], RefusalRun | None]
    ) -> None:
        self._queue = queue
        self._run_of = run_of
        #: The keys of the notes that were there at its first delivery.
        self._inherited: set[str] | None = None
        #: Each job that a run of refusals has cost something: as it was, and what befell it.
        self._charged = WeakKeyDictionary[RefusalRun, list[tuple[Record, Event]]]()
        self._lock = threading.Lock()

    def changed(self, transport: str, rest: Rest, is_resting: bool) -> None:
        key = self._key(transport, rest.sender)
        if not is_resting:
            log.warning("%s takes mail again.", transport)
            self._note(key, None)
            return
        offset = time.time() - time.monotonic()
        domain = rest.sender.rpartition("@")[2] or None
        told = Resting(
            transport, domain, rest.error.summary, rest.since + offset, rest.until + offset
        )
        log.error("%s", told)
        self._note(key, json.dumps(asdict(told)), rest.remaining + LONGEST_PAUSE)

    def delivered(self, transport: str, sender: str) -> None:
        """End the rests that an earlier worker left behind, and that this delivery disproves."""
        if self._inherited is None:
            with suppress(QueueError):
                self._inherited = set(self._queue.notes.all(KIND))
        if self._inherited:
            for key in self._inherited & {self._key(transport, each) for each in ("", sender)}:
                self._inherited.discard(key)
                self._note(key, None)

    def review(self, run: Attempt) -> None:
        """Once like refusals have led to a rest, undo what the first of them did to their jobs."""
        if not (run.error and isinstance(run.error.__cause__, DeliveryError)):
            return
        with self._lock:
            refusals = self._run_of(run.error.__cause__)
            if refusals and run.record.state is not State.DELIVERY_UNKNOWN:
                charge = replace(run.lease.record, body=None), run.record.trail[-1]
                self._charged.setdefault(refusals, []).append(charge)
            ended = [each for each in self._charged if each.ended_in_rest]
            spared = [charge for each in ended for charge in self._charged.pop(each)]
        for before, event in spared:
            with suppress(QueueError):
                self._spare(before, event)

    def _spare(self, before: Record, event: Event) -> None:
        record = self._queue.driver.get(before.id)
        if record is None or record.trail[-1] != event:
            return
        waiting = replace(
            record,
            state=State.WAITING,
            at=time.time(),
            attempts=before.attempts,
            deferrals=before.deferrals,
            refused=before.refused,
            trail=(*record.trail[:-1], replace(event, kind="deferred")),
        )
        if self._queue.driver.swap(record, waiting):
            log.warning("%s is waiting again: other mail was refused in the same words.", record.id)

    def _key(self, transport: str, sender: str) -> str:
        return self._queue.keyring.hashes(KIND, f"{transport} {sender}")[0]

    def _note(self, key: str, text: str | None, keep: float | None = None) -> None:
        # The log has it too, and trouble with the store must not change what a send means.
        with suppress(QueueError):
            self._queue.notes.update(KIND, {key: text}, keep)
